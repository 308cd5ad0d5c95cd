// why --line 4: disagree; `base`
extern void put(int);
__attribute__((noinline)) static void digits(unsigned n, unsigned base) {
  if (base == 16) put('x');
  for (; n; n /= base) { put(n % base); put(n); put(n + 1); put(n * n); put(n ^ 77); put(n - 3); }
}
void both(unsigned n) { digits(n, 10); digits(n, 16); }

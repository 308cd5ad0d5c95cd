// Expected: `used` is 0, since grow() writes only the other field. The cause: the call is taken to write the whole struct.
struct pool { int used, room; };
__attribute__((noinline)) static void grow(struct pool *p) { p->room = 64; }
int fresh(void) {
  struct pool p = {0, 0};
  grow(&p);
  int used = p.used;
  return used ? 9 : 4;
}
// why fresh used: `p.used`; `grow` on line 6; write all of it

// What C asks of the linker and the loader, computed `goto`, atomics, and structs of floats.
#define _GNU_SOURCE
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor)) static void third(void) { puts("third"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor(101))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void nearly_last(void) { puts("nearly last"); }
static void leaving(void) { puts("leaving"); }

int counter = 5;
extern int same_counter __attribute__((alias("counter")));
__attribute__((visibility("hidden"), aligned(64))) int twice(int x) { return 2 * x; }
int doubled(int) __attribute__((alias("twice")));
extern int absent __attribute__((weak));
static _Thread_local int calls = 40, zeroed;
__attribute__((section("table"), used)) static const int entries[] = {4, 5};
extern const int __start_table[], __stop_table[];

static int run(const char *code) {
  static void *const actions[] = {&&stop, &&add, &&twice, &&swap};
  int a = 1, b = 10;
  goto *actions[*code++];
add: a += b; goto *actions[*code++];
twice: a *= 2; goto *actions[*code++];
swap: { int old = a; a = b; b = old; } goto *actions[*code++];
stop: return a * 1000 + b;
}

static int by_distance(int which) {
  static const int distances[] = {&&zero - &&zero, &&one - &&zero};
  goto *(&&zero + distances[which]);
zero: return 100;
one: return 200;
}

typedef struct { float x, y; } pair;
typedef struct { float x, y, z; } triple;
__attribute__((noinline)) pair turn(pair p, float by) { return (pair){-p.y * by, p.x * by}; }
__attribute__((noinline)) pair plus(pair p, pair q) { return (pair){p.x + q.x, p.y + q.y}; }
__attribute__((noinline)) triple cross(triple a, triple b) {
  return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

atomic_int shared = 6;
_Atomic unsigned char small = 250;
_Atomic(int *) pointer;

int main(int count, char **words) {
  atexit(leaving);
  same_counter += count;
  int *volatile missing = &absent;
  printf("%d %d %d\n", doubled(same_counter), missing == NULL, calls++ + ++zeroed);
  printf("%d %d\n", (int)(__stop_table - __start_table), __start_table[1]);
  printf("%d %d %d\n", run("\1\2\3\1\2"), by_distance(count), by_distance(count - 1));

  pair p = plus(turn((pair){1, 2}, count + 1), (pair){0.5, 0.25});
  triple t = cross((triple){1, 2, 3}, (triple){p.x, p.y, count});
  printf("%g %g %g %g %g\n", p.x, p.y, t.x, t.y, t.z);

  int expected = 0, seen[8], n = 0;
  seen[n++] = atomic_fetch_add(&shared, 4);
  seen[n++] = atomic_fetch_sub(&shared, 30);
  seen[n++] = atomic_fetch_xor(&shared, 3);
  seen[n++] = atomic_compare_exchange_strong(&shared, &expected, 1);
  seen[n++] = atomic_compare_exchange_strong(&shared, &expected, 2);
  seen[n++] = atomic_fetch_or(&shared, 8);
  seen[n++] = __atomic_fetch_nand((int *)&shared, 6, __ATOMIC_RELAXED);
  seen[n++] = atomic_exchange(&shared, expected);
  atomic_thread_fence(memory_order_seq_cst);
  for (int i = 0; i < n; i++) printf("%d ", seen[i]);
  small += 10;
  pointer = &counter;
  printf("%d %d %d\n", shared, small, *pointer);

  double whole, number = 2.5 * count;
  int exponent;
  double fraction = modf(number, &whole), mantissa = frexp(number * 100, &exponent);
  printf("%g %g %g %d %g\n", fraction, whole, mantissa, exponent, ldexp(number, 10));
  printf("%ld %ld %g\n", lrint(number), lround(number), roundeven(number + 1));
}

// Integers of more than 64 bits: `__int128`, long runs of bit-fields, and checks for overflow.
#include <stdarg.h>
#include <stdio.h>

typedef __int128 wide;
typedef unsigned __int128 uwide;

static void show(const char *name, uwide value) {
  printf("%s %016lx %016lx\n", name, (unsigned long)(value >> 64), (unsigned long)value);
}

// The pair does not fit the last register, so it goes on the stack, and `last` takes that register.
__attribute__((noinline)) wide crowded(long a, long b, long c, long d, long e, wide pair, long last) {
  return pair * last + a + b + c + d + e;
}

static wide total(int count, ...) {
  va_list list;
  va_start(list, count);
  wide sum = 0;
  while (count--) sum += va_arg(list, wide);
  va_end(list);
  return sum;
}

static int classify(wide value) {
  switch (value) {
    case 0: return 1;
    case -1: return 2;
    case (wide)1 << 64: return 3;
    default: return 4;
  }
}

struct __attribute__((packed)) ninety { unsigned a : 30; int b : 30; unsigned c : 30; } ninety = {1, -2, 3};
struct __attribute__((packed)) many { int a : 31, b : 31; unsigned c : 31, d : 31; int e : 31, f : 31, g : 29; } many = {1, -2, 3, 4, -5, 6, -7};

volatile wide samples[] = {0, 1, -1, 7, (wide)1 << 64, -((wide)3 << 70) + 5, ((wide)0x7123456789abcdef << 64) + 99, (wide)((uwide)1 << 127)};
enum { SAMPLES = sizeof samples / sizeof *samples };

int main(void) {
  uwide hash = 0;
  for (int i = 0; i < SAMPLES; i++) {
    wide x = samples[i], result;
    for (int j = 0; j < SAMPLES; j++) {
      wide y = samples[j];
      uwide ux = x, uy = y, unsigned_result;
      hash = hash * 1000003 + (ux + uy) + (ux - uy) * 3 + (ux * uy ^ (ux & uy) << 7 ^ (ux | uy) >> 67);
      hash = hash * 31 + (x < y) + 2 * (x >= y) + 4 * (ux < uy) + 8 * (x == y) + 16 * (ux >= uy);
      if (y != 0) hash += ux / uy + ux % uy * 5;
      if (y != 0 && y != -1) hash += (uwide)(x / y) * 7 + (x % y);
      hash = hash * 2 + __builtin_add_overflow(x, y, &result), hash += result;
      hash = hash * 2 + __builtin_sub_overflow(ux, uy, &unsigned_result), hash += unsigned_result;
      hash = hash * 2 + __builtin_mul_overflow(x, y, &result), hash += result;
      hash = hash * 2 + __builtin_mul_overflow(ux, uy, &unsigned_result), hash += unsigned_result;
      // Operands whose upper word is zero, or constant.
      unsigned long a = x, b = y >> 3;
      hash += (uwide)a * b + (ux & 0xfffffffffffffff) * b + ux * b + (wide)(long)a * (long)b;
      hash = hash * 5 + (5 - ux) + ((uwide)a - b) * 3 + (a + uy) * 7 + (ux - ((uwide)1 << 64)) * 9 + (ux + -2);
      // Mixed signs are worked out in 65 bits.
      long narrow;
      hash = hash * 2 + __builtin_add_overflow((long)x, (unsigned long)y, &narrow), hash += narrow;
      hash = hash * 2 + __builtin_sub_overflow((unsigned long)x, (long)y, &narrow), hash += narrow;
    }
    for (int count = 0; count < 128; count += 21) hash += ((uwide)x << count) ^ (x >> count) ^ ((uwide)x >> count) * 3;
    show("hash", hash);
    printf("%d %.6g %.6g %.6g\n", classify(x), (double)x, (double)(uwide)x, (float)x);
    show("back", (wide)((double)x / 2));
  }
  show("crowded", crowded(1, 2, 3, 4, 5, samples[5], 11));
  show("total", total(2, samples[4], samples[5]));

  for (int i = 0; i < 3; i++) {
    ninety.b -= 1000 * i, ninety.c += ninety.a++;
    many.g += many.e, many.d ^= many.b--, many.e *= 3, many.f = many.c++ - many.a;
  }
  printf("%u %d %u\n", ninety.a, ninety.b, ninety.c);
  printf("%d %d %u %u %d %d %d\n", many.a, many.b, many.c, many.d, many.e, many.f, many.g);
}

#include <stdarg.h>

#include "shapes.h"

int shared_counter = 10;

signed char narrow(signed char a, unsigned char b, short c, unsigned short d, bool e, int f, signed char g, bool h) {
    return (a < 0) + (b > 200) * 2 + (c < 0) * 4 + (d > 60000) * 8 + e * 16 + f + g + h * 32;
}

bool is_odd(unsigned value) { return value & 1; }

struct three rotate(struct three value) { return (struct three){ value.b, value.c, value.a }; }

struct two_longs crowded(long a, long b, long c, long d, long e, struct two_longs late, long f) {
    return (struct two_longs){ a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f, late.a - late.b };
}

struct two_doubles swap(struct two_doubles value) { return (struct two_doubles){ value.b, value.a }; }

struct mixed blend(struct mixed value, float weight) { return (struct mixed){ value.a * weight, value.b + 1, value.c - weight }; }

struct large bump(int first, struct large value, int last) {
    value.cells[0] += first;
    value.last += last;
    return value;
}

double many(double a, float b, double c, double d, double e, double f, double g, double h, float i, long n, double j) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + n;
}

double sum(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    double total = 0;
    for (; *kinds; kinds++) {
        total *= 2;
        if (*kinds == 'i') total += va_arg(list, int);
        else if (*kinds == 'd') total += va_arg(list, double);
        else if (*kinds == 'm') total += va_arg(list, struct mixed).c;
        else total += va_arg(list, struct large).last;
    }
    va_end(list);
    return total;
}

// Enough stays live across the calls to need every callee-saved register.
long apply(long (*step)(long, double), long start) {
    long a = step(start, 1), b = step(a, 2), c = step(b, 3), d = step(c, 4), e = step(d, 5), f = step(e, 6);
    return a ^ b << 1 ^ c << 2 ^ d << 3 ^ e << 4 ^ f << 5 ^ step(shared_counter++, 7);
}

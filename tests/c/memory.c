// Structs, unions, bit-fields, tables of addresses, arrays of variable length, and `...`.
#include <stdarg.h>
#include <stdio.h>

struct small { char a, b, c; };
struct mixed { double x; int n; };
struct large { long cells[12]; const char *name; };
struct __attribute__((packed)) tight { char tag; int value; };
struct bits { unsigned low : 3; int middle : 17; unsigned long high : 40; };
union padded { long double never_used; int number; char bytes[4]; };

static int numbers[4] = { 1, 2, 3 };
static int *inside = &numbers[2];
static struct tight tights[2] = { { 'a', -1 }, { 'b', 1 << 30 } };
static volatile int seven = 7;

static struct small rotate(struct small s) { return (struct small){ s.b, s.c, s.a }; }
static struct mixed scale(struct mixed m) { m.x *= m.n; return m; }
static struct large spoil(struct large l) { l.cells[11] += l.cells[0]; l.name++; return l; }

static double total(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    double sum = 0;
    for (const char *kind = kinds; *kind; kind++) {
        if (*kind == 'i') sum += va_arg(list, int);
        else if (*kind == 'd') sum += va_arg(list, double);
        else sum += va_arg(list, struct large).cells[11];
    }
    sum += 1000 * va_arg(again, int);
    va_end(again), va_end(list);
    return sum;
}

static const char *name(int n) {
    switch (n) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    case 1000: return "many";
    default: return "some";
    }
}

int main(void) {
    struct small s = rotate((struct small){ 1, 2, seven });
    struct mixed m = scale((struct mixed){ 1.5, seven });
    struct large l = { { seven, [11] = 5 }, "large" }, spoilt = spoil(l);
    struct bits b = { seven, -seven, 1ul << 39 };
    union padded u;
    u.number = 0x01020304;
    b.low += 2;
    printf("%d %d %d %g %ld %ld %s\n", s.a, s.b, s.c, m.x, l.cells[11], spoilt.cells[11], spoilt.name);
    printf("%d %d %lu %d %d %d %td\n", b.low, b.middle, (unsigned long)b.high, u.bytes[1], tights[seven & 1].value, *inside, inside - numbers);
    printf("%g\n", total("iiiiiiidddddddddLi", 1, 2, 3, 4, 5, 6, 7, .5, .5, .5, .5, .5, .5, .5, .5, .25, l, 9));
    for (int n = 1; n < seven; n++) {
        int squares[n];
        _Alignas(64) char aligned[3];
        for (int i = 0; i < n; i++) squares[i] = i * i;
        printf("%s %d %d %g, ", name(n - 1), squares[n - 1], (int)((unsigned long)aligned % 64), total("iiiiiii", n, n, n, n, n, n, n));
    }
    int product;
    int overflowed = __builtin_mul_overflow(seven, 1 << 29, &product);
    printf("%d %d %d %d %x\n", overflowed, __builtin_popcount(seven), __builtin_clz(seven), __builtin_ctzl(seven << 4), __builtin_bswap32(seven));
    return __builtin_expect(seven == 7, 1) ? 3 : 4;
}

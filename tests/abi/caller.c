#include <stdio.h>

#include "shapes.h"

static long step(long x, double y) {
    long a = is_odd(x), b = is_odd(x + 1) + x, c = is_odd(x / 2) * x, d = is_odd(x / 4) - x, e = is_odd(x / 8);
    printf("%.1f ", y);
    return a + b + c + d + e + x * y;
}

int main(int one, char **arguments) {
    printf("%d\n", narrow(-one, 255, -2, 65535, true, -100, -3 * one, false));
    printf("%d %d\n", is_odd(0x100 * one), is_odd(0x101));
    struct three t = rotate((struct three){ 1, -2, 3 });
    printf("%d %d %d\n", t.a, t.b, t.c);
    struct two_longs l = crowded(1, 2, 3, 4, 5, (struct two_longs){ 1l << 40, 7 }, 6);
    printf("%ld %ld\n", l.a, l.b);
    struct two_doubles d = swap((struct two_doubles){ 0.5, -4 });
    printf("%g %g\n", d.a, d.b);
    struct mixed m = blend((struct mixed){ 3, 4, 5 }, 0.25f);
    printf("%g %d %g\n", m.a, m.b, m.c);
    struct large before = { { 1, [19] = 2 }, 3 }, after = bump(10, before, 20);
    printf("%ld %d %ld %ld %d\n", before.cells[0], before.last, after.cells[0], after.cells[19], after.last);
    printf("%g\n", many(1, 2, 3, 4, 5, 6, 7, 8, 9, 1000, 10));
    printf("%.2f\n", sum("idmLiiiiiddddddddm", 1, 2.5, m, after, 3, 4, 5, 6, 7, 1., 2., 3., 4., 5., 6., 7., 8., m));
    shared_counter += one;
    printf("%ld\n", apply(step, 3));
    printf("%d\n", shared_counter);
}

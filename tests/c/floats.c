// Arithmetic, every comparison, conversions and the maths library, on values that are not folded.
#include <math.h>
#include <stdio.h>

static volatile double doubles[] = { 0.0, -0.0, 1.5, -2.25, 1e19, 3e-320, INFINITY, NAN };
static volatile unsigned long longs[] = { 0, 7, 1ul << 53 | 1, 1ul << 63 | 1025, -1ul };

static double spread(double a, float b, double c, float d, double e, float f, double g, float h, double i, float j) {
    for (int round = 0; round < 3; round++) {
        double first = a;
        a = c, c = e, e = g, g = i, i = first + sqrt(b);
    }
    return a - b + c - d + e - f + g - h + i - j;
}

int main(void) {
    for (int i = 0; i < 8; i++) {
        double x = doubles[i];
        float y = x;
        printf("%g %g %d%d%d%d%d ", fabs(x), copysignf(2, y), !!isnan(x), !!isinf(y), !!isfinite(x), !!isnormal(x), !!signbit(x));
        for (int j = 0; j < 8; j++) {
            double z = doubles[j];
            printf("%d%d%d%d%d%d%d%d%d ", x < z, x <= z, x == z, x != z, !(x > z), !(y >= (float)z), islessgreater(x, z), !islessgreater(x, z), isunordered(x, z));
        }
        if (i < 6) printf("%.17g %.9g %g %g %g %g", x * 3 + 0.1, y / 7 - 1, -x, floor(x), fmod(x, 2), x > 1 ? x : 0.5);
        if (i < 4) printf(" %d %ld %d", (int)x, (long)y, (signed char)x);
        if (x >= 0 && i < 6) printf(" %lu %lu", (unsigned long)x, (unsigned long)y);
        putchar('\n');
    }
    for (int i = 0; i < 5; i++) {
        unsigned long n = longs[i];
        printf("%.1f %.1f %.1f %.1f %.1f\n", (double)n, (float)n, (double)(long)n, (double)(unsigned)n, (float)(short)n);
    }
    printf("%.6f %.6f %.6f %g\n", spread(doubles[2], 2, 3, 4, 5, 6, 7, 8, 9, 10), pow(doubles[2], 2.5), sinf(doubles[3]), sqrt(16.0) + 0.1f);
}

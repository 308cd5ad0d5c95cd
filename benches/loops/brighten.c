// Bytes that are widened, clamped and narrowed.
#include "driver.h"

unsigned char a[LENGTH], b[LENGTH];

APART void brighten(unsigned char *to, const unsigned char *from, int n) {
    for (int i = 0; i < n; i++) {
        int light = from[i] * 5 / 4 + 10;
        to[i] = light > 255 ? 255 : light;
    }
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(256), b[i] = roll(256);
    for (int round = 0; round < 500000; round++) brighten(a, b, n), sum += a[round % n];
    printf("%lu\n", sum);
}

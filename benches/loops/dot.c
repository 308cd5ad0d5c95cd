// A sum of products, of narrow numbers.
#include "driver.h"

short a[LENGTH], b[LENGTH];

APART int dot(const short *a, const short *b, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(500), b[i] = roll(500);
    for (int round = 0; round < 1000000; round++) a[round % n] ^= 1, sum += dot(a, b, n);
    printf("%lu\n", sum);
}

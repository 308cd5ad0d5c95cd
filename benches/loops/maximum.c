// A maximum.
#include "driver.h"

int a[LENGTH];

APART int greatest(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++)
        if (a[i] > best) best = a[i];
    return best;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000);
    for (int round = 0; round < 2000000; round++) a[round % n] ^= 1, sum += greatest(a, n);
    printf("%lu\n", sum);
}

// A sum.
#include "driver.h"

int a[LENGTH];

APART int total(const int *a, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000);
    for (int round = 0; round < 2000000; round++) a[round % n] ^= 1, sum += total(a, n);
    printf("%lu\n", sum);
}

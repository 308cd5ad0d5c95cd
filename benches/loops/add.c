// Adds one array to another, which it may overlap.
#include "driver.h"

unsigned a[LENGTH], b[LENGTH];

APART void add(unsigned *to, const unsigned *from, int n) {
    for (int i = 0; i < n; i++) to[i] += from[i];
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000), b[i] = roll(1000);
    for (int round = 0; round < 1000000; round++) add(a, b, n), sum += a[round % n];
    printf("%lu\n", sum);
}

// A store under a condition.
#include "driver.h"

int a[LENGTH], b[LENGTH];

APART void filter(int *to, const int *from, int least, int n) {
    for (int i = 0; i < n; i++)
        if (from[i] > least) to[i] = from[i] - least;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000), b[i] = roll(1000);
    for (int round = 0; round < 200000; round++) filter(a, b, round % 1000, n), sum += a[round % n];
    printf("%lu\n", sum);
}

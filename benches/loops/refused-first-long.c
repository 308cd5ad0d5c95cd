// Find-first from an unknown n, on longs.
#include "driver.h"

long a[LENGTH];

APART long search(const long *a, long x, long n) {
    long at = -1;
    for (long i = n - 1; i >= 0; i--)
        if (a[i] == x) at = i;
    return at;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000);
    for (int round = 0; round < 300000; round++) sum += search(a, round % 1500, n);
    printf("%lu\n", sum);
}

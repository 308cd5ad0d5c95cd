// Find-first between unknown bounds.
#include "driver.h"

int a[LENGTH];

APART int search(const int *a, int x, int low, int high) {
    int at = -1;
    for (int i = high; i >= low; i--)
        if (a[i] == x) at = i;
    return at;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) a[i] = roll(1000);
    for (int round = 0; round < 300000; round++) sum += search(a, round % 1500, round % 7, n - 1);
    printf("%lu\n", sum);
}

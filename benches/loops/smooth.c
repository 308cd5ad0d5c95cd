// Each element from its neighbours.
#include "driver.h"

double x[LENGTH], y[LENGTH];

APART void smooth(double *to, const double *from, int n) {
    for (int i = 1; i < n - 1; i++) to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) * 0.25;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) x[i] = roll(1000);
    for (int round = 0; round < 400000; round++) smooth(y, x, n), sum += y[round % n];
    printf("%lu\n", sum);
}

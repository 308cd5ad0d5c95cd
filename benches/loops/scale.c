// y += k * x, on floats.
#include "driver.h"

float x[LENGTH], y[LENGTH];

APART void scale(float *y, const float *x, float k, int n) {
    for (int i = 0; i < n; i++) y[i] += k * x[i];
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) x[i] = roll(1000), y[i] = roll(1000);
    for (int round = 0; round < 1000000; round++) scale(y, x, round % 2 ? -0.5f : 0.5f, n), sum += y[round % n];
    printf("%lu\n", sum);
}

// Counts a byte.
#include "driver.h"

char text[LENGTH];

APART int count(const char *text, char wanted, int n) {
    int found = 0;
    for (int i = 0; i < n; i++)
        if (text[i] == wanted) found++;
    return found;
}

int main(int one, char **unused) {
    int n = LENGTH * one;
    unsigned long sum = 0;
    for (int i = 0; i < n; i++) text[i] = 'a' + roll(26);
    for (int round = 0; round < 1000000; round++) sum += count(text, 'a' + round % 26, n);
    printf("%lu\n", sum);
}

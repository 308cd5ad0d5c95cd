// The edit distance between two strings: a table, filled by taking minimums.
#include <stdio.h>

#define LENGTH 3000
static char one[LENGTH], other[LENGTH];
static int rows[2][LENGTH + 1];

static int least(int a, int b) { return a < b ? a : b; }

static int distance(int length) {
    for (int j = 0; j <= length; j++) rows[0][j] = j;
    for (int i = 1; i <= length; i++) {
        int *above = rows[(i - 1) & 1], *row = rows[i & 1];
        row[0] = i;
        for (int j = 1; j <= length; j++)
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (one[i - 1] != other[j - 1]));
    }
    return rows[length & 1][length];
}

int main(void) {
    unsigned seed = 5;
    int total = 0;
    for (int round = 0; round < 15; round++) {
        for (int i = 0; i < LENGTH; i++) {
            one[i] = "acgt"[(seed = seed * 1103515245 + 12345) >> 30];
            other[i] = "acgt"[seed >> 20 & 3];
        }
        total += distance(LENGTH - round);
    }
    printf("%d\n", total);
}

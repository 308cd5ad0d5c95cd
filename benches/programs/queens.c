// Counts the ways to place queens: backtracking over small arrays.
#include <stdio.h>

#define SIZE 12
static char in_column[SIZE], in_rising[2 * SIZE], in_falling[2 * SIZE];

static long place(int row) {
    if (row == SIZE) return 1;
    long ways = 0;
    for (int column = 0; column < SIZE; column++) {
        if (in_column[column] || in_rising[row + column] || in_falling[row - column + SIZE]) continue;
        in_column[column] = in_rising[row + column] = in_falling[row - column + SIZE] = 1;
        ways += place(row + 1);
        in_column[column] = in_rising[row + column] = in_falling[row - column + SIZE] = 0;
    }
    return ways;
}

int main(void) {
    long total = 0;
    for (int round = 0; round < 4; round++) total += place(0);
    printf("%ld\n", total);
}

// Multiplies matrices of doubles: nested loops, and two-dimensional addresses.
#include <stdio.h>

#define SIZE 200
static double left[SIZE][SIZE], right[SIZE][SIZE], product[SIZE][SIZE];

static void multiply(int size) {
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++) {
            double sum = 0;
            for (int k = 0; k < size; k++) sum += left[row][k] * right[k][column];
            product[row][column] = sum;
        }
}

int main(void) {
    double trace = 0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++) {
            left[row][column] = (row * 3 + column) % 17;
            right[row][column] = (row + column * 5) % 13;
        }
    for (int round = 0; round < 40; round++) {
        multiply(SIZE - round % 3);
        for (int i = 0; i < SIZE; i++) trace += product[i][i];
    }
    printf("%.0f\n", trace);
}

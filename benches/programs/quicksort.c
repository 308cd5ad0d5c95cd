// Sorts random numbers: recursion, and branches that cannot be guessed.
#include <stdio.h>

#define COUNT 500000
static int numbers[COUNT];

static void swap(int *one, int *other) {
    int held = *one;
    *one = *other;
    *other = held;
}

static void sort(int *items, int low, int high) {
    while (low < high) {
        int pivot = items[low + (high - low) / 2], up = low, down = high;
        while (up <= down) {
            while (items[up] < pivot) up++;
            while (items[down] > pivot) down--;
            if (up <= down) swap(&items[up++], &items[down--]);
        }
        sort(items, low, down);
        low = up;
    }
}

int main(void) {
    unsigned seed = 1, check = 0;
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < COUNT; i++) numbers[i] = (seed = seed * 1664525 + 1013904223) >> 8;
        sort(numbers, 0, COUNT - 1);
        for (int i = 0; i < COUNT; i += 97) check = check * 31 + numbers[i];
    }
    printf("%u\n", check);
}

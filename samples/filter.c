// C: a function pointer and a flag, each worth a clone.
#include <stdio.h>

static int is_even(int x) { return x % 2 == 0; }
static int is_square(int x) {
    int root = 0;
    while (root * root < x) root++;
    return root * root == x;
}

static int count_if(int (*test)(int), int limit, int verbose) {
    int count = 0;
    for (int x = 0; x < limit; x++) {
        if (!test(x)) continue;
        if (verbose) printf("%d ", x);
        count++;
    }
    return count;
}

int main(int argc, char **argv) {
    int limit = 20 * argc;
    printf("%d even\n", count_if(is_even, limit, 0));
    printf("%d squares\n", count_if(is_square, limit, 1));
}

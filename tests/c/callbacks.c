// The C library calls back into our code, and returns into it twice.
// native only
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf escape;
static volatile int three = 3;

static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }

static void dive(int depth) {
    if (depth == 0) longjmp(escape, 5);
    dive(depth - 1);
    puts("never");
}

int main(void) {
    int items[] = { 3, 9, 1, 7 };
    int (*say)(const char *) = puts;
    qsort(items, 4, sizeof *items, descending);
    int kept = items[0] * three;
    volatile int attempts = 0;
    if (setjmp(escape) == 0) {
        int other = items[1] * three;
        attempts++;
        say("diving");
        dive(other);
    }
    printf("%d %d %c %d\n", kept, attempts, toupper('a' + three), !!isdigit('0' + three));
}

// Each library function that the interpreter has, and the corners of the formats.
// stdin: 12 -7,word 2.5e1 xy
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    int a, rest;
    long b;
    double c;
    char word[8], letter, text[40];
    int read = scanf("%d %ld,%7s %lf %c", &a, &b, word, &c, &letter);
    printf("%d: %d %ld %s %g %c %c", read, a, b, word, c, letter, getchar());
    printf(" %d\n", scanf("%d", &rest));
    printf("[%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%*d|%hhd|%hu|%zu|%%]\n", 42, 42, -42, 42, 42, 7, 0, -4, 1, 255, -1, sizeof text);
    printf("[%x|%#X|%#o|%08llx|%8s|%-8s|%.2s|%3c]\n", 255u, 255u, 8u, 48879ull, "abc", "abc", "abc", 'z');
    printf("[%f|%.0f|%8.2f|%-8.1f|%08.2f|%e|%.2E|%g|%g|%g|%g|%G]\n", 1.0 / 3, 2.5, 3.14159, 1.0, -1.5, 12345.678, 0.00012, 100000.0, 1000000.0, 0.0001, 0.0, 1.25e-5);
    printf("%d %s\n", snprintf(text, 4, "%d", 123456), text);
    sprintf(text, "%s-", word);
    strcat(text, "end");
    char *copy = strcpy(malloc(strlen(text) + 1), text);
    copy = realloc(copy, 100);
    memmove(copy + 1, copy, a - 3);
    puts(copy);
    printf("%d %d %d %s %d\n", strcmp(copy, text) > 0, strncmp(copy + 1, text, a) == 0, memcmp(copy, text, 1) == 0, strchr(text, '-'), strchr(text, 'q') == NULL);
    int *zeros = calloc(a, sizeof *zeros);
    memset(zeros, 1, a - 8);
    printf("%x %d %d %ld %d\n", zeros[0], zeros[a - 1], atoi(" -15x"), labs(b), abs(-a));
    free(copy), free(zeros), free(NULL);
    fprintf(stderr, "%s %d\n", "error", a);
    fputs("last", stdout), fputc('!', stdout), fwrite("?\n", 1, 2, stdout), fflush(stdout);
    exit(a);
}

// What a first course in C calls.
// stdin: Hello, World 42
// stdin: a last line
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rising(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(void) {
  char line[10], copy[20];
  while (fgets(line, sizeof line, stdin)) {
    for (char *at = line; *at; at++) putchar(isdigit(*at) ? '#' : islower(*at) ? toupper(*at) : tolower(*at));
    putchar('|');
  }
  int classes = 0;
  for (int c = -1; c < 256; c++) {
    classes = classes % 100003 * 7 + !!isalpha(c) + 2 * !!isspace(c) + 3 * !!ispunct(c) + 4 * !!(isalnum)(c);
    classes += 5 * !!isxdigit(c) + 6 * !!iscntrl(c) + 7 * !!isprint(c) + 8 * !!isgraph(c) + 9 * !!isblank(c) + !!isupper(c);
  }
  printf("\n%d %d\n", classes, rand());

  int *numbers = aligned_alloc(64, 64 * sizeof(int));
  srand(2024);
  for (int i = 0; i < 50; i++) numbers[i] = rand() % 1000;
  int wanted = numbers[7];
  qsort(numbers, 50, sizeof *numbers, rising);
  int *found = bsearch(&wanted, numbers, 50, sizeof *numbers, rising);
  printf("%d %d %d %d %d\n", numbers[0], numbers[25], numbers[49], (int)(found - numbers), (int)((size_t)numbers % 64));
  free(numbers);

  memset(copy, 'x', sizeof copy);
  strncpy(copy, "one", 6);
  strncat(copy, ",two;;three and more", 11);
  printf("%s %d %s %s %zu\n", copy, copy[19], strstr(copy, "wo"), strrchr(copy, ';'), strcspn(copy, ";"));
  char *own = strdup(copy), *end;
  for (char *word = strtok(own, ",;"); word; word = strtok(NULL, ",;")) puts(word);
  free(own);

  errno = 0;
  long small = strtol("  -0x1Fz", &end, 0);
  printf("%ld %s %d\n", small, end, errno);
  long large = strtol("99999999999999999999", NULL, 10);
  printf("%ld %d %lu\n", large, errno == ERANGE, strtoul("777", NULL, 8));
  double number = strtod("-1.5e2 apples", &end), root = sqrt(number);
  printf("%g%s %d %d\n", number, end, isnan(root) != 0, errno == EDOM);
}

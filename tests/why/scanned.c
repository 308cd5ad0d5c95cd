// why --line 6: `n`; `scanf`; line 5
#include <stdio.h>
int main(void) {
  int n = 5;
  scanf("%d", &n);
  if (n == 5) puts("five");
  return 0;
}

// native only
// A variable that is not set between `setjmp` and `longjmp` keeps its value, although later iterations run.
#include <setjmp.h>
#include <stdio.h>

static jmp_buf back;
static volatile int scale = 7;

int main(void) {
  for (int round = 1;; round++) {
    int current = round * scale, first;
    if (round == 1) {
      first = current;
      if (setjmp(back)) {
        printf("%d\n", first);
        return 0;
      }
    }
    if (round == 3) longjmp(back, 1);
  }
}

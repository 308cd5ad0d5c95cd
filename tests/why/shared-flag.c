// why --line 5: `verbose`; other files
#include <stdio.h>
int verbose = 0;
int twice(int n) {
  if (verbose) puts("doubling");
  return 2 * n;
}

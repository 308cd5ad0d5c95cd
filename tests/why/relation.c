// Expected: `inside` is always true, since lo <= hi < len. The cause: ranges cannot relate two variables (ConstraintElimination does).
#include <stdlib.h>
unsigned lower(const unsigned *xs, size_t len, size_t lo, size_t hi) {
  if (hi >= len || lo > hi) return 7;
  _Bool inside = lo < len;
  if (!inside) abort();
  return xs[lo];
}
// why lower inside: cannot relate two variables; line 4
// why --line 6: Check kept; cannot relate two variables

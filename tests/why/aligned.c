// why --line 5: bits
#include <assert.h>
unsigned long rounded(unsigned long size) {
  unsigned long padded = (size + 15) & ~15ul;
  assert(padded % 8 == 0);
  return padded;
}

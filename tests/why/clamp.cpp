// why --line 6: relate; line 4
#include <cassert>
int width(int low, int mid, int high) {
  if (low > mid) return 0;
  if (mid > high) return 0;
  assert(low <= high);
  return high - low;
}

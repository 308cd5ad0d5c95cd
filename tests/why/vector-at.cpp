// Expected: accepted; the check in at() is dead, since k < stop <= size. The cause: a relation between variables, through loads.
#include <vector>
long span(const std::vector<int> &v, unsigned long from, unsigned long stop) {
  if (stop > v.size()) return -1;
  long sum = 0;
  for (unsigned long k = from; k < stop; k++) sum += v.at(k);
  return sum;
}
// why --line 6: Bounds check kept; cannot relate two variables; loaded

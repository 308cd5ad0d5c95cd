// why --line 6: widened; `i`
#include <array>
int sum(const std::array<int, 12> &months) {
  int total = 0;
  for (int i = 0; i < 12; i++)
    total += months.at(i);
  return total;
}

// Exceptions, `long double` and vectors: all of it is stepped, though none of it is built.
#include <cstdio>
#include <immintrin.h>
#include <stdexcept>
#include <string>

struct Noisy {
  const char *name;
  ~Noisy() { std::printf("%s goes\n", name); }
};

static int half(int number) {
  Noisy guard{"guard"};
  if (number % 2) throw std::invalid_argument(std::to_string(number) + " is odd");
  return number / 2;
}

static long double series(int terms) {
  long double sum = 0;
  for (int term = 1; term <= terms; term++) sum += 1.0L / term / term;
  return sum;
}

static int lanes(int first) {
  __m128i sums = _mm_add_epi32(_mm_set_epi32(4, 3, 2, first), _mm_set1_epi32(10));
  return _mm_cvtsi128_si32(_mm_shuffle_epi32(sums, 2)) + _mm_movemask_epi8(_mm_cmpeq_epi32(sums, sums));
}

int main(int count, char **) {
  for (int number : {8, 7}) {
    try {
      std::printf("%d\n", half(number));
    } catch (const std::exception &problem) {
      std::printf("%s\n", problem.what());
    }
  }
  int moved;
  __asm__("lea 5(%1), %0" : "=r"(moved) : "r"(count));
  std::printf("%.8Lf %d %d\n", series(100), lanes(count), moved);
}

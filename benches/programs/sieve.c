// Counts primes with the sieve of Eratosthenes: byte stores in a tight loop.
#include <stdio.h>

#define LIMIT 2000000
static char composite[LIMIT + 1];

static int count_primes(int limit) {
    int count = 0;
    for (int i = 0; i <= limit; i++) composite[i] = (i & 1) == 0 && i != 2;
    for (int i = 2; i <= limit; i++) {
        if (composite[i]) continue;
        count++;
        for (long multiple = (long)i * i; multiple <= limit; multiple += i) composite[multiple] = 1;
    }
    return count;
}

int main(void) {
    long total = 0;
    for (int round = 0; round < 30; round++) total += count_primes(LIMIT - round * 1000);
    printf("%ld\n", total);
}

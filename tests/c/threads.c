// Atomics and thread-locals, with threads to get them wrong. // native only
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 50000 };
static atomic_long added, flipped;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static long guarded;
static _Thread_local long own[2] = {0, 1000};

static void *work(void *number) {
  for (int round = 0; round < ROUNDS; round++) {
    added += 2;
    added -= 1;
    flipped ^= round * (long)number;
    own[1] += (long)number;
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    guarded++;
    atomic_flag_clear_explicit(&lock, memory_order_release);
  }
  return (void *)own[1];
}

int main(void) {
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)(i + 1));
  for (int i = 0; i < THREADS; i++) {
    void *result;
    pthread_join(threads[i], &result);
    printf("%ld\n", (long)result);
  }
  printf("%ld %ld %ld %ld\n", added, flipped, guarded, own[1]);
}

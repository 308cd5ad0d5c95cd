// What the loops share. The arrays fit in the first cache, and their length is no multiple of a vector's.
#include <stdio.h>

#define LENGTH 3001
#define APART __attribute__((noinline))

static unsigned state = 1;
static unsigned roll(unsigned sides) { return ((state = state * 1103515245 + 12345) >> 8) % sides; }

// It is refused, since the back end has no code for this calling convention.
#include <stdio.h>
__attribute__((preserve_none)) long sub(long, long);
int main(void) { printf("%ld\n", sub(50, 8)); }

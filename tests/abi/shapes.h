// One function for each way in which the System V ABI passes a value.
#include <stdbool.h>

struct three { char a, b, c; };
struct two_longs { long a, b; };
struct two_doubles { double a, b; };
struct mixed { double a; int b; float c; };
struct large { long cells[20]; char last; };

signed char narrow(signed char a, unsigned char b, short c, unsigned short d, bool e, int f, signed char g, bool h);
bool is_odd(unsigned value);
struct three rotate(struct three value);
struct two_longs crowded(long a, long b, long c, long d, long e, struct two_longs late, long f);
struct two_doubles swap(struct two_doubles value);
struct mixed blend(struct mixed value, float weight);
struct large bump(int first, struct large value, int last);
double many(double a, float b, double c, double d, double e, double f, double g, double h, float i, long n, double j);
double sum(const char *kinds, ...);
long apply(long (*step)(long, double), long start);
extern int shared_counter;

// why --line 5: no predicate; line 4
extern void out_of_table(void);
int digit(unsigned char c) {
  if (c > 9) return -1;
  if (c > 15) out_of_table();
  return c;
}

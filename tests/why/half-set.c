// why pick level: undef; `level`
extern void use(int);
void pick(int fast) {
  int level;
  if (fast) level = 9;
  use(level);
}

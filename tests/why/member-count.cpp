// why --line 8: memory; `tick`; line 7
void tick();
struct Counter { int count; int next(); };
int Counter::next() {
  if (count < 0) return 0;
  // The call may change any object.
  tick();
  if (count < 0) return -1;
  return count;
}

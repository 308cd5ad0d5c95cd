// why --line 7: another run
extern void slow_path(void);
struct options { int retries, depth; };
void start(struct options *o) {
  o->retries = 3;
  int retries = o->retries;
  if (retries > 5) slow_path();
}

// Expected: 808 turns up in `sloppy`. The cause: an uninitialised argument is undef, which merges with the other caller's constant.
static int echo(int v) { return v; }
int sloppy(void) { int blank; int got = echo(blank); return got; }
int tidy(void) { return echo(808); }
// why sloppy got: 808; `blank`; undef

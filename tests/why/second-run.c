// Expected: `level` is known only after the first run has deleted the branch that lets its address out. A second ipsccp folds it; `why` names that cause.
extern void lend(int *);
extern void alarm_bell(void);
static int tracing = 0;
static int level = 3;
void setup(void) { if (tracing) lend(&level); }
int check(void) { int seen = level; if (seen != 3) alarm_bell(); return seen; }
// why check seen: another run; `level`; line 6; never runs
// why --line 7: another run

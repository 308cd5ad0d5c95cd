// Expected: pos is never negative, so the innermost loop is dead. The cause: its phi is widened. `--widen 40` proves it.
long walk(void) {
  long pos = 0;
  for (int lap = 0; lap < 4; lap++)
    while (pos < 16) {
      pos += (pos & 1) ? 3 : 1;
      while (pos < -9 && lap != 2) pos += 4;
    }
  return pos;
}
// why --line 7: `pos`; widened
// why walk pos: `pos`; widened

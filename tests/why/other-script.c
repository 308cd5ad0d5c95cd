// Expected: `why other-script.c main größe` finds the variable, and the listing shows its name, not escapes.
int main(int count, char **words) { int größe = count * 2; return größe > 3; }
// why main größe: `größe`; the program's input

// Matches regular expressions by backtracking: recursion, a switch, and tests on characters.
#include <stdio.h>

enum kind { END, LITERAL, ANY, DIGIT, WORD, SET };
struct atom { enum kind kind; char literal; const char *set; int least, most; };

static int is_digit(char c) { return c >= '0' && c <= '9'; }
static int is_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_'; }

static void compile(const char *pattern, struct atom *atom) {
    for (; *pattern; atom++) {
        *atom = (struct atom){LITERAL, *pattern++, 0, 1, 1};
        if (atom->literal == '.') atom->kind = ANY;
        if (atom->literal == '\\') atom->kind = *pattern++ == 'd' ? DIGIT : WORD;
        if (atom->literal == '[')
            for (atom->kind = SET, atom->set = pattern; *pattern++ != ']';) {}
        if (*pattern == '*' || *pattern == '?') atom->least = 0;
        if (*pattern == '*' || *pattern == '+') atom->most = 1000;
        if (atom->least != atom->most) pattern++;
    }
    atom->kind = END;
}

static int accepts(const struct atom *atom, char c) {
    switch (atom->kind) {
    case LITERAL: return c == atom->literal;
    case ANY: return c != '\n' && c != 0;
    case DIGIT: return is_digit(c);
    case WORD: return is_word(c);
    default:
        for (const char *member = atom->set; *member != ']'; member++)
            if (*member == c) return 1;
        return 0;
    }
}

static const char *match(const struct atom *atom, const char *text) {
    if (atom->kind == END) return text;
    if (atom->least == atom->most) return accepts(atom, *text) ? match(atom + 1, text + 1) : 0;
    int taken = 0;
    while (taken < atom->most && accepts(atom, text[taken])) taken++;
    for (; taken >= atom->least; taken--) {
        const char *end = match(atom + 1, text + taken);
        if (end) return end;
    }
    return 0;
}

int main(void) {
    static const char *patterns[] = {"\\w+@\\w+", "\\d+-\\d\\d?-\\d+", "a.*e.*Z\\d", "[aeiou]+n[dt]?s", "t\\w*e "};
    static const char alphabet[] = "etaoinshrdlu  ZQ_0123-@\n";
    static char text[50001];
    unsigned long seed = 11, found = 0;
    for (int i = 0; i < 50000; i++) text[i] = alphabet[((seed = seed * 48271 % 2147483647) >> 4) % 24];
    for (int round = 0; round < 250; round++) {
        struct atom atoms[16];
        compile(patterns[round % 5], atoms);
        for (const char *at = text; *at; at++) {
            const char *end = match(atoms, at);
            if (end) found += end - at;
        }
    }
    printf("%lu\n", found);
}

// Counts made-up words in a hash table: strings, structs, and remainders by constants.
#include <stdio.h>

#define SLOTS 40009
struct entry { char word[8]; int count; };
static struct entry table[SLOTS];

static unsigned hash(const char *word) {
    unsigned sum = 5381;
    while (*word) sum = sum * 33 + *word++;
    return sum;
}

static int same(const char *one, const char *other) {
    while (*one && *one == *other) one++, other++;
    return *one == *other;
}

static struct entry *find(const char *word) {
    unsigned slot = hash(word) % SLOTS;
    while (table[slot].count && !same(table[slot].word, word)) slot = (slot + 1) % SLOTS;
    return &table[slot];
}

int main(void) {
    unsigned long seed = 7, distinct = 0, most = 0;
    for (int i = 0; i < 8000000; i++) {
        char word[8];
        int length = 0;
        seed = seed * 6364136223846793005UL + 1442695040888963407UL;
        for (int number = (seed >> 33) % 15000 * 7919; number > 0; number /= 26) word[length++] = 'a' + number % 26;
        word[length] = 0;
        struct entry *entry = find(word);
        if (entry->count++ == 0) {
            for (int at = 0; at <= length; at++) entry->word[at] = word[at];
            distinct++;
        }
        if (entry->count > most) most = entry->count;
    }
    printf("%lu %lu\n", distinct, most);
}

// Two made-up ciphers: a stream of additions, rotations and xors, and a Feistel network with boxes.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct key { uint32_t rounds[18], boxes[4][256]; };
static uint32_t text[1 << 14];

static uint32_t rotate(uint32_t x, int n) { return x << n | x >> (32 - n); }

static void quarter(uint32_t *x, int a, int b, int c, int d) {
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 15);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 11);
    x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 9);
    x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 5);
}

static void stream(uint32_t *state, uint32_t *words, int length) {
    for (int at = 0; at < length; at += 16) {
        uint32_t x[16];
        memcpy(x, state, sizeof x);
        for (int round = 0; round < 10; round++) {
            quarter(x, 0, 4, 8, 12), quarter(x, 1, 5, 9, 13), quarter(x, 2, 6, 10, 14), quarter(x, 3, 7, 11, 15);
            quarter(x, 0, 5, 10, 15), quarter(x, 1, 6, 11, 12), quarter(x, 2, 7, 8, 13), quarter(x, 3, 4, 9, 14);
        }
        for (int i = 0; i < 16; i++) words[at + i] ^= x[i] + state[i];
        state[12]++;
    }
}

static uint32_t mix(const struct key *key, uint32_t x) {
    uint32_t sum = key->boxes[0][x >> 24] + key->boxes[1][x >> 16 & 255];
    return (sum ^ key->boxes[2][x >> 8 & 255]) + key->boxes[3][x & 255];
}

static void encipher(const struct key *key, uint32_t *left, uint32_t *right) {
    for (int round = 0; round < 16; round++) {
        uint32_t next = *left ^ key->rounds[round];
        *left = *right ^ mix(key, next);
        *right = next;
    }
    *left ^= key->rounds[16];
    *right ^= key->rounds[17];
}

int main(void) {
    static struct key key;
    uint32_t state[16], seed = 5, sum = 0;
    int length = sizeof text / sizeof *text;
    for (int i = 0; i < 16; i++) state[i] = seed = seed * 69069 + 1;
    for (int i = 0; i < 18; i++) key.rounds[i] = seed = seed * 69069 + 1;
    for (int i = 0; i < 1024; i++) key.boxes[i / 256][i % 256] = seed = seed * 69069 + 1;
    for (int round = 0; round < 400; round++) {
        for (int again = 0; again < 3; again++) stream(state, text, length);
        for (int at = 0; at < length; at += 2) encipher(&key, &text[at], &text[at + 1]);
    }
    for (int at = 0; at < length; at++) sum = sum * 31 + text[at];
    printf("%08x\n", sum);
}

// Hashes a buffer with rounds in the manner of SHA-2: rotations, and more live values than registers.
#include <stdint.h>
#include <stdio.h>

#define ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))

struct digest { uint32_t state[8]; uint64_t length; };
static uint32_t constants[64];
static unsigned char buffer[1 << 16];

static void compress(struct digest *digest, const unsigned char *block) {
    uint32_t words[64], v[8];
    for (int i = 0; i < 16; i++, block += 4)
        words[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++) {
        uint32_t early = words[i - 15], late = words[i - 2];
        words[i] = words[i - 16] + (ROTATE(early, 7) ^ ROTATE(early, 18) ^ early >> 3) + words[i - 7] +
                   (ROTATE(late, 17) ^ ROTATE(late, 19) ^ late >> 10);
    }
    for (int i = 0; i < 8; i++) v[i] = digest->state[i];
    for (int i = 0; i < 64; i++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]), majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t one = v[7] + (ROTATE(v[4], 6) ^ ROTATE(v[4], 11) ^ ROTATE(v[4], 25)) + choice + constants[i] + words[i];
        uint32_t other = (ROTATE(v[0], 2) ^ ROTATE(v[0], 13) ^ ROTATE(v[0], 22)) + majority;
        v[7] = v[6], v[6] = v[5], v[5] = v[4], v[4] = v[3] + one;
        v[3] = v[2], v[2] = v[1], v[1] = v[0], v[0] = one + other;
    }
    for (int i = 0; i < 8; i++) digest->state[i] += v[i];
    digest->length += 64;
}

int main(void) {
    struct digest digest = {{1, 2, 3, 4, 5, 6, 7, 8}, 0};
    uint32_t seed = 1;
    for (int i = 0; i < 64; i++) constants[i] = seed = seed * 1664525 + 1013904223;
    for (unsigned i = 0; i < sizeof buffer; i++) buffer[i] = (seed = seed * 1664525 + 1013904223) >> 24;
    for (int round = 0; round < 1000; round++)
        for (unsigned at = 0; at < sizeof buffer; at += 64) compress(&digest, buffer + at);
    printf("%08x %08x %lu\n", digest.state[0], digest.state[7], (unsigned long)digest.length);
}

// Table look-ups on bytes: base 64 there and back, a histogram, and a prefix code read from a bit buffer.
#include <stdint.h>
#include <stdio.h>

#define LENGTH 60000
struct reader { const unsigned char *next; uint64_t bits; int count; };
struct code { unsigned char symbol, length; };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static signed char values[256];
static struct code codes[512];
static unsigned char plain[LENGTH], coded[LENGTH / 3 * 4], symbols[LENGTH];

static int encode(const unsigned char *in, int length, unsigned char *out) {
    int written = 0;
    for (int i = 0; i + 2 < length; i += 3) {
        uint32_t group = in[i] << 16 | in[i + 1] << 8 | in[i + 2];
        for (int shift = 18; shift >= 0; shift -= 6) out[written++] = digits[group >> shift & 63];
    }
    return written;
}

static int decode(const unsigned char *in, int length, unsigned char *out) {
    uint32_t group = 0;
    int bits = 0, written = 0;
    for (int i = 0; i < length; i++) {
        if (values[in[i]] < 0) return -1;
        group = group << 6 | values[in[i]];
        if ((bits += 6) >= 8) out[written++] = group >> (bits -= 8);
    }
    return written;
}

static int next_symbol(struct reader *reader) {
    while (reader->count < 9) {
        reader->bits |= (uint64_t)*reader->next++ << reader->count;
        reader->count += 8;
    }
    struct code code = codes[reader->bits & 511];
    reader->bits >>= code.length;
    reader->count -= code.length;
    return code.symbol;
}

int main(void) {
    unsigned long counts[256] = {0}, sum = 0;
    uint32_t seed = 3;
    for (int i = 0; i < 256; i++) values[i] = -1;
    for (int i = 0; i < 64; i++) values[(int)digits[i]] = i;
    for (int i = 0; i < 512; i++) codes[i] = i & 1 ? (struct code){i >> 1, 8} : (struct code){i & 14, 4};
    for (int i = 0; i < LENGTH; i++) plain[i] = (seed = seed * 1103515245 + 12345) >> 16;
    for (int round = 0; round < 600; round++) {
        plain[round] ^= round;
        int length = decode(coded, encode(plain, LENGTH, coded), plain);
        struct reader reader = {plain, 0, 0};
        for (int i = 0; i < length - 8; i++) symbols[i] = next_symbol(&reader);
        for (int i = 0; i < length - 8; i++) counts[symbols[i]]++;
    }
    for (int i = 0; i < 256; i++) sum = sum * 3 + counts[i];
    printf("%lu\n", sum);
}

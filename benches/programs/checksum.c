// CRC-32 and a rotating mix over a buffer: shifts, masks and a table.
#include <stdint.h>
#include <stdio.h>

static uint32_t table[256];
static uint8_t buffer[1 << 16];

static uint32_t rotated(uint32_t word, int count) { return word << count | word >> (32 - count); }

static uint32_t crc(const uint8_t *bytes, size_t length) {
    uint32_t sum = ~0u;
    for (size_t i = 0; i < length; i++) sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
    return ~sum;
}

static void stir(uint8_t *bytes, size_t length, uint32_t a) {
    uint32_t b = 0x9e3779b9;
    for (size_t i = 0; i < length; i++) {
        a += b;
        b = rotated(b ^ a, 7) + bytes[i];
        bytes[i] = rotated(a, 13) ^ b;
    }
}

int main(void) {
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xedb88320 : entry >> 1;
        table[i] = entry;
    }
    uint32_t sum = 0;
    for (int round = 0; round < 1000; round++) {
        stir(buffer, sizeof buffer, sum);
        sum = crc(buffer, sizeof buffer);
    }
    printf("%08x\n", sum);
}

// An interpreter of 160 opcodes and some 600 blocks, with its machine's registers live across them all.
#include <stdint.h>
#include <stdio.h>

struct machine { uint32_t a, b, c, d; uint16_t stack; unsigned char memory[4096]; unsigned long cycles; };

#define FETCH() code[pc++]
#define FLAGS(result) (zero = (result) == 0, sign = (result) >> 31)
#define GROUP(base, r, s)                                                                                  \
    case base + 0: carry = r + s < r; r += s; FLAGS(r); break;                                             \
    case base + 1: carry = r < s; r -= s; FLAGS(r); break;                                                 \
    case base + 2: r ^= s + FETCH(); FLAGS(r); cycles++; break;                                            \
    case base + 3: r = r << 8 | memory[(s + FETCH()) & 4095]; cycles += 2; break;                          \
    case base + 4: memory[(r ^ FETCH()) & 4095] = s; cycles += 2; break;                                   \
    case base + 5: if (zero) pc += 2, cycles++; else r += carry; break;                                    \
    case base + 6: if (stack < 4000) memory[stack++] = r; else stack = 0, faults++; break;                 \
    case base + 7: if (stack > 0) r += memory[--stack]; else faults++; break;                              \
    case base + 8: for (int n = FETCH() & 3; n > 0; n--) r = r >> 1 | carry << 31, cycles++; break;        \
    case base + 9: if (sign && s > 255) r = s / 3; else if (s == 77) report(machine, r); else r *= 5; break;
#define GROUPS(base, r) GROUP(base, r, a) GROUP(base + 10, r, b) GROUP(base + 20, r, c) GROUP(base + 30, r, d)

__attribute__((noinline)) static void report(struct machine *machine, uint32_t value) { machine->memory[value & 255]++; }

static int run(struct machine *machine, const unsigned char *code, int length) {
    uint32_t a = machine->a, b = machine->b, c = machine->c, d = machine->d, zero = 0, sign = 0, carry = 0;
    unsigned char *memory = machine->memory;
    unsigned long cycles = machine->cycles;
    int pc = 0, stack = machine->stack, faults = 0;
    while (pc < length) {
        switch (FETCH()) {
            GROUPS(0, a) GROUPS(40, b) GROUPS(80, c) GROUPS(120, d)
        default: faults++;
        }
        cycles++;
    }
    machine->a = a, machine->b = b, machine->c = c, machine->d = d;
    machine->stack = stack, machine->cycles = cycles;
    return faults;
}

int main(void) {
    static struct machine machine = {1, 2, 3, 4};
    static unsigned char code[208];
    uint32_t seed = 9;
    long faults = 0;
    for (int program = 0; program < 200; program++) {
        for (int i = 0; i < 200; i++) code[i] = ((seed = seed * 22695477 + 1) >> 16) % 162;
        for (int round = 0; round < 2000; round++) faults += run(&machine, code, 200 - program % 2);
    }
    printf("%u %u %lu %ld\n", machine.a, machine.d, machine.cycles, faults);
}

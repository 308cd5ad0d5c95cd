// Long arithmetic: schoolbook products, carries, and division by a word.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct number { int length; uint32_t limbs[1400]; };

static void trim(struct number *number) {
    while (number->length > 0 && number->limbs[number->length - 1] == 0) number->length--;
}

static void multiply(struct number *product, const struct number *one, const struct number *other) {
    product->length = one->length + other->length;
    memset(product->limbs, 0, product->length * sizeof(uint32_t));
    for (int i = 0; i < one->length; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < other->length; j++) {
            carry += (uint64_t)one->limbs[i] * other->limbs[j] + product->limbs[i + j];
            product->limbs[i + j] = carry;
            carry >>= 32;
        }
        product->limbs[i + other->length] = carry;
    }
    trim(product);
}

static void add(struct number *sum, const struct number *more) {
    uint64_t carry = 0;
    for (int i = 0; i < more->length || carry; i++) {
        if (i == sum->length) sum->limbs[sum->length++] = 0;
        carry += (uint64_t)sum->limbs[i] + (i < more->length ? more->limbs[i] : 0);
        sum->limbs[i] = carry;
        carry >>= 32;
    }
}

static uint32_t divide(struct number *number, uint32_t divisor) {
    uint64_t rest = 0;
    for (int i = number->length - 1; i >= 0; i--) {
        rest = rest << 32 | number->limbs[i];
        number->limbs[i] = rest / divisor;
        rest %= divisor;
    }
    trim(number);
    return rest;
}

int main(void) {
    static struct number pair[2], product;
    uint32_t check = 0;
    pair[0].length = pair[1].length = pair[0].limbs[0] = pair[1].limbs[0] = 1;
    for (int step = 0; step < 28000; step++) {
        add(&pair[step & 1], &pair[~step & 1]);
        if (step % 20) continue;
        multiply(&product, &pair[0], &pair[1]);
        for (int digits = 0; digits < 20; digits++) check = check * 7 + divide(&product, 1000000000);
    }
    printf("%u %d\n", check, pair[0].length);
}

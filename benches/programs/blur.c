// Convolves an image of bytes with a 3 by 3 and a 5 by 5 kernel, and clamps the results.
#include <stdio.h>
#include <stdlib.h>

struct image { int width, height; unsigned char *pixels; };

static const int sharp[3][3] = {{0, -1, 0}, {-1, 6, -1}, {0, -1, 0}};

static unsigned char clamp(int value) { return value < 0 ? 0 : value > 255 ? 255 : value; }

static void sharpen(const struct image *in, struct image *out) {
    for (int y = 1; y < in->height - 1; y++)
        for (int x = 1; x < in->width - 1; x++) {
            int sum = 0;
            for (int down = -1; down <= 1; down++)
                for (int across = -1; across <= 1; across++)
                    sum += sharp[down + 1][across + 1] * in->pixels[(y + down) * in->width + x + across];
            out->pixels[y * out->width + x] = clamp(sum / 2);
        }
}

static void convolve(const unsigned char *in, unsigned char *out, int width, int height, const short *kernel, int size) {
    for (int y = 0; y + size <= height; y++)
        for (int x = 0; x + size <= width; x++) {
            int sum = 0;
            for (int row = 0; row < size; row++)
                for (int column = 0; column < size; column++)
                    sum += kernel[row * size + column] * in[(y + row) * width + x + column];
            out[(y + size / 2) * width + x + size / 2] = clamp(sum >> 6);
        }
}

int main(int count, char **words) {
    int width = 500 + count, height = 300, size = 4 + count;
    struct image one = {width, height, calloc(width, height)}, other = {width, height, calloc(width, height)};
    short kernel[81];
    unsigned sum = 0;
    for (int i = 0; i < size * size; i++) kernel[i] = 1 + i * 7 % 4;
    for (int i = 0; i < width * height; i++) one.pixels[i] = (unsigned)i * i / 7 % 251;
    for (int round = 0; round < 80; round++) {
        sharpen(&one, &other);
        convolve(other.pixels, one.pixels, width, height, kernel, size);
        for (int i = round; i < width * height; i += 97) sum = sum * 31 + (one.pixels[i] ^= i);
    }
    printf("%u\n", sum);
}

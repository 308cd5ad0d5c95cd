// Moves bodies under gravity: floating point in structs, and square roots.
#include <math.h>
#include <stdio.h>

#define BODIES 8
struct body { double x, y, z, vx, vy, vz, mass; };
static struct body bodies[BODIES];

static void advance(double time) {
    for (int i = 0; i < BODIES; i++) {
        struct body *one = &bodies[i];
        for (int j = i + 1; j < BODIES; j++) {
            struct body *other = &bodies[j];
            double dx = one->x - other->x, dy = one->y - other->y, dz = one->z - other->z;
            double squared = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = time / (squared * sqrt(squared));
            one->vx -= dx * other->mass * pull;
            one->vy -= dy * other->mass * pull;
            one->vz -= dz * other->mass * pull;
            other->vx += dx * one->mass * pull;
            other->vy += dy * one->mass * pull;
            other->vz += dz * one->mass * pull;
        }
    }
    for (int i = 0; i < BODIES; i++) {
        bodies[i].x += time * bodies[i].vx;
        bodies[i].y += time * bodies[i].vy;
        bodies[i].z += time * bodies[i].vz;
    }
}

int main(void) {
    for (int i = 0; i < BODIES; i++) bodies[i] = (struct body){i, i * i % 5, -i % 3, 0, 0.1 * i, 0, 1 + i % 2};
    for (int step = 0; step < 1200000; step++) advance(0.0001);
    printf("%.6f\n", bodies[0].x);
}

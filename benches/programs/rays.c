// Traces rays among spheres: small structs of doubles passed by value, and branches on floating point.
#include <math.h>
#include <stdio.h>

typedef struct { double x, y, z; } vector;
typedef struct { vector start, direction; } ray;
typedef struct { vector centre; double radius, shine; } sphere;

static sphere spheres[24];
static int count;

static vector plus(vector a, vector b) { return (vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vector minus(vector a, vector b) { return (vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static vector times(vector a, double k) { return (vector){a.x * k, a.y * k, a.z * k}; }
static double dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector unit(vector a) { return times(a, 1 / sqrt(dot(a, a))); }

static double distance_to(const sphere *ball, ray line) {
    vector towards = minus(ball->centre, line.start);
    double along = dot(towards, line.direction);
    double square = along * along - dot(towards, towards) + ball->radius * ball->radius;
    return square < 0 ? -1 : along - sqrt(square);
}

static double brightness(ray line, int bounces) {
    const sphere *hit = 0;
    double nearest = 1e9;
    for (int i = 0; i < count; i++) {
        double distance = distance_to(&spheres[i], line);
        if (distance > 1e-6 && distance < nearest) nearest = distance, hit = &spheres[i];
    }
    if (!hit) return line.direction.y > 0 ? line.direction.y : 0;
    vector point = plus(line.start, times(line.direction, nearest)), normal = unit(minus(point, hit->centre));
    double light = fabs(dot(normal, (vector){0.6, 0.8, 0}));
    if (bounces == 0) return light;
    ray onward = {point, minus(line.direction, times(normal, 2 * dot(normal, line.direction)))};
    return light * (1 - hit->shine) + hit->shine * brightness(onward, bounces - 1);
}

int main(void) {
    double sum = 0;
    for (count = 0; count < 24; count++)
        spheres[count] = (sphere){{count % 6 * 2.2 - 5.5, count / 6 * 2.2 - 3.3, 9 + count % 5}, 1, count % 4 * 0.25};
    for (int y = 0; y < 1500; y++)
        for (int x = 0; x < 1800; x++)
            sum += brightness((ray){{0, 0, 0}, unit((vector){x / 1500.0 - 0.6, y / 1500.0 - 0.5, 1})}, 3);
    printf("%.1f\n", sum);
}

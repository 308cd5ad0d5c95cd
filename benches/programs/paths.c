// Finds shortest paths on a grid with a binary heap: structs that are copied, and fields behind pointers.
#include <stdio.h>
#include <stdlib.h>

struct item { int distance, node; };
struct heap { struct item *items; int count; };
struct edge { int to, weight; };
struct node { struct edge edges[4]; int degree, distance; };

static void swap(struct item *one, struct item *other) {
    struct item kept = *one;
    *one = *other;
    *other = kept;
}

static void push(struct heap *heap, struct item item) {
    int at = heap->count++;
    heap->items[at] = item;
    for (; at > 0 && heap->items[(at - 1) / 2].distance > heap->items[at].distance; at = (at - 1) / 2)
        swap(&heap->items[at], &heap->items[(at - 1) / 2]);
}

static struct item pop(struct heap *heap) {
    struct item least = heap->items[0];
    heap->items[0] = heap->items[--heap->count];
    for (int at = 0, child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && heap->items[child + 1].distance < heap->items[child].distance) child++;
        if (heap->items[at].distance <= heap->items[child].distance) break;
        swap(&heap->items[at], &heap->items[child]);
    }
    return least;
}

static void search(struct node *nodes, int count, int start, struct heap *heap) {
    for (int i = 0; i < count; i++) nodes[i].distance = 1 << 30;
    nodes[start].distance = 0;
    push(heap, (struct item){0, start});
    while (heap->count > 0) {
        struct item item = pop(heap);
        struct node *node = &nodes[item.node];
        if (item.distance > node->distance) continue;
        for (int i = 0; i < node->degree; i++) {
            struct edge edge = node->edges[i];
            if (item.distance + edge.weight < nodes[edge.to].distance) {
                nodes[edge.to].distance = item.distance + edge.weight;
                push(heap, (struct item){nodes[edge.to].distance, edge.to});
            }
        }
    }
}

int main(void) {
    enum { SIDE = 120, COUNT = SIDE * SIDE };
    struct node *nodes = calloc(COUNT, sizeof *nodes);
    struct heap heap = {malloc(4 * COUNT * sizeof *heap.items), 0};
    unsigned seed = 1;
    long total = 0;
    for (int i = 0; i < COUNT; i++) {
        int neighbours[] = {i - SIDE, i + SIDE, i % SIDE ? i - 1 : -1, (i + 1) % SIDE ? i + 1 : -1};
        for (int way = 0; way < 4; way++)
            if (neighbours[way] >= 0 && neighbours[way] < COUNT)
                nodes[i].edges[nodes[i].degree++] = (struct edge){neighbours[way], 1 + ((seed = seed * 214013 + 2531011) >> 16) % 50};
    }
    for (int round = 0; round < 250; round++) {
        search(nodes, COUNT, round * 53, &heap);
        total += nodes[COUNT - 1].distance;
    }
    printf("%ld\n", total);
}

// Builds and searches a binary tree: pointers, allocation and recursion.
#include <stdio.h>
#include <stdlib.h>

struct node { long key; struct node *lower, *higher; };

static struct node *insert(struct node *tree, long key) {
    if (!tree) {
        tree = calloc(1, sizeof *tree);
        tree->key = key;
    } else if (key < tree->key) {
        tree->lower = insert(tree->lower, key);
    } else if (key > tree->key) {
        tree->higher = insert(tree->higher, key);
    }
    return tree;
}

static int contains(const struct node *tree, long key) {
    while (tree && tree->key != key) tree = key < tree->key ? tree->lower : tree->higher;
    return tree != NULL;
}

static int height(const struct node *tree) {
    if (!tree) return 0;
    int lower = height(tree->lower), higher = height(tree->higher);
    return 1 + (lower > higher ? lower : higher);
}

static void release(struct node *tree) {
    if (!tree) return;
    release(tree->lower);
    release(tree->higher);
    free(tree);
}

int main(void) {
    long total = 0, seed = 3;
    for (int round = 0; round < 60; round++) {
        struct node *tree = NULL;
        for (int i = 0; i < 20000; i++) tree = insert(tree, (seed = seed * 48271 % 2147483647) % 50000);
        for (int key = 0; key < 50000; key++) total += contains(tree, key);
        total += height(tree);
        release(tree);
    }
    printf("%ld\n", total);
}

// A stack machine that counts Collatz steps: a switch in a loop.
#include <stdio.h>

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, HALVE, IS_ODD, LESS, JUMP, JUMP_IF_ZERO, STOP };

static const int CODE[] = {
    PUSH, 1, LOAD, 0, LESS, JUMP_IF_ZERO, 38,                     // while 1 < n
    LOAD, 0, IS_ODD, JUMP_IF_ZERO, 24,                            //   if n is odd
    LOAD, 0, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 0, JUMP, 29, //     n = 3n + 1
    LOAD, 0, HALVE, STORE, 0,                                     //   else n = n / 2
    LOAD, 1, PUSH, 1, ADD, STORE, 1, JUMP, 0,                     //   steps += 1
    STOP,
};

static void run(const int *code, long *variables) {
    long stack[16];
    int top = 0, at = 0;
    for (;;) {
        switch (code[at++]) {
        case PUSH: stack[top++] = code[at++]; break;
        case LOAD: stack[top++] = variables[code[at++]]; break;
        case STORE: variables[code[at++]] = stack[--top]; break;
        case ADD: top--; stack[top - 1] += stack[top]; break;
        case MULTIPLY: top--; stack[top - 1] *= stack[top]; break;
        case HALVE: stack[top - 1] /= 2; break;
        case IS_ODD: stack[top - 1] &= 1; break;
        case LESS: top--; stack[top - 1] = stack[top - 1] < stack[top]; break;
        case JUMP: at = code[at]; break;
        case JUMP_IF_ZERO: at = stack[--top] ? at + 1 : code[at]; break;
        default: return;
        }
    }
}

int main(void) {
    long variables[2] = {0, 0};
    for (int start = 1; start < 80000; start++) {
        variables[0] = start;
        run(CODE, variables);
    }
    printf("%ld\n", variables[1]);
}

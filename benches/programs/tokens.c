// Scans and evaluates arithmetic by recursive descent: small functions that share their state in a struct.
#include <stdio.h>

enum kind { NUMBER, NAME, SYMBOL, DONE };
struct token { enum kind kind; unsigned value; };
struct parser { const char *text; int at, length, line; struct token token; unsigned variables[64]; };

static int peek(const struct parser *parser) { return parser->at < parser->length ? parser->text[parser->at] : -1; }
static int is_digit(int c) { return c >= '0' && c <= '9'; }
static int is_letter(int c) { return c >= 'a' && c <= 'z'; }

static void advance(struct parser *parser) {
    for (; peek(parser) == ' ' || peek(parser) == '\n'; parser->at++)
        if (peek(parser) == '\n') parser->line++;
    struct token token = {peek(parser) < 0 ? DONE : SYMBOL, 0};
    if (is_digit(peek(parser)))
        for (token.kind = NUMBER; is_digit(peek(parser)); parser->at++) token.value = token.value * 10 + peek(parser) - '0';
    else if (is_letter(peek(parser)))
        for (token.kind = NAME; is_letter(peek(parser)); parser->at++) token.value = token.value * 31 + peek(parser);
    else if (token.kind == SYMBOL)
        token.value = parser->text[parser->at++];
    parser->token = token;
}

static int eat(struct parser *parser, char symbol) {
    if (parser->token.kind != SYMBOL || parser->token.value != symbol) return 0;
    advance(parser);
    return 1;
}

static unsigned sum(struct parser *parser);

static unsigned atom(struct parser *parser) {
    struct token token = parser->token;
    if (eat(parser, '-')) return -atom(parser);
    if (eat(parser, '(')) {
        unsigned inside = sum(parser);
        eat(parser, ')');
        return inside;
    }
    advance(parser);
    return token.kind == NAME ? parser->variables[token.value % 64] : token.value;
}

static unsigned product(struct parser *parser) {
    unsigned value = atom(parser);
    while (eat(parser, '*')) value *= atom(parser);
    return value;
}

static unsigned sum(struct parser *parser) {
    for (unsigned value = product(parser);;)
        if (eat(parser, '+')) value += product(parser);
        else if (eat(parser, '-')) value -= product(parser);
        else return value;
}

int main(void) {
    static const char *lines[] = {"alpha + 1234 * (beta - 77);\n", "-(gamma * gamma + 9) * 31337;\n", "  x - y - 100000 + (((z)));\n"};
    static char text[40000];
    static struct parser parser = {text};
    for (int i = 0; i < 1000; i++) parser.length += sprintf(text + parser.length, "%s", lines[i * i / 3 % 3]);
    for (int round = 0; round < 4000; round++) {
        parser.at = 0;
        for (advance(&parser); parser.token.kind != DONE; eat(&parser, ';')) {
            unsigned value = sum(&parser);
            parser.variables[parser.line % 64] += value + 1;
        }
    }
    printf("%u %d\n", parser.variables[5], parser.line);
}

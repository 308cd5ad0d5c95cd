//! Random C of the kinds that csmith seldom writes: nests of counted loops with linear indices, pointers that
//! overlap, small structs and unions that are copied, and recursion. It has no undefined behaviour.

use fastrand::Rng;

/// Every index stays less than 1,000 away from the middle of its array.
const PRELUDE: &str = "#include <stdio.h>
#include <string.h>
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
struct pair { u32 low; u8 tag; u16 rest[3]; };
union cell { u64 whole; u32 halves[2]; u8 bytes[8]; struct { u16 first; short second; } named; };
struct state { u32 count; u64 sum; u16 table[16]; };
static u32 words[2100], total, grid[24][24]; static u8 bytes[2100]; u64 longs[2100];
static u32 shape[4] = {3, 1, 4, 9}; static struct pair pairs[2100]; static struct state shared;
__attribute__((noinline)) static void stir(void) { total += words[1000]++; shared.count ^= 5; }
__attribute__((noinline)) static u32 peek(const u32 *at) { return *at + total; }
static struct pair turned(struct pair it) { it.low += it.rest[1]; it.rest[1] = it.tag; return it; }
static int is_small(u32 value) { if (value >= 3 && value <= 90) return 1; return 0; }
";

pub fn program(seed: u64) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), induction_variables: Vec::new() };
    let (mut text, mut calls) = (PRELUDE.to_string(), String::new());
    for number in 0..6 {
        text += &generator.recursion(number);
        text += &generator.kernel(number);
        for _ in 0..3 {
            let [p, q, n] = [4, 4, 9].map(|limit| generator.random.u32(..limit));
            let out = generator.pick(&["&total", "words + 1001", "&shared.count", "&own"]);
            calls += &format!(
                "sum = sum * 31 + kernel{number}(words + 1000 + {p}, words + 1000 + {q}, {out}, &shared, {n} * one);\n"
            );
        }
    }
    format!(
        "{text}int main(int one, char **unused) {{ u64 sum = 0; u32 own = 7;
        for (u32 i = 0; i < 2100; i++) words[i] = i * i % 101, bytes[i] = i * 7, longs[i] = i * 0x1234567891, pairs[i].low = i;
        {calls}
        for (u32 i = 0; i < 2100; i++) sum = sum * 3 + words[i] + bytes[i] + longs[i] + pairs[i].low + pairs[i].rest[1] + grid[i % 24][i / 24 % 24];
        printf(\"%lu %u %u %u %lu %u\\n\", sum, own, total, shared.count, shared.sum, shared.table[3]); }}\n"
    )
}

struct Generator {
    random: Rng,
    /// The induction variables in scope. Each stays between -3 and 20.
    induction_variables: Vec<String>,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn recursion(&mut self, number: u32) -> String {
        let (op, other) = (self.pick(&["+", "*", "^", "-", "|", "&"]), self.pick(&["+", "*", "^"]));
        let last = match self.random.u32(..4) {
            0 => format!("again{number}(n - 1, x {op} n)"),
            1 => format!("(x | 1) {op} again{number}(n - 1, x + 3)"),
            2 => format!("again{number}(n / 2, x) {op} again{number}(n - 1, x * 3)"),
            _ => format!(
                "x & 2 ? again{number}(n - 1, x / 2) {op} n : x {other} again{number}(n - 1, x + 1)"
            ),
        };
        format!(
            "static u32 again{number}(u32 n, u32 x) {{ if (n == 0) return x; total += n; return {last}; }}\n"
        )
    }

    fn kernel(&mut self, number: u32) -> String {
        let body = [(); 3].map(|()| self.counted_loop(2)).concat() + self.small_loop();
        format!(
            "{} u64 kernel{number}(u32 *p, u32 *q, u32 *out, struct state *state, int n) {{
            u32 a = n, b = 1, few[4] = {{0}}; struct pair one = {{0}}, two = pairs[n]; union cell cell = {{n}};
            {body}return a + b + few[0] + few[3] + one.low + two.rest[1] + cell.whole + again{number}(n, a); }}\n",
            self.pick(&["", "static", "__attribute__((noinline))"])
        )
    }

    /// A loop that is too simple to come about by chance.
    fn small_loop(&mut self) -> &'static str {
        self.pick(&[
            "for (int i = 0; i < n; i++) a += 3, b -= i;",
            "for (u8 i = b; i != (u8)n; i++) a += b;",
            "for (u32 *at = p; at < p + n; at++) a += at - p;",
            "for (u32 i = 0, j = n - 1; i != n; i++, j--) a = j < (u32)n ? a * 3 + p[j] : 0;",
            "for (u32 left = a | 1; left > 1; left /= 2) {}",
            "for (int i = 0, stride = b % 3; i < n; i++) p[i * stride] += q[i];",
            "for (int i = 0; i < n; i++) a ^= p[3 * i] + p[3 * i + 1] / (a | 1);",
            "for (int i = 0; i < n; i++) *out += 1, state->table[i] = *out, state->sum += i;",
        ])
    }

    fn counted_loop(&mut self, depth: u32) -> String {
        let name = format!("i{}", self.induction_variables.len());
        let ty = self.pick(&["int", "int", "int", "long", "unsigned", "short", "u8"]);
        let is_signed = !ty.starts_with('u');
        let (low, high) = (
            self.pick(&["0", "0", "1", "n / 3"]),
            self.pick(&["n", "n", "n + 2", "3", "4", "1", "17"]),
        );
        let step = self.pick(&["1", "1", "1", "2", "3", "(n & 1) + 1"]);
        self.induction_variables.push(name.clone());
        let body: String = (0..self.random.u32(1..4)).map(|_| self.statement(depth)).collect();
        self.induction_variables.pop();
        match self.random.u32(..6) {
            0 if is_signed => format!(
                "for ({ty} {name} = {high}; {name} >= {low}; {name} -= {step}) {{\n{body}}}\n"
            ),
            1 => format!(
                "{{ {ty} {name} = {low}; do {{\n{body}}} while (++{name} < {high}); a += {name}; }}\n"
            ),
            2 => format!(
                "{{ {ty} {name} = 0; while ({name} != {high} && b != 77) {{ {name}++;\n{body}}} b += {name}; }}\n"
            ),
            _ => format!(
                "for ({ty} {name} = {low}; {name} < {high}; {name} += {step}) {{\n{body}}}\n"
            ),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let text = match self.random.u32(..22) {
            0..3 if depth > 0 => self.counted_loop(depth - 1),
            3 | 4 => format!("if ({}) {{ {} }}", self.condition(), self.statement(0)),
            5 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.condition(),
                self.assignment(),
                self.assignment()
            ),
            6 => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&["break", "continue", "return a"])
            ),
            7 => self
                .pick(&["stir();", "a += peek(out);", "b ^= peek(few + 1);", "memset(&one, 3, 8);"])
                .into(),
            8 => self
                .pick(&[
                    "one = two;",
                    "two = turned(one);",
                    "memcpy(&cell, p, 6);",
                    "memcpy(q, &cell.bytes[2], 4);",
                ])
                .into(),
            9 if self.random.bool() => format!("pairs[1000 + {}] = one;", self.index()),
            9 => format!("two = pairs[1000 + {}];", self.index()),
            _ => self.assignment(),
        };
        text + "\n"
    }

    fn assignment(&mut self) -> String {
        format!("{} {}= {};", self.place(), self.pick(&["", "", "+", "^", "-"]), self.value(2))
    }

    fn induction_variable(&mut self) -> String {
        format!(
            "(int){}",
            self.induction_variables[self.random.usize(..self.induction_variables.len())]
        )
    }

    fn index(&mut self) -> String {
        let (one, other) = (self.induction_variable(), self.induction_variable());
        match self.random.u32(..9) {
            0 | 1 => one,
            2 | 3 => format!("{one} {}", self.pick(&["- 1", "+ 1", "- 2"])),
            4 => format!("{one} * n + {other}"),
            5 => format!("n - {one}"),
            6 => format!("{one} * {} - {other}", self.pick(&["2", "3", "20"])),
            7 => format!("{one} + {other} + 1"),
            _ => self.pick(&["0", "1", "n"]).into(),
        }
    }

    fn place(&mut self) -> String {
        match self.random.u32(..16) {
            0..4 => format!("{}[{}]", self.pick(&["p", "p", "q"]), self.index()),
            4 | 5 => {
                format!("{}[1000 + {}]", self.pick(&["bytes", "longs", "words"]), self.index())
            }
            6 => format!(
                "grid[{} + 3][{} + 3]",
                self.induction_variable(),
                self.induction_variable()
            ),
            7 => format!("few[{} & 3]", self.induction_variable()),
            8 => format!("state->table[{} & 15]", self.induction_variable()),
            9..12 => {
                self.pick(&["*out", "total", "state->count", "state->sum", "shared.sum"]).into()
            }
            12 => self.pick(&["one.low", "two.tag", "two.rest[1]", "one.rest[1]"]).into(),
            13 => self
                .pick(&["cell.halves[1]", "cell.bytes[3]", "cell.named.second", "cell.whole"])
                .into(),
            _ => self.pick(&["a", "b"]).into(),
        }
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 6 } else { 13 }) {
            0..4 => format!("(u32){}", self.place()),
            4 => format!("(u32)({})", self.index()),
            5 => self
                .pick(&["0u", "1u", "8u", "255u", "-1u", "n * 7u", "shape[2]", "shape[a & 3]"])
                .into(),
            6 => format!("({} ? {} : {})", self.condition(), self.value(0), self.value(0)),
            7 => format!(
                "({} {} {})",
                self.value(0),
                self.pick(&["/", "%", ">>", "<<"]),
                self.pick(&["3", "4", "(n + 1)"])
            ),
            _ => format!(
                "({} {} {})",
                self.value(depth - 1),
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.value(depth - 1)
            ),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u32(..7) {
            0 => format!("is_small({})", self.value(0)),
            1 => format!(
                "({} & 1) {} {} > 2",
                self.value(0),
                self.pick(&["&&", "||"]),
                self.induction_variable()
            ),
            2 => format!("{} {} n", self.induction_variable(), self.pick(&["<", "==", ">="])),
            3 => format!("__builtin_expect({}, {})", self.condition(), self.random.u8(..2)),
            4 => self.pick(&["n & 1", "n > 4", "(b += *out, out != 0)"]).into(),
            _ => format!(
                "{} {} {}",
                self.value(0),
                self.pick(&["<", "==", "!=", ">="]),
                self.value(0)
            ),
        }
    }
}

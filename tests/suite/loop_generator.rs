//! Random C loops for the vectorizer, each run with many lengths, bounds, overlaps and numbers of matches. They have
//! no undefined behaviour.

use fastrand::Rng;

/// If the program's input is `g`, each array starts or ends at an unmapped page. Otherwise each is allocated with
/// exactly its size, and the interpreter checks its bounds.
const PRELUDE: &str = r#"#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
#define APART __attribute__((noinline))
static const int lengths[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 24, 25, 31, 32, 33, 49, 64, 65, 97, 128, 193, 390};
static u64 state = 1, sum;
static char *pages[3];
struct held { long n; void *b, *c; };
static u32 roll(u32 sides) { state = state * 6364136223846793005 + 1442695040888963407; return (state >> 33) % sides; }
APART static void *room(int which, long bytes) {
    int is_first = roll(2);
    if (!pages[which]) return malloc(bytes);
    return is_first ? pages[which] : pages[which] + 8192 - bytes;
}
APART static void mix(void *array, long bytes) { for (long i = 0; i < bytes; i++) sum = sum * 33 + ((u8 *)array)[i]; }
/* Small or of any size; and with no 5, one, or many. */
#define FILL(T) APART static void fill_##T(T *array, long n) { \
    int kind = roll(6); \
    for (long i = 0; i < n; i++) { \
        int small = roll(12) - 4; \
        array[i] = kind < 2 && (T)0.5 == 0 ? (T)(state ^ state >> 29) : (T)small; \
        if (kind % 3 != 2 && array[i] == 5) array[i] = 6; \
    } \
    if (kind % 3 == 1 && n) array[roll(3) ? (n - 1) * roll(2) : roll(n)] = 5; }
FILL(i8) FILL(u8) FILL(i16) FILL(u16) FILL(i32) FILL(u32) FILL(i64) FILL(u64) FILL(float) FILL(double)
"#;

const INTEGERS: [&str; 8] = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];

/// The types of induction variables, each with its least and its greatest value.
const INDUCTION_TYPES: [[&str; 3]; 7] = [
    ["i32", "INT_MIN", "INT_MAX"],
    ["i32", "INT_MIN", "INT_MAX"],
    ["i64", "LONG_MIN", "LONG_MAX"],
    ["i64", "LONG_MIN", "LONG_MAX"],
    ["u32", "0", "UINT_MAX"],
    ["u64", "0", "ULONG_MAX"],
    ["i16", "SHRT_MIN", "SHRT_MAX"],
];

pub fn program(seed: u64, loops: usize) -> String {
    let mut generator =
        Generator { random: Rng::with_seed(seed), types: [""; 3], index: "", reach: 0 };
    let (mut text, mut calls) = (PRELUDE.to_string(), String::new());
    for number in 0..loops {
        text += &generator.kernel(number);
        calls += &format!("    try{number}();\n");
    }
    format!(
        "{text}int main(void) {{
    if (getchar() == 'g') for (int i = 0; i < 3; i++) {{
        pages[i] = (char *)mmap(0, 4 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
        if (mprotect(pages[i], 8192, PROT_READ | PROT_WRITE)) return 1;
    }}\n{calls}}}\n"
    )
}

struct Generator {
    random: Rng,
    /// The element types of `a`, `b` and `c`.
    types: [&'static str; 3],
    /// The index expression. It runs through 0 to n - 1, or is just 0 if the loop advances the pointers.
    index: &'static str,
    /// How many elements the arrays have beyond n.
    reach: usize,
}

fn is_float(ty: &str) -> bool {
    !INTEGERS.contains(&ty)
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// A function with one loop, and the function that tests it.
    fn kernel(&mut self, number: usize) -> String {
        let any = |this: &mut Self| {
            if this.random.u8(..5) == 0 {
                this.pick(&["float", "double"])
            } else {
                this.pick(&INTEGERS)
            }
        };
        let usual = any(self);
        self.types = [(); 3].map(|()| if self.random.u8(..3) == 0 { any(self) } else { usual });
        self.reach = self.pick(&[0, 0, 0, 1, 2, 9]);
        let [induction_type, least, greatest] = self.pick(&INDUCTION_TYPES);
        let (head, index, low) = self.pick(&[
            ("for (I i = 0; i < n; i++)", "i", "0"),
            ("for (I i = n; i-- > 0;)", "i", "0"),
            ("for (long i = n - 1L; i >= 0; i--)", "i", "0"),
            ("for (int i = (int)n - 1; i >= 0; i--)", "i", "0"),
            ("for (I i = low; i < high; i++)", "(i - low)", least),
            ("for (I i = low; i != high; i++)", "(i - low)", least),
            ("for (I i = high; i > low; i--)", "(i - low - 1)", least),
            ("for (I i = low + 1; i <= (I)(high - 1); i++)", "(i - low)", "1"),
            ("for (I i = 0; i + 1 < n + 1; i++)", "i", "0"),
            ("for (long i = 0; i < it->n; i++)", "i", "0"),
            ("for (I i = 0; i < n; i++, a++, b++, c++)", "0", "0"),
            ("for (I i = 0; 2 * n > i; i += 2, k++)", "k", "0"),
            ("for (I i = 0; i < n; i += 2)", "i", "0"),
            ("for (int i = 0; i < (int)n; i += 4)", "i", "0"),
            ("for (long i = n - 1L; i >= 0; i -= 3)", "i", "0"),
            ("for (long i = 0, by = 1 + few % 2; i < (long)n; i += by)", "i", "0"),
        ]);
        self.index = index;
        let (mut before, mut body, mut after) = (String::new(), String::new(), String::new());
        for position in 0..self.pick(&[1, 1, 1, 2, 2, 3]) {
            let (name, (ty, start, statement)) = (format!("s{position}"), self.statement());
            before += &format!("{ty} {name} = {start}; ");
            body += &format!("        {}\n", statement.replace('@', &name));
            after += &format!("mix(&({ty}){{{name}}}, sizeof {name}); ");
        }
        let ([a, b, c], reach) = (self.types, self.reach);
        // If floats overlapped integers they could be NaNs, whose bits C leaves unspecified.
        let can_overlap = u8::from(a == b || !(is_float(a) || is_float(b)));
        let highest = if low == "1" { format!("{greatest} - 1") } else { greatest.into() };
        format!(
            "#define I {induction_type}
APART void loop{number}({a} *a, {b} *b, {c} *c, I n, I low, I high, int x, long few, struct held *it) {{
    long k = 0; {before}
    {head} {{\n{body}    }}
    {after}
}}
APART static void try{number}(void) {{
    for (int turn = 0; turn < sizeof lengths / sizeof *lengths; turn++) {{
        long n = lengths[turn], all = n + {reach}, shared = {can_overlap} && roll(3) == 0 ? 48 : 0;
        long size = all * sizeof({a}) + shared * (sizeof({a}) + sizeof({b})) + (shared ? all * sizeof({b}) : 0);
        size += shared ? -size & 7 : 0;
        {a} *whole = room(0, size), *a = whole;
        {b} *b = room(1, all * sizeof({b})); {c} *c = room(2, all * sizeof({c}));
        fill_{a}(whole, size / sizeof *a); fill_{b}(b, all); fill_{c}(c, all);
        if (shared) {{ int far = roll(2) ? 48 : 4; a += roll(far); b = ({b} *)whole + roll(far); }}
        I lows[] = {{{low}, 3, {highest} - n, {greatest} / 2 - n / 2}}, low = lows[roll(4)];
        loop{number}(a, b, c, n, low, low + n, 5, roll(n + 1), &(struct held){{n, b, c}});
        mix(whole, size); mix(b, all * sizeof *b); mix(c, all * sizeof *c);
    }}
    printf(\"loop{number} %lx\\n\", sum);
    sum = 0;
}}
#undef I\n"
        )
    }

    /// The type and the initial value of a variable `@`, and a statement that may use it.
    fn statement(&mut self) -> (&'static str, String, String) {
        let natural = if is_float(self.types[1]) { "i32" } else { self.types[1] };
        let ty = if self.random.bool() { natural } else { self.pick(&INTEGERS) };
        let (value, condition) = (self.integer(2), self.condition());
        let (start, array) = (self.pick(&["0", "-1", "x", "1"]), self.pick(&[0, 0, 1]));
        let (place, stored) = (self.element(array), self.value_of(self.types[array]));
        let guard =
            if self.random.u8(..3) == 0 { format!("if ({condition}) ") } else { String::new() };
        let statement = match self.random.u8(..16) {
            0 if self.reach > 1 => {
                format!("{guard}a[{0} + {1}] = a[{0}] / 2 + 1;", self.index, self.reach)
            }
            0..=2 => format!("{guard}{place} = {stored};"),
            3 => format!(
                "if ({condition}) {place} = {stored}; else {place} = {};",
                self.value_of(self.types[array])
            ),
            4 => format!(
                "if ({condition}) {{ if ({}) {place} = {stored}; }} else @ = (u64)@ + {value};",
                self.condition()
            ),
            5 | 6 => format!(
                "{guard}@ = (u{})@ {} (u32){value};",
                if ty.ends_with("64") { 64 } else { 32 },
                self.pick(&["+", "+", "-", "*"])
            ),
            7 => format!("{guard}@ {}= {value};", self.pick(&["&", "|", "^"])),
            8 => format!(
                "{{ {ty} v = {value}; {guard}if (v {} @) @ = v; }}",
                self.pick(&["<", ">", "<=", ">="])
            ),
            9 => format!("{{ {ty} v = {value}; @ = @ {} v ? @ : v; }}", self.pick(&["<", ">"])),
            10..=12 => {
                let (found, wanted) =
                    (self.pick(&["i", "i", "i", "(u64)i + 1", "7 - (u64)i"]), self.element(1));
                let condition =
                    if self.random.bool() { format!("{wanted} == x") } else { condition };
                return (
                    self.pick(&["I", "I", ty]),
                    start.into(),
                    format!("if ({condition}) @ = {found};"),
                );
            }
            13 => {
                return (
                    self.pick(&["_Bool", ty]),
                    start.into(),
                    format!("if ({condition}) @ = {};", self.pick(&["1", "0", "x"])),
                );
            }
            14 => format!("{{ {ty} v = {value}; {place} = (i8)((u64)v - @); @ = v; }}"),
            _ => format!("{guard}{place} = {stored}; @ = {value};"),
        };
        (ty, start.into(), statement)
    }

    fn element(&mut self, array: usize) -> String {
        let (name, index, offset) =
            (["a", "b", "c"][array], self.index, self.random.usize(..=self.reach));
        if index != "0" && array > 0 && self.random.u8(..8) == 0 {
            // A pointer or an element that is loaded again in each iteration.
            let at = self.pick(&[index, index, "(n - 1) / 2"]);
            return format!("(({} *)it->{name})[{at}]", self.types[array]);
        }
        if index != "0" && self.random.u8(..12) == 0 {
            return format!("{name}[n - 1 - {index}]");
        }
        format!("{name}[{index} + {offset}]").replace(" + 0]", "]")
    }

    fn value_of(&mut self, ty: &str) -> String {
        if is_float(ty) { self.float(2) } else { self.integer(2) }
    }

    fn condition(&mut self) -> String {
        let (array, test) =
            (self.random.usize(1..3), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
        let element = self.element(array);
        match self.random.u8(..8) {
            0 => format!("{element} {test} {}", self.element(0)),
            1 => format!("{} {test} {}", self.integer(1), self.integer(1)),
            2 => format!("({element} {test} x {} {})", self.pick(&["&&", "||"]), self.condition()),
            // The elements that this guard skips would be beyond the end of the array.
            3 if self.index != "0" => {
                format!("({0} < few && c[{0} + (n - few) + {1}] {test} 2)", self.index, self.reach)
            }
            4 => "few % 2".into(),
            _ => format!("{element} {test} {}", self.pick(&["x", "0", "3"])),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        if depth == 0 || self.random.u8(..4) == 0 {
            let array = self.random.usize(..3);
            let element = self.element(array);
            return match self.random.u8(..10) {
                0 => self.pick(&["i", "x", "200", "-3"]).into(),
                _ if is_float(self.types[array]) => format!("(int){element}"),
                _ => element,
            };
        }
        let (left, right) = (self.integer(depth - 1), self.integer(depth - 1));
        let (ty, unsigned) = (self.pick(&INTEGERS), self.pick(&["u32", "u32", "u64"]));
        let [one, other] = [(); 2].map(|()| self.pick(&INTEGERS[..4]));
        match self.random.u8(..12) {
            0..=2 => format!(
                "({ty})(({unsigned}){left} {} ({unsigned}){right})",
                self.pick(&["+", "-", "*"])
            ),
            3 => format!("({left} {} {right})", self.pick(&["&", "|", "^"])),
            4 => format!("({left} >> {})", self.pick(&["1", "7", "9", "x", "25"])),
            5 => format!("(({unsigned}){left} {} ({right} & 7))", self.pick(&["<<", ">>"])),
            6 => format!("(({unsigned}){left} << {})", self.pick(&["1", "8", "x", "20"])),
            7 => format!("((({one}){left} + ({other}){right} * 3) >> {})", self.random.u8(1..12)),
            8 => format!(
                "(({one}){left} - ({other}){right} > 100 ? 100 : ({one}){left} - ({other}){right})"
            ),
            9 => format!("abs(({one}){left} - ({other}){right})"),
            10 => format!(
                "({left} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["3", "8", "255", "x"])
            ),
            _ => format!("({} ? {left} : {right})", self.condition()),
        }
    }

    /// A float expression that stays small however often its result is fed back in, and whose products are exact.
    fn float(&mut self, depth: u32) -> String {
        let array = self.random.usize(..3);
        if depth == 0 {
            let narrow =
                if is_float(self.types[array]) { "" } else { self.pick(&["(i8)", "(u16)"]) };
            return format!("(float){narrow}{}", self.element(array));
        }
        let (left, right) = (self.float(depth - 1), self.float(depth - 1));
        match self.random.u8(..5) {
            0 => format!("({left} * 0.25f + {right} * 0.5f + 1)"),
            1 => format!("(({left} - {right}) / 3.0 + 1)"),
            2 => format!("({left} < {right} ? -{left} : {right})"),
            3 => format!("__builtin_fabs({left})"),
            _ => left,
        }
    }
}

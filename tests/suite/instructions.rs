//! The simulator's instructions, one at a time: against the real processor, and where they must stop the program.

use std::fmt::Write;
use std::process::Command;

use phistep_interp::{Console, Poison};
use phistep_ir::{Source, reader};

use crate::support::{Program, tool};

/// Returns the output, or the error message.
fn simulate(assembly: &str) -> Result<Vec<u8>, String> {
    let source = Source::new("empty.ll", "");
    let (module, mut output) = (reader::read(&source).unwrap(), Vec::new());
    let console = Console {
        arguments: &[],
        junk: 0,
        poison: Poison::Ignored,
        input: &mut std::io::empty(),
        output: &mut output,
        errors: &mut std::io::sink(),
        progress: &|_| {},
        coverage: None,
    };
    match phistep_interp::simulate(assembly, &module, &source, console, 100_000_000) {
        Ok(_) => Ok(output),
        Err(failure) => Err(failure.into_diagnostic().message),
    }
}

const ALL_CONDITIONS: &str = "e ne b ae be a l ge le g";

/// Each form of each instruction, with the conditions that are defined after it.
fn forms() -> Vec<(String, &'static str)> {
    let mut forms = Vec::new();
    let mut add = |conditions, names: &str, shapes: &[&str]| {
        for name in names.split(' ') {
            forms.extend(shapes.iter().map(|shape| (shape.replace('_', name), conditions)));
        }
    };
    let in_registers = ["_b %cl, %al", "_w %cx, %ax", "_l %ecx, %eax", "_q %rcx, %rax"];
    let in_memory = ["_b %al, (%r12)", "_w $-3, (%r12)", "_l %eax, 4(%r12)", "_q $-77, (%r12)"];
    let from_memory = ["_l 4(%r12), %eax", "_q 8(%r12), %rax", "_l $2147483647, %eax"];
    for shapes in [&in_registers[..], &in_memory, &from_memory] {
        add(ALL_CONDITIONS, "mov add sub cmp and test or xor", shapes);
        add(ALL_CONDITIONS, "adc sbb", shapes);
    }
    add(
        "b",
        "imul",
        &["_l %ecx, %eax", "_q %rcx, %rax", "_l $-9, (%r12), %eax", "_q $999, %rcx, %rax"],
    );
    add("b", "imul mul", &["_q %rcx", "_q (%r12)"]);
    add(
        "e b",
        "shl shr sar rol ror",
        &["_l %cl, %eax", "_q %cl, %rax", "_q $63, %rax", "_l $0, %eax", "_b $3, %al"],
    );
    // The divisor is made neither 0 nor -1.
    add(
        "",
        "idiv",
        &[
            "andq $-3, %rcx; orq $1, %rcx; cqto; _q %rcx",
            "andq $-3, %rcx; orq $1, %rcx; cltd; _l %ecx",
        ],
    );
    add(
        "",
        "div",
        &["orq $1, %rcx; xorl %edx, %edx; _q %rcx", "orq $1, %rcx; xorl %edx, %edx; _l %ecx"],
    );
    add("", "bsr", &["orq $64, %rax; _ %rax, %rax", "orq $64, %rax; _ %eax, %eax"]);
    add("", "bsf", &["orq $-64, %rax; rep _ %rax, %rax", "orq $-64, %rax; rep _ %eax, %eax"]);
    add(ALL_CONDITIONS, "bswap", &["_ %eax", "_ %rax"]);
    add(
        ALL_CONDITIONS,
        "movz movs",
        &["_bl %cl, %eax", "_wl %cx, %eax", "_bq (%r12), %rax", "_wq %cx, %rax"],
    );
    add(ALL_CONDITIONS, "movslq", &["_ %ecx, %rax", "_ (%r12), %rax"]);
    add(ALL_CONDITIONS, "movabsq", &["_ $-81985529216486896, %rax"]);
    add(
        ALL_CONDITIONS,
        "lea",
        &["_l -5(%rax,%rcx,8), %eax", "_q (%rax,%rcx), %rax", "_q 9(%rcx), %rax"],
    );
    add(
        ALL_CONDITIONS,
        "xchg",
        &["_ %al, (%r12)", "_ %ax, (%r12)", "_ %eax, (%r12)", "_ %rax, (%r12)"],
    );
    add(
        ALL_CONDITIONS,
        "xadd cmpxchg",
        &["lock _ %dl, (%r12)", "lock _ %dx, (%r12)", "lock _ %edx, (%r12)", "lock _ %rdx, (%r12)"],
    );
    add(
        ALL_CONDITIONS,
        ALL_CONDITIONS,
        &["cmov_q %rcx, %rax", "set_ %al", "j_ .L@; movl $1, %eax; .L@:"],
    );
    add(ALL_CONDITIONS, "mfence cltd cqto", &["_"]);

    let on_vectors = ["_ %xmm1, %xmm0", "_ (%r12), %xmm0"];
    for names in [
        "paddb paddw paddd paddq psubb psubw psubd psubq pmullw pmuludq pand pandn por pxor andps orps xorps",
        "pcmpeqb pcmpeqw pcmpeqd pcmpgtb pcmpgtw pcmpgtd pminub pmaxub pminsw pmaxsw packssdw packsswb packuswb",
        "punpcklbw punpcklwd punpckldq punpcklqdq punpckhbw punpckhwd punpckhdq movups movaps movq ucomiss ucomisd",
        "cvtss2sd cvtsd2ss cvtps2pd cvtpd2ps cvtdq2pd cvtdq2ps cvttps2dq cvttpd2dq",
    ] {
        add(ALL_CONDITIONS, names, &on_vectors);
    }
    for stem in
        "add sub mul div sqrt cmpeq cmpneq cmplt cmpnlt cmple cmpnle cmpord cmpunord".split(' ')
    {
        add("", &format!("{stem}ss {stem}sd {stem}ps {stem}pd"), &on_vectors);
    }
    let by_constants = ["_ $0, %xmm0", "_ $5, %xmm0", "_ $15, %xmm0", "_ $40, %xmm0"];
    add("", "pslldq psrldq", &by_constants);
    for shapes in [&by_constants[..], &on_vectors] {
        add("", "psllw pslld psllq psrlw psrld psrlq psraw psrad", shapes);
    }
    add(
        "",
        "pshufd shufps",
        &["_ $27, %xmm1, %xmm0", "_ $136, (%r12), %xmm0", "_ $245, %xmm1, %xmm0"],
    );
    add("", "movss movsd movd movq movups movaps", &["_ (%r12), %xmm0", "_ %xmm0, (%r12)"]);
    add("", "mov", &["_d %xmm1, %eax", "_q %xmm1, %rax", "_d %eax, %xmm0", "_q %rax, %xmm0"]);
    add(
        "",
        "ss sd",
        &[
            "cvtsi2_q %rax, %xmm0",
            "cvtsi2_q (%r12), %xmm0",
            "cvtt_2si %xmm1, %rax",
            "cvtt_2si (%r12), %rax",
        ],
    );
    forms
}

/// The two vectors of each case, as four words. Every pair of edge values is there, and some random words.
fn cases() -> Vec<[u64; 4]> {
    let integers = [
        0,
        1,
        2,
        31,
        32,
        63,
        64,
        0x7f,
        0x80,
        0xff,
        0x7fff,
        0x8000,
        0x7fff_ffff,
        0x8000_0000,
        0xffff_ffff,
    ];
    let floats =
        [0.5, -2.5, 2147483648.0, -9223372036854775808.0, 1e300, 1e-310, f64::INFINITY, f64::NAN];
    let mut edges = Vec::from(integers);
    edges.extend([u64::MAX, u64::MAX >> 1, 1 << 63, 0x7ff0_0000_7f80_0001]);
    edges.extend(floats.map(f64::to_bits));
    edges.extend(floats.map(|it| u64::from((it as f32).to_bits())));
    let (mut random, mut cases) = (fastrand::Rng::with_seed(1), Vec::new());
    for &left in &edges {
        for &right in &edges {
            cases.push([left, edges[random.usize(..edges.len())], right, random.u64(..)]);
        }
    }
    cases.extend((0..300).map(|_| [(); 4].map(|()| random.u64(..))));
    cases
}

/// What is written for each case: `xmm0`, the memory at `r12`, three registers, and then the conditions.
const RECORD_BYTES: usize = 80;

/// A program that tries each form on each case.
fn program(forms: &[(String, &str)], cases: &[[u64; 4]]) -> String {
    let mut text = String::from(
        ".text; .globl main; main:; pushq %rbp; movq %rsp, %rbp; leaq record+16(%rip), %r12",
    );
    for (number, (form, conditions)) in forms.iter().enumerate() {
        let form = form.replace('@', &format!("skip{number}"));
        _ = write!(
            text,
            "; leaq cases(%rip), %rbx; .Lform{number}:; movq $0, 40(%r12); movq $0, 48(%r12)
            movaps (%rbx), %xmm0; movaps 16(%rbx), %xmm1; movaps %xmm1, (%r12)
            movq (%rbx), %rax; movq 16(%rbx), %rcx; movq 8(%rbx), %rdx; cmpq %rcx, %rax; {form}
            movaps %xmm0, -16(%r12); movq %rax, 16(%r12); movq %rcx, 24(%r12); movq %rdx, 32(%r12)"
        );
        for (condition, offset) in conditions.split_whitespace().zip(40..) {
            _ = write!(text, "; set{condition} {offset}(%r12)");
        }
        _ = write!(
            text,
            "; leaq record(%rip), %rdi; movl ${RECORD_BYTES}, %esi; movl $1, %edx
            movq stdout@GOTPCREL(%rip), %rcx; movq (%rcx), %rcx; call fwrite@PLT
            addq $32, %rbx; leaq end(%rip), %rax; cmpq %rax, %rbx; jne .Lform{number}"
        );
    }
    text += "; movl $0, %edi; call exit@PLT; .data; .balign 16; record:; .zero 80; cases:";
    for word in cases.as_flattened() {
        _ = write!(text, "; .quad {word:#x}");
    }
    (text + "; end:; .section .note.GNU-stack,\"\",@progbits\n").replace("; ", "\n")
}

#[test]
#[cfg_attr(not(runs_our_code), ignore = "needs x86-64 Linux")]
fn each_instruction_does_what_the_processor_does() {
    let (forms, cases) = (forms(), cases());
    let text = program(&forms, &cases);
    let file = Program::from_text("instructions", "s", &text, "");
    tool("cc", &[&file.path, "-o", &file.scratch("native")], "").ok();
    let real = Command::new(file.scratch("native")).output().unwrap().stdout;
    let simulated = simulate(&text).unwrap();
    assert_eq!([real.len(), simulated.len()], [forms.len() * cases.len() * RECORD_BYTES; 2]);
    let records = simulated.chunks(RECORD_BYTES).zip(real.chunks(RECORD_BYTES));
    for (number, (ours, theirs)) in records.enumerate() {
        let (form, case) = (&forms[number / cases.len()].0, cases[number % cases.len()]);
        assert_eq!(ours, theirs, "`{form}` on {case:x?}");
    }
    println!("{} forms of instructions on {} cases each", forms.len(), cases.len());
}

#[test]
fn mistakes_that_a_processor_might_let_pass_stop_the_simulator() {
    let mistakes = [
        ("call f; ret", "at `call f`: the calling convention needs %rsp to be a multiple of 16"),
        ("movq $1, %rbx; ret", "at `ret`: %rbx is callee-saved, but has not been restored"),
        ("movq $1, %r15; ret", "%r15 is callee-saved"),
        ("pushq %rax; ret", "%rsp is callee-saved"),
        (
            "leaq f(%rip), %rax; movq %rax, (%rsp); ret",
            "the return address on the stack has been overwritten",
        ),
        (
            "pushq %rbp; movq %rsp, %rcx; call rand@PLT; movq (%rcx), %rax",
            "at `movq (%rcx), %rax`: wild memory access",
        ),
        (
            "pushq %rbp; leaq format(%rip), %rdi; movl $0, %eax; call printf@PLT",
            "more floats than %al says",
        ),
        ("movaps (%rsp), %xmm0", "an address that is a multiple of 16"),
        ("movb $1, format(%rip)", "this writes to a constant"),
        ("movq $7, %rax; jmp *%rax", "an address where there is no instruction"),
        ("pushq %rbp; call main", "the program ran out of stack"),
        ("movl $0, %ecx; cltd; idivl %ecx", "division by zero"),
        ("movl $-1, %ecx; movl $2147483648, %eax; cltd; idivl %ecx", "the quotient does not fit"),
        ("jmp main", "stopped after 100000000 instructions"),
        (
            "pushq %rbp; call fork@PLT",
            "at `call fork@PLT`: the simulator's library has no function fork",
        ),
        ("movq environ@GOTPCREL(%rip), %rax; movq (%rax), %rax", "has no variable environ"),
        ("vpaddd %ymm0, %ymm1, %ymm2", "the simulator has no AVX instructions"),
    ];
    for (body, words) in mistakes {
        let text =
            format!(".text; main:; {body}; f:; ret; .section .rodata; format:; .ascii \"%f\\000\"");
        let message = simulate(&text.replace("; ", "\n")).unwrap_err();
        assert!(message.contains(words), "{body}: {message}");
    }
}

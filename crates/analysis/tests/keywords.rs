//! Puts each keyword of the table into a small module, and checks that it is treated as the table says.

use phistep_analysis::{references, verify};
use phistep_ir::reader::keywords::{Fate, Place, TABLE, keyword_of};
use phistep_ir::{Module, Source, printer};

/// A module that has the keyword in the place where LLVM's grammar allows it.
fn module_with(place: Place, example: &str) -> String {
    let keyword = keyword_of(example);
    let body = "{\n  ret void\n}\n";
    let with_instruction = |line: &str| {
        format!(
            "define i32 @f(i32 %x, ptr %p, float %y) {{\n  %r = {line}\n  ret i32 %{}\n}}\n",
            if keyword == "musttail" { 'r' } else { 'x' }
        )
    };
    match (place, keyword) {
        (Place::Symbol, "external" | "extern_weak") => format!("@g = {example} global i32\n"),
        (Place::Symbol, "dllimport") => format!("@g = external {example} global i32\n"),
        (Place::Symbol, _) => format!("@g = {example} global [1 x i32] zeroinitializer\n"),
        (Place::Trailer, "comdat") => format!("$f = comdat any\ndefine void @f() {example} {body}"),
        (Place::Trailer, "personality" | "gc" | "prefix" | "prologue") => {
            format!("define void @f() {example} {body}")
        }
        (Place::Trailer, _) => format!("@g = global i32 0, {example}\n"),
        (Place::Convention, _) => format!("declare {example} void @f()\n"),
        (Place::Value, "signext" | "zeroext" | "noext" | "range" | "returned" | "immarg") => {
            format!("declare i32 @f(i32 {example})\n")
        }
        (Place::Value, _) => format!("declare void @f(ptr {example})\n"),
        (Place::Function, "nounwind" | "willreturn") => {
            "declare void @f(i32) nounwind willreturn memory(none)\n".into()
        }
        (Place::Function, _) => {
            format!("define void @f(i32 %x) #0 {body}attributes #0 = {{ {example} }}\n")
        }
        (Place::Flag, "nuw" | "nsw") => with_instruction(&format!("add {example} i32 %x, 1")),
        (Place::Flag, "exact") => with_instruction("udiv exact i32 %x, 2"),
        (Place::Flag, "disjoint") => with_instruction("or disjoint i32 %x, 2"),
        (Place::Flag, "nneg") => with_instruction("zext nneg i32 %x to i64"),
        (Place::Flag, "samesign") => with_instruction("icmp samesign ult i32 %x, 2"),
        (Place::Flag, "inbounds" | "nusw") => {
            with_instruction(&format!("getelementptr {example} i8, ptr %p, i32 %x"))
        }
        (Place::Flag, "tail" | "notail" | "musttail") => {
            with_instruction(&format!("{example} call i32 @f(i32 %x, ptr %p, float %y)"))
        }
        (Place::Flag, _) => with_instruction(&format!("fadd {example} float %y, %y")),
        (Place::Attachment, "!range") => {
            with_instruction("load i32, ptr %p, !range !{i32 0, i32 9}")
        }
        (Place::Attachment, "!nonnull") => with_instruction("load ptr, ptr %p, !nonnull !{}"),
        (Place::Attachment, _) => {
            format!("@g = global i32 0, {example} !0\n!0 = !{{!1}}\n!1 = !{{ptr @g}}\n")
        }
        (Place::Named, "!llvm.module.flags") => module_with(Place::ModuleFlag, "\"Code Model\""),
        (Place::Named, _) => format!("{example} = !{{!0}}\n!0 = !{{!\"text\"}}\n"),
        (Place::ModuleFlag, _) => {
            format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !{example}, i32 1}}\n")
        }
    }
}

/// The module and its printed form, which must read back as itself.
fn read(text: &str) -> (Module, String) {
    let once = |text: &str| {
        let module = phistep_ir::reader::read(&Source::new("case", text))
            .unwrap_or_else(|it| panic!("{text}{}", it.message));
        assert_eq!(verify(&module), Ok(()), "{text}");
        let printed = printer::print(&module, |_, _| None);
        (module, printed)
    };
    let (module, printed) = once(text);
    assert_eq!(once(&printed).1, printed);
    (module, printed)
}

fn has_keyword(text: &str, keyword: &str) -> bool {
    text.split([' ', '\n', '(', ')', ',', '=']).any(|it| it == keyword)
        || (keyword.starts_with('"') && text.contains(keyword))
}

#[test]
fn each_keyword_is_treated_as_the_table_says() {
    let mut count = 0;
    for &(place, fate, examples) in TABLE {
        for example in examples {
            let (module, printed) = read(&module_with(place, example));
            let spelt = match (place, keyword_of(example)) {
                (Place::Value, "nocapture") => "captures",
                (Place::Function, "readnone" | "readonly") => "memory",
                (_, keyword) => keyword,
            };
            // A declaration cannot be written without `external`, and `reassoc` is kept as a hint.
            assert_eq!(
                has_keyword(&printed, spelt),
                fate != Fate::Harmless || matches!(spelt, "external" | "reassoc"),
                "{example}:\n{printed}"
            );
            assert_eq!(
                module.opaque_things().len(),
                usize::from(fate == Fate::NotUnderstood),
                "{example}"
            );
            let is_buildable =
                references::symbols(&module).all(|it| module.support_of(it).0.lacking().is_none());
            assert_eq!(is_buildable, matches!(fate, Fate::Kept | Fate::Harmless), "{example}");
            count += 1;
        }
    }
    assert!(count > 300);
}

#[test]
fn an_unknown_keyword_is_kept_and_reported_wherever_it_appears() {
    let on_instruction = |line: &str| {
        format!(
            "declare void @g(i32)\ndefine void @f(i32 %x, ptr %p) {{\nentry:\n  br label %next\nnext:\n  {line}\n}}\n!0 = !{{}}\n"
        )
    };
    let mut modules: Vec<String> = [
        (Place::Symbol, "frob"),
        (Place::Trailer, "frob"),
        (Place::Convention, "frob"),
        (Place::Value, "frob(3)"),
        (Place::Value, "\"frob\"=\"yes\""),
        (Place::Function, "frob"),
        (Place::Function, "\"frob\"=\"yes\""),
        (Place::Flag, "frob"),
        (Place::Attachment, "!frob"),
        (Place::Named, "!frob"),
        (Place::ModuleFlag, "\"frob\""),
    ]
    .map(|(place, example)| module_with(place, example))
    .into();
    modules.extend(
        [
            "call frob void @g(i32 %x)\n  ret void",
            "call void @g(i32 frob %x)\n  ret void",
            "call void @g(i32 %x) frob\n  ret void",
            "call void @g(i32 %x) [ \"frob\"(ptr %p) ]\n  ret void",
            "call void @llvm.frob(i32 %x)\n  ret void",
            "%v = load frob i32, ptr %p\n  ret void",
            "%v = atomicrmw frob ptr %p, i32 1 seq_cst\n  ret void",
            "store i32 %x, ptr %p, !frob !0\n  ret void",
            "%v = phi i32 [ %x, %entry ], !frob !0\n  ret void",
            "br label %next, !frob !0",
            "ret void, !frob !0",
        ]
        .map(on_instruction),
    );
    modules.push("define void @f() section \"s\" frob {\n  ret void\n}\n".into());
    for text in modules {
        let (module, printed) = read(&text);
        let things = module.opaque_things();
        assert!(
            printed.contains("frob") && things.len() == 1 && things[0].construct.contains("frob"),
            "{text}\n{printed}"
        );
    }
}

#[test]
fn other_spellings_are_read() {
    let (_, printed) = read(
        "%node = type { %node*, i32 (i8*)*, [2 x %node]* }\n\
         @a = global %node zeroinitializer\n@b = global [3 x i16] [i16 u0xFFFE, i16 s0x0FF, i16 70000]\n\
         @c = global float 0x7FF4000000000000\n^0 = flags: 1\n\
         define i32 @f(i32* %p) align 4 {\n  %v = load i32, i32* %p\n  ret i32 %v\n  uselistorder i32 %v, { 0 }\n}\n",
    );
    for part in [
        "{ ptr, ptr, ptr }",
        "[i16 -2, i16 -1, i16 4464]",
        "0x7FF4000000000000",
        "@f(ptr %p) align 4",
    ] {
        assert!(printed.contains(part), "{part}:\n{printed}");
    }
}

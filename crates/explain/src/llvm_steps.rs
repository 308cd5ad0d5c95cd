//! Makes a recording of LLVM's own pipeline, from the IR that clang or rustc prints after each pass.

use std::rc::Rc;

use phistep_ir::{Func, Module, Source, Span, Spot};
use phistep_passes::outside::{self, Description, Line, Version};
use phistep_passes::*;
use phistep_steps::{Log, Pass, Recording, Settings};
use phistep_witness::Pipeline;
use rustc_hash::FxHashMap;

/// LLVM's passes: the name in its dumps, the name in its remarks, what it is, and our own pass of the same kind.
#[rustfmt::skip]
static PASSES: &[(&str, &str, &str, Option<&Pass>)] = &[
    ("SROA", "", "scalar replacement of aggregates, which also promotes variables to SSA values", Some(&mem2reg::PASS)),
    ("Promote", "", "mem2reg, which promotes variables to SSA values", Some(&mem2reg::PASS)),
    ("EarlyCSE", "", "a quick form of common subexpression elimination", Some(&value_numbering::PASS)),
    ("GVN", "gvn", "global value numbering, which also removes redundant loads", Some(&value_numbering::PASS)),
    ("IPSCCP", "", "interprocedural sparse conditional constant propagation", Some(&sccp::PASS)),
    ("SCCP", "", "sparse conditional constant propagation", Some(&sccp::PASS)),
    ("CorrelatedValuePropagation", "", "simplification by the ranges that branches give", Some(&predicates::PASS)),
    ("ConstraintElimination", "", "the removal of comparisons that follow from earlier ones", Some(&sccp::PASS)),
    ("InstCombine", "", "algebraic simplification, by peephole rules", Some(&algebra::PASS)),
    ("AggressiveInstCombine", "", "algebraic simplification, by the more costly rules", Some(&algebra::PASS)),
    ("InstSimplify", "", "algebraic simplification that adds no instruction", Some(&algebra::PASS)),
    ("Reassociate", "", "the regrouping of associative operations", Some(&algebra::PASS)),
    ("SimplifyCFG", "", "the simplification of the control-flow graph", Some(&simplify_cfg::PASS)),
    ("JumpThreading", "", "jump threading", Some(&jump_threading::PASS)),
    ("Inliner", "inline", "inlining", Some(&inline::PASS)),
    ("AlwaysInliner", "inline", "the inlining of the functions that demand it", Some(&inline::PASS)),
    ("TailCallElim", "tailcallelim", "tail call elimination, which also marks the calls that may become jumps", Some(&tail_recursion::PASS)),
    ("DSE", "", "dead store elimination", Some(&dead_stores::PASS)),
    ("MemCpyOpt", "", "the optimization of copies in memory", Some(&copy_forwarding::PASS)),
    ("ADCE", "", "aggressive dead code elimination", Some(&dead_code::PASS)),
    ("BDCE", "", "dead code elimination, bit by bit", Some(&dead_code::PASS)),
    ("LICM", "licm", "loop-invariant code motion", Some(&loops::invariants::PASS)),
    ("LoopRotate", "", "loop rotation, which moves a loop's test to its end", Some(&loops::rotation::PASS)),
    ("IndVarSimplify", "", "the simplification of induction variables", Some(&loops::induction::PASS)),
    ("LoopFullUnroll", "loop-unroll", "complete loop unrolling", Some(&loops::unrolling::PASS)),
    ("LoopUnroll", "loop-unroll", "loop unrolling", Some(&loops::unrolling::PASS)),
    ("LoopVectorize", "loop-vectorize", "loop vectorization", Some(&loops::vectorize::PASS)),
    ("LoopSink", "", "the sinking of code to where it is used", Some(&sinking::PASS)),
    ("SLPVectorizer", "slp-vectorizer", "the vectorization of straight-line code", None),
    ("LoopDeletion", "loop-delete", "the deletion of loops that have no effect", Some(&loops::deletion::PASS)),
    ("LoopIdiomRecognize", "loop-idiom", "the recognition of loops that a library function can replace", None),
    ("SimpleLoopUnswitch", "", "loop unswitching, which moves an invariant test out of a loop", Some(&loops::unswitching::PASS)),
    ("LoopSimplify", "", "the canonicalization of loops, which gives each a preheader and one latch", None),
    ("LCSSA", "", "the conversion to loop-closed SSA form, with a phi for each value that leaves a loop", None),
    ("GlobalOpt", "", "the optimization of globals and of private functions", Some(&constant_globals::PASS)),
    ("PostOrderFunctionAttrs", "", "the inference of attributes, such as that a function writes no memory", None),
];

/// Returns `None` if LLVM printed none of the user's functions.
pub fn llvm_recording(
    pipeline: Pipeline,
    source: Source,
    lowered: Module,
    settings: Settings,
) -> Option<Rc<Recording>> {
    let mut origins: FxHashMap<Span, Spot> = FxHashMap::default();
    for inst in lowered.definitions().flat_map(|func| lowered.insts_of(func)) {
        origins.entry(lowered[inst].span).or_insert(Spot::Inst(inst));
    }
    // rustc's symbols change with its flags, so a function is known by its name and its line.
    let mut by_name: FxHashMap<String, Func> = FxHashMap::default();
    let mut by_symbol: FxHashMap<String, Func> = FxHashMap::default();
    for func in lowered.definitions().filter(|&it| !source.is_in_library(lowered[it].span)) {
        let symbol = lowered[func].name.as_text();
        by_name.entry(phistep_ir::demangled(&symbol)).or_insert(func);
        by_symbol.insert(symbol, func);
    }
    let mut owners: FxHashMap<Func, String> = FxHashMap::default();
    let mut versions = Vec::new();
    for version in pipeline.versions {
        let found = by_symbol
            .get(&version.symbol)
            .or_else(|| by_name.get(&phistep_ir::demangled(&version.symbol)));
        // Of several instances of a generic function, the first is followed.
        let Some(&func) = found
            .filter(|&&it| *owners.entry(it).or_insert(version.symbol.clone()) == version.symbol)
        else {
            continue;
        };
        let row = PASSES.iter().find(|row| Some(row.0) == version.pass.as_deref());
        let pass = Description {
            purpose: match (&version.pass, row) {
                (None, _) => format!(
                    "The steps are those of {}, of whose reasons phistep knows only its remarks.",
                    pipeline.compiler
                ),
                (_, Some((.., what, _))) => format!("This pass of LLVM is {what}."),
                _ => String::new(),
            },
            name: version.pass.unwrap_or("front-end".into()),
            alike: row.and_then(|row| row.3),
        };
        let own_places = Vec::from_iter(
            version.lines.iter().flat_map(|it| &it.places).filter_map(|&it| source.own_line_of(it)),
        );
        let mut remarks: Vec<String> = Vec::new();
        for remark in pipeline.remarks.iter().filter(|it| row.is_some_and(|row| row.1 == it.pass)) {
            let line = source.own_line_of(remark.place);
            let is_here = remark
                .function
                .as_ref()
                .map_or(line.is_some_and(|it| own_places.contains(&it)), |it| {
                    *it == version.symbol
                });
            let text = line.map_or(remark.text.clone(), |it| {
                format!("{}: {}", source.own_line_name(it), remark.text)
            });
            if is_here && !remarks.contains(&text) {
                remarks.push(text);
            }
        }
        let line = |line: phistep_witness::llvm::dumps::Line| {
            let own = line.places.iter().find(|&&it| !source.is_in_library(it));
            Line { origin: own.and_then(|it| origins.get(it)).copied(), text: line.text }
        };
        let lines = version.is_printed.then(|| version.lines.into_iter().map(line).collect());
        versions.push(Version { pass, func, lines, remarks });
    }
    let mut log = Log::recording();
    outside::record(&mut log, versions);
    (log.events() > 0).then(|| Rc::new(Recording::new(source, settings, lowered, log)))
}

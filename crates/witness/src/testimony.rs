//! What clang or rustc did to a line, and why.

use std::cell::OnceCell;

use phistep_frontend::imported::{self, Translation};
use phistep_ir::Language;
use phistep_ir::{Func, Hints, Module, Source, Span, TargetOptions, demangled, printable};
use rustc_hash::FxHashSet;

use crate::code::{Code, Kind, contains};
use crate::concerns::{Concern, Topic};
use crate::evidence::Evidence;
use crate::findings::{self, Finding};
use crate::llvm::dumps::{Line, Version};
use crate::llvm::remarks::Remark;
use crate::llvm::{Llvm, Toolchain};
use crate::subject::{Subject, lines_of};

const MAX_CALLERS: usize = 4;
const NO_CODE_OF_ITS_OWN: &str = "By itself, rustc emits no code for this function: it leaves a small or `#[inline]` \
    function to the crates that call it, and drops an unused one. So this answer is with `-Clink-dead-code`.";

/// A program that clang or rustc has translated. It can be sent to another thread, which a `Source` cannot.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub text: String,
    pub language: Language,
    pub translation: Translation,
    /// How the program is compiled, such as "at -O2".
    pub build: String,
}

pub struct Testimony {
    /// Such as "clang 22.1.8 at -O2".
    pub compiler: String,
    /// An error says why the compiler could not be asked, as a clause.
    pub outcome: Result<Witnessed, String>,
}

#[derive(Default)]
pub struct Witnessed {
    pub findings: Vec<Finding>,
    /// A sentence on how the build had to be changed for the function to have code.
    pub proviso: Option<&'static str>,
    pub code: Code,
}

/// The user's functions after each pass of LLVM that changed them, and the remarks of those passes.
pub struct Pipeline {
    pub compiler: String,
    pub versions: Vec<Version>,
    pub remarks: Vec<Remark>,
}

impl Case {
    /// The compiler's name and version, which its IR states, and the build.
    pub fn compiler(&self) -> String {
        let name = if self.language == Language::Rust { "rustc" } else { "clang" };
        let stated = self.translation.ir.rsplit_once(&format!("{name} version "));
        let version = stated.and_then(|(_, rest)| rest.split([' ', '"', ')', '\n']).next());
        let parts = [name, version.unwrap_or_default(), &self.build];
        printable(&Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(" "))
    }

    pub fn ask_about(&self, toolchain: &dyn Toolchain, line: Span) -> Testimony {
        Testimony { compiler: self.compiler(), outcome: self.examine(toolchain, line) }
    }

    /// The optimized code of the whole program.
    pub fn code(&self, toolchain: &dyn Toolchain) -> Result<Code, String> {
        let (source, module) = self.read()?;
        let llvm = Llvm::new(toolchain, &source, &module, self.language, &self.translation.ir);
        Ok(llvm.baseline(&with_callers(&source, &module, own_functions(&source, &module)))?.code)
    }

    pub fn pipeline(&self, toolchain: &dyn Toolchain) -> Result<Pipeline, String> {
        let (source, module) = self.read()?;
        let llvm = Llvm::new(toolchain, &source, &module, self.language, &self.translation.ir);
        let baseline =
            llvm.baseline(&with_callers(&source, &module, own_functions(&source, &module)))?;
        let own = own_functions(&source, &module).into_iter();
        let symbols: Vec<String> = own.map(|func| module[func].name.as_text()).collect();
        let names: FxHashSet<String> = symbols.iter().map(|it| demangled(it)).collect();
        // rustc's symbols change with its flags, so LLVM cannot be told which functions to print.
        let filter = if self.language == Language::Rust { &[][..] } else { &symbols };
        let versions = llvm.versions(filter, &|symbol| names.contains(&demangled(symbol)))?;
        Ok(Pipeline { compiler: self.compiler(), versions, remarks: baseline.remarks })
    }

    fn read(&self) -> Result<(Source, Module), String> {
        let source = Source::new(&self.name, &self.text);
        let module = imported::compile(&source, &TargetOptions::default(), Hints::Drop, &|_| {
            Ok(self.translation.clone())
        });
        Ok((source, module.map_err(|mistake| mistake.message)?))
    }

    fn examine(&self, toolchain: &dyn Toolchain, line: Span) -> Result<Witnessed, String> {
        let (source, module) = self.read()?;
        let Some(subject) = Subject::new(&source, &module, self.language, line) else {
            return Ok(Witnessed::default());
        };
        let mut llvm = Llvm::new(toolchain, &source, &module, self.language, &self.translation.ir);
        let baseline = llvm.baseline(&with_callers(&source, &module, subject.homes.clone()))?;
        let proviso = llvm.had_to_keep_functions().then_some(NO_CODE_OF_ITS_OWN);
        let symbols = llvm.focus_on(&subject, &baseline);
        let evidence = Evidence {
            subject: &subject,
            code: &baseline.code,
            remarks: &baseline.remarks,
            symbols: &symbols,
        };
        let versions = OnceCell::new();
        let pass_that_removed = |concern: &Concern| {
            let ask = || llvm.versions(&symbols, &|it| symbols.iter().any(|symbol| symbol == it));
            pass_that_removed(versions.get_or_init(ask).as_ref().ok()?, concern)
        };
        let findings = findings::find(&llvm, &evidence, &|_| true, &pass_that_removed);
        Ok(Witnessed { findings, proviso, code: baseline.code })
    }
}

fn own_functions(source: &Source, module: &Module) -> Vec<Func> {
    module.definitions().filter(|&func| !source.is_in_library(module[func].span)).collect()
}

/// For each function, its lines and those of its nearest callers, in which it may have been inlined.
fn with_callers(source: &Source, module: &Module, functions: Vec<Func>) -> Vec<Vec<Span>> {
    let lines = |func: Func| lines_of(source, module, func);
    let group = |func: Func| {
        let is_private = module[func].linkage.is_local();
        let callers =
            module.users(func).map(|it| module.function_around(it)).filter(|_| is_private);
        std::iter::once(func).chain(callers.take(MAX_CALLERS)).filter_map(lines).collect()
    };
    functions.into_iter().map(group).collect()
}

/// The last pass after which a function no longer has the operation that a concern is about.
fn pass_that_removed(versions: &[Version], concern: &Concern) -> Option<String> {
    if concern.topic == Topic::Loop {
        return pass_that_removed_loop(versions, concern.region);
    }
    let opcodes: &[&str] = match (concern.topic, &concern.kind) {
        (Topic::Test, _) => &["icmp ", "fcmp "],
        (_, Kind::Check(_)) => &["br i1 %"],
        (_, Kind::Call(_) | Kind::IndirectCall) => &["call ", "invoke "],
        (_, Kind::Load(_)) => &["load "],
        (_, Kind::Store(_)) => &["store "],
        (_, Kind::Division | Kind::FloatDivision) => &["div ", "rem "],
        (Topic::Length, _) => &[" = ", "store ", "call "],
        _ => return None,
    };
    let is_it = |line: &Line| {
        let is_there =
            |&place: &Span| concern.place.map_or(contains(concern.region, place), |it| it == place);
        let depth = if concern.topic == Topic::Check { line.places.len() } else { 1 };
        line.places.iter().take(depth).any(is_there)
            && opcodes.iter().any(|it| line.text.contains(it))
    };
    let (mut holders, mut pass): (Vec<&str>, _) = (Vec::new(), None);
    for (position, version) in versions.iter().enumerate() {
        let had_it = holders.contains(&&*version.symbol);
        holders.retain(|&it| it != version.symbol);
        if version.lines.iter().any(is_it) {
            holders.push(&version.symbol);
        } else if had_it {
            let before = versions[..position].iter().rev().filter(|it| it.symbol == version.symbol);
            let mut suspects = Vec::from_iter(
                before
                    .take_while(|it| !it.is_printed)
                    .chain([version])
                    .filter_map(|it| it.pass.clone()),
            );
            suspects.dedup();
            pass = Some(suspects.join(" or "));
        }
    }
    pass
}

/// The last of the passes that can remove a loop to have changed the code of these lines, by the name of its remarks.
fn pass_that_removed_loop(versions: &[Version], lines: Span) -> Option<String> {
    let code = |version: &Version| -> Vec<String> {
        let own =
            version.lines.iter().filter(|it| it.places.iter().any(|&place| contains(lines, place)));
        own.map(|it| it.text.clone()).collect()
    };
    versions.iter().enumerate().rev().find_map(|(position, version)| {
        let name = match version.pass.as_deref()? {
            "LoopDeletion" => "loop-delete",
            "LoopFullUnroll" | "LoopUnroll" => "loop-unroll",
            "LoopIdiomRecognize" => "loop-idiom",
            _ => return None,
        };
        let is_same_function = |it: &&Version| it.symbol == version.symbol && it.is_printed;
        let before = versions[..position].iter().rfind(is_same_function)?;
        let after = versions[position..].iter().find(is_same_function);
        (!code(before).is_empty() && after.is_none_or(|after| code(before) != code(after)))
            .then(|| name.into())
    })
}

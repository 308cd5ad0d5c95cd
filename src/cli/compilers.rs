//! Finds clang or rustc, and runs it.
//!
//! phistep compiles for x86-64 Linux. On any other machine, a program is first tried for that target, with our own
//! C headers, so that it has the same steps everywhere. If it needs more, it is compiled for the machine itself.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use include_dir::{Dir, include_dir};
use phistep_driver::Language;
use phistep_frontend::imported::{CLANG_FLAGS, CPP_STANDARD, PORTABLE_CLANG_FLAGS, Translation};
use phistep_ir::{Diagnostic, Source, Span, printable};

use phistep_analysis::cpu::Cpu;

use super::output;

/// `link-dead-code` keeps the functions that nothing calls.
const RUSTC_FLAGS: &str = "--emit=llvm-ir=- -Copt-level=0 -Cno-prepopulate-passes \
     -Cdebuginfo=line-tables-only -Ccodegen-units=1 -Clink-dead-code";
/// They declare what the interpreter's library provides. clang brings the headers that declare no functions.
static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/include");
pub const IS_X86_64_LINUX: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));
/// The values of N for which we look for `clang-N`.
const CLANG_VERSIONS: RangeInclusive<u32> = 15..=40;
/// The text of a larger header is not read, so its lines cannot be shown.
const MAX_INCLUDED_BYTES: u64 = 64 << 20;

/// How to run the compiler.
#[derive(Clone, Default)]
pub struct Compiler {
    /// The source file. If there is none, the compiler gets the text on standard input.
    pub file: Option<Box<Path>>,
    /// The text as it was saved, which need not be UTF-8.
    pub bytes: Option<Rc<[u8]>>,
    pub arguments: Vec<OsString>,
    /// The headers or modules that the compiler has read so far.
    pub dependencies: Rc<RefCell<Vec<PathBuf>>>,
    /// Whether the compiler's messages go into our diagnostic instead of to standard error.
    pub quiet: bool,
    /// Whether `--portable` was given.
    pub is_portable: bool,
    pub cpu: Cpu,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Portable,
    /// The machine's own target and headers, or those that the user's arguments choose.
    Host,
}

fn failure(message: String) -> Diagnostic {
    Diagnostic::new(Span::NONE, printable(&message))
}

impl Compiler {
    pub fn run(&self, source: &Source, language: Language) -> Result<Translation, Diagnostic> {
        let tries_portable = (self.is_portable || !IS_X86_64_LINUX) && !self.names_target();
        if tries_portable && let Ok(translation) = self.run_for(Target::Portable, source, language)
        {
            return Ok(translation);
        }
        let translation = self.run_for(Target::Host, source, language)?;
        if self.is_portable && tries_portable && !self.quiet {
            output::warn(&format!(
                "{} needs more than --portable has, so it is compiled for this machine",
                source.name()
            ));
        }
        Ok(translation)
    }

    /// Whether the user's arguments choose the target.
    fn names_target(&self) -> bool {
        let mut arguments = self.arguments.iter().map(|it| it.to_string_lossy());
        arguments.any(|it| it.starts_with("--target") || it == "-target")
    }

    fn run_for(
        &self,
        target: Target,
        source: &Source,
        language: Language,
    ) -> Result<Translation, Diagnostic> {
        let no_folder = |error: io::Error| {
            failure(format!("cannot make a folder to compile in: {}", error.kind()))
        };
        let scratch = tempfile::tempdir().map_err(no_folder)?;
        let rules = scratch.path().join("dependencies");
        let mut command;
        if language == Language::Rust {
            command = self.rustc(source, scratch.path());
            command.arg(format!("--emit=dep-info={}", rules.display()));
            if target == Target::Portable {
                command.arg("--target=x86_64-unknown-linux-gnu");
            }
        } else {
            command = clang(language)?;
            command.args(["-MD", "-MP", "-MF"]).arg(&rules);
            // Our CPUs mean nothing to a compiler for ARM.
            let is_x86 =
                target == Target::Portable || cfg!(target_arch = "x86_64") || self.names_target();
            command.args(self.cpu.clang_flag().filter(|_| is_x86));
            if target == Target::Portable {
                HEADERS.extract(scratch.path()).map_err(no_folder)?;
                command.args(PORTABLE_CLANG_FLAGS.split(' ')).arg("-isystem").arg(scratch.path());
            }
        }
        let name =
            Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        let program = command.get_program().display().to_string();
        let cannot_run = |error| failure(format!("cannot run {program}: {error}"));
        // A leading `./` stops a name from being taken for a flag or, if it starts with `@`, for a file of flags.
        let mut file = self.file.as_deref().map(|file| {
            if file.to_string_lossy().starts_with(['-', '@']) {
                Path::new(".").join(file)
            } else {
                file.into()
            }
        });
        // clang passes the bare file name to its own subprocess, which still misreads a leading `@`.
        let is_misread = |file: &mut PathBuf| {
            language != Language::Rust
                && file.file_name().is_some_and(|it| it.to_string_lossy().starts_with('@'))
        };
        if let Some(file) = file.take_if(is_misread) {
            command.arg("-iquote").arg(file.parent().unwrap_or(Path::new(".")));
        }
        let mut child = command
            .args(&self.arguments)
            .arg(file.as_deref().unwrap_or(Path::new("-")))
            .stdin(if file.is_some() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        if let Some(mut stdin) = child.stdin.take() {
            // If the compiler stops reading, its exit status reports the failure.
            _ = stdin.write_all(self.bytes.as_deref().unwrap_or(source.text().as_bytes()));
        }
        let result = child.wait_with_output().map_err(cannot_run)?;

        let messages = output::printable_lines(&result.stderr);
        // If the portable attempt fails, the next one reports any mistake in the program.
        let is_final = result.status.success() || target == Target::Host;
        if is_final && !self.quiet && !messages.is_empty() {
            output::complain(&messages);
        }
        if !result.status.success() {
            let failure = failure(format!("{name} could not compile {}", source.name()));
            return Err(if self.quiet { failure.help(messages) } else { failure });
        }
        let rules = std::fs::read(rules).unwrap_or_default();
        let rules = String::from_utf8_lossy(&rules);
        let files = files_in_rules(&rules).filter(|file| !file.starts_with(scratch.path()));
        self.dependencies.borrow_mut().extend(files);
        Ok(Translation {
            ir: String::from_utf8_lossy(&result.stdout).into_owned(),
            is_rust: language == Language::Rust,
            read: read_included,
        })
    }

    /// The files that the program is made of, as far as is known after a run.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let own = self.file.iter().map(|file| file.to_path_buf());
        own.chain(self.dependencies.borrow().iter().cloned()).collect()
    }

    fn rustc(&self, source: &Source, scratch: &Path) -> Command {
        let mut command = Command::new(chosen("RUSTC").unwrap_or("rustc".into()));
        command.args(RUSTC_FLAGS.split(' ')).arg("--out-dir").arg(scratch);
        let stem = Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy();
        let crate_name =
            stem.trim_matches(['<', '>']).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let kind = if source.text().contains("fn main(") { "bin" } else { "lib" };
        for (flag, value) in
            [("--edition", "2021"), ("--crate-name", &crate_name), ("--crate-type", kind)]
        {
            let in_source = format!("#![{}", flag[2..].replace('-', "_"));
            let is_given = self.arguments.iter().any(|it| it.to_string_lossy().starts_with(flag));
            if !is_given && !source.text().contains(&in_source) {
                command.args([flag, value]);
            }
        }
        command
    }
}

/// Both compilers write rules for `make`, with an empty rule for each file that they have read.
fn files_in_rules(rules: &str) -> impl Iterator<Item = PathBuf> {
    let targets = rules.lines().filter_map(|line| line.strip_suffix(':'));
    targets.map(|it| it.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$").into())
}

fn chosen(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|name| !name.is_empty())
}

fn clang(language: Language) -> Result<Command, Diagnostic> {
    let (name, word) = if language == Language::Cpp { ("C++", "c++") } else { ("C", "c") };
    let install = match env::consts::OS {
        "macos" => "install it with `xcode-select --install`",
        "windows" => "install it with `winget install LLVM.LLVM`",
        _ => "install it",
    };
    let clang = chosen("CLANG").or_else(newest).ok_or_else(|| {
        failure(format!("{name} needs clang 15 or later, and none is on the PATH"))
            .help(format!("{install}, or set CLANG to where it is"))
    })?;
    let mut command = Command::new(clang);
    command.args(CLANG_FLAGS.split(' ')).arg(word);
    if language == Language::Cpp {
        // A `-std` of the user's comes later, and overrides this one.
        command.arg(CPP_STANDARD);
    }
    Ok(command)
}

/// A `#line` directive can name any path, so only a regular file is read.
fn read_included(path: &str) -> Option<String> {
    Path::new(path).metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_INCLUDED_BYTES)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// The path of the newest `clang` or `clang-N` on the PATH.
fn newest() -> Option<OsString> {
    let mut found: Vec<(u32, PathBuf)> = Vec::new();
    // LLVM's installer for Windows does not add its folder to the PATH, unless it is asked to.
    let installed = env::var_os("ProgramFiles").map(|it| Path::new(&it).join("LLVM/bin/clang"));
    let installed = installed.and_then(|path| which::which(path).ok());
    for path in which::which_all("clang").into_iter().flatten().chain(installed) {
        found.extend(version_of(&path).map(|version| (version, path)));
    }
    for version in CLANG_VERSIONS {
        found.extend(which::which(format!("clang-{version}")).ok().map(|path| (version, path)));
    }
    found.into_iter().min_by_key(|&(version, _)| Reverse(version)).map(|(_, path)| path.into())
}

fn version_of(clang: &Path) -> Option<u32> {
    let printed = Command::new(clang).arg("-dumpversion").output().ok()?.stdout;
    String::from_utf8_lossy(&printed).split('.').next()?.parse().ok()
}

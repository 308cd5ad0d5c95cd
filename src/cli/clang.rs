//! Finds clang and runs it.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::source::{Diagnostic, Source, Span};

/// `-O0` would mark every function as not to be optimized. `-O1` with the passes switched off gives
/// the same plain code without that mark.
const FLAGS: &str = "-S -emit-llvm -O1 -Xclang -disable-llvm-passes -gline-tables-only -fno-discard-value-names -o - -x c";

/// How to run clang.
#[derive(Clone, Default)]
pub struct Clang {
    /// Where the source is. Without a file, clang is given the text.
    pub file: Option<Box<Path>>,
    pub arguments: Vec<OsString>,
    /// Its messages go into our diagnostic instead of to standard error.
    pub quiet: bool,
}

impl Clang {
    /// Returns the IR.
    pub fn run(&self, source: &Source) -> Result<String, Diagnostic> {
        let fail = |message: String| Diagnostic::new(Span::NONE, message);
        let clang = env::var_os("CLANG")
            .filter(|name| !name.is_empty())
            .or_else(newest)
            .ok_or_else(|| {
                fail("C needs clang 15 or later, and none is on the PATH".into())
                    .help("install it, or set CLANG to where it is")
            })?;
        let cannot_run = |error| fail(format!("cannot run {}: {error}", clang.display()));
        // The dot keeps a name that starts with a dash from being taken for a flag.
        let file = self.file.as_deref().map(|file| {
            if file.to_string_lossy().starts_with('-') {
                Path::new(".").join(file)
            } else {
                file.into()
            }
        });
        let mut child = Command::new(&clang)
            .args(FLAGS.split(' '))
            .args(&self.arguments)
            .arg(file.as_deref().unwrap_or(Path::new("-")))
            .stdin(if file.is_some() { Stdio::null() } else { Stdio::piped() })
            .stdout(Stdio::piped())
            .stderr(if self.quiet { Stdio::piped() } else { Stdio::inherit() })
            .spawn()
            .map_err(cannot_run)?;
        if let Some(mut stdin) = child.stdin.take() {
            // If clang stops reading, its exit status tells the rest.
            _ = stdin.write_all(source.text().as_bytes());
        }
        let output = child.wait_with_output().map_err(cannot_run)?;
        if !output.status.success() {
            let failure = fail(format!("{} could not compile {}", clang.display(), source.name()));
            return Err(if self.quiet {
                failure.help(String::from_utf8_lossy(&output.stderr))
            } else {
                failure
            });
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// Of `clang` and `clang-N` on the PATH, the one with the highest version.
fn newest() -> Option<OsString> {
    let path = env::var_os("PATH")?;
    let files =
        env::split_paths(&path).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let versions = files.filter_map(|file| {
        let version: u32 = match file
            .file_name()
            .to_str()?
            .trim_end_matches(env::consts::EXE_SUFFIX)
            .strip_prefix("clang")?
        {
            "" => String::from_utf8_lossy(
                &Command::new(file.path()).arg("-dumpversion").output().ok()?.stdout,
            )
            .split('.')
            .next()?
            .parse()
            .ok()?,
            suffix => suffix.strip_prefix('-')?.parse().ok()?,
        };
        Some((version, file.file_name()))
    });
    versions.max().map(|(_, name)| name)
}

//! `phistep build`

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::input::Input;
use super::{Failure, Outcome, output};
use crate::pipeline::Stage;

/// Compile a program to an x86-64 Linux executable, with cc to assemble and link it
#[derive(clap::Args)]
pub struct Build {
    /// The executable to write
    #[arg(short, long, value_name = "EXE")]
    output: PathBuf,
    #[command(flatten)]
    input: Input,
}

/// What to do when there can be no executable.
const INSTEAD: &str =
    "`phistep run` needs nothing else, and `phistep emit asm` prints the assembly";

impl Build {
    pub(super) fn run(self) -> Outcome {
        if !cfg!(all(target_arch = "x86_64", target_os = "linux")) {
            return Err(Failure::because(format!("`build` works on x86-64 Linux only; {INSTEAD}")));
        }
        let program = self.input.read()?;
        let compilation = program.compile(Stage::Asm)?;
        program.main_of(&compilation.context.module)?;
        output::replace_file(&self.output, &self.input.file, |draft| {
            self.link(&compilation.back_end.assembly, draft)
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn link(&self, assembly: &str, executable: &Path) -> Outcome<()> {
        let scratch = tempfile::tempdir()?;
        let file = scratch.path().join("program.s");
        std::fs::write(&file, assembly)?;
        match Command::new("cc")
            .arg(file)
            .arg("-o")
            .arg(executable)
            .args(self.input.options.linker_arguments())
            .arg("-lm")
            .status()
        {
            Ok(status) if status.success() => Ok(()),
            Ok(_) => Err(Failure::because("cc could not link the program")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Failure::because(
                format!("`build` needs a C compiler named cc, and none is on the PATH; {INSTEAD}"),
            )),
            Err(error) => Err(Failure::because(format!("cannot run cc: {error}"))),
        }
    }
}

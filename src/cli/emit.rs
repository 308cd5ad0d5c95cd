//! `phistep emit`

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use phistep_driver::{Compilation, Language, Stage};
use phistep_frontend::{bril, rung};
use phistep_ir::{printer, runtime};
use phistep_steps::Cursor;
use phistep_steps::pane::{Room, Scene};
use phistep_steps::settings::Allocator;
use phistep_x86::allocate;

use super::input::{Input, Program, index_of_step};
use super::{Failure, Outcome, output};

#[derive(clap::Args)]
pub struct Emit {
    stage: Stage,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Add Rung's or Bril's runtime to the IR, so that lli can run it
    #[arg(long)]
    with_runtime: bool,
    /// Draw the control-flow graphs for Graphviz instead; for asm, the interference graphs
    #[arg(long, conflicts_with = "with_runtime")]
    dot: bool,
    /// Draw them as they are at this step, whatever its stage, with the solver's lattice values
    #[arg(long, value_name = "N", requires = "dot")]
    at: Option<usize>,
    #[command(flatten)]
    input: Input,
}

impl Emit {
    pub(super) fn run(self) -> Outcome {
        let program = self.input.read()?;
        let compiler = program.compiler.clone();
        let text = match self.at {
            _ if self.dot && self.stage == Stage::Asm => interference_graph(program, self.at)?,
            Some(step) if self.stage != Stage::Ast => {
                let recording = program.record()?;
                dot_at(Cursor::new(&recording).at(index_of_step(&recording, step)?))
            }
            _ => self.text(&program)?,
        };
        output::write(self.output.as_deref(), &compiler.files_read(), &text)?;
        Ok(ExitCode::SUCCESS)
    }

    fn text(&self, program: &Program) -> Outcome<String> {
        match self.stage {
            Stage::Ast if self.dot => Err(Failure::Usage("--dot cannot draw a syntax tree".into())),
            stage if self.dot => Ok(printer::dot(&program.compile(stage)?.context.module, None)),
            Stage::Ast => stage_text(program, Stage::Ast),
            stage => {
                // The process is about to exit, which frees a large module far faster than dropping it would.
                let mut compilation = ManuallyDrop::new(program.compile(stage)?);
                let text = text_of(&mut compilation, stage);
                Ok(if self.with_runtime && stage != Stage::Asm {
                    runtime::link(&compilation.context.module, text)
                } else {
                    text
                })
            }
        }
    }
}

pub(super) fn stage_text(program: &Program, stage: Stage) -> Outcome<String> {
    match (stage, program.language) {
        (Stage::Ast, Language::Rung) => {
            rung::syntax_tree(&program.source).map_err(|it| program.report([it]))
        }
        (Stage::Ast, Language::Bril) => {
            bril::as_json(&program.source).map_err(|it| program.report([it]))
        }
        (Stage::Ast, _) => {
            Err(Failure::Usage("only a Rung program has the stage ast, or one in Bril".into()))
        }
        _ => Ok(text_of(&mut program.compile(stage)?, stage)),
    }
}

fn text_of(compilation: &mut Compilation<'_>, stage: Stage) -> String {
    if stage == Stage::Asm { compilation.assembly().into() } else { compilation.print() }
}

/// The graphs for Graphviz, as they are at a step, with the solver's lattice values if it has any.
fn dot_at(cursor: &Cursor) -> String {
    phistep_ir::printer::dot(&cursor.state().settled(), Some(&Scene::new(cursor, Room::SMALL)))
}

/// The interference graph at a step, or else that of each function once it is coloured.
fn interference_graph(program: Program, at: Option<usize>) -> Outcome<String> {
    if program.settings.allocator != Allocator::Colouring {
        return Err(Failure::Usage(
            "for asm, --dot draws the interference graph, which needs --allocator colouring".into(),
        ));
    }
    let recording = program.record()?;
    let mut cursor = Cursor::new(&recording);
    let mut dot_at = |index| allocate::drawing::dot(&cursor.at(index).words());
    if let Some(step) = at {
        let missing = Failure::Usage(format!(
            "step {step} has no interference graph; it must be a step of the pass registers"
        ));
        return dot_at(index_of_step(&recording, step)?).ok_or(missing);
    }
    let is_written = |&index: &usize| {
        matches!(recording.events()[index].downcast(), Some(allocate::Event::Written { .. }))
    };
    Ok((1..recording.events().len())
        .filter(is_written)
        .filter_map(|index| dot_at(index - 1))
        .collect())
}

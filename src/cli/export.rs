//! `phistep export`

use std::path::PathBuf;
use std::process::ExitCode;

use phistep_app::{Action, App, Session};
use phistep_steps::Scope;
use phistep_steps::pane::Room;

use super::input::{Input, Selection};
use super::{Failure, Outcome, input, meter, output};
use crate::page;
use crate::terminal::picture::Background;
use crate::terminal::{Look, picture};

/// A browser has to unpack all the steps before it shows one.
const MAX_PAGE_STEPS: usize = 50_000;

#[derive(clap::Args)]
pub struct Export {
    /// The page (.html) or the picture (.svg) to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The step to show, or to open the page at [default: the first]
    #[arg(long, value_name = "N")]
    at: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    /// Keys to press there first, such as v for the graph or w for why
    #[arg(long, default_value = "", allow_hyphen_values = true, hide_default_value = true)]
    keys: String,
    /// The width of a picture [default: 80]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(40..=250))]
    columns: Option<u16>,
    /// The height of a picture [default: 24]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(12..=100))]
    rows: Option<u16>,
    /// [default: dark for a picture, and the reader's own theme for a page]
    #[arg(long, value_enum)]
    background: Option<Background>,
    #[command(flatten)]
    input: Input,
}

impl Export {
    pub(super) fn run(mut self) -> Outcome {
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if !["html", "htm", "svg"].iter().any(|known| extension == *known) {
            return Err(Failure::Usage("the output's name must end in .html or .svg".into()));
        }
        self.input.options.means_release_build = self.selection.llvm;
        let program = self.input.read()?;
        let compiler = program.compiler.clone();
        let scope = self.selection.scope_to_show(program.language);
        let recording = self.selection.record(&program, self.selection.pass)?;
        let mut session = Session::new(&recording, 0);
        let events = if self.selection.running.run {
            self.selection.running.open(&mut session, &program, self.at, scope.as_ref())?
        } else {
            let events = self.selection.events(&recording, scope.as_ref())?;
            let first = *events.first().ok_or(Failure::because("no step is about that"))?;
            session
                .stepper
                .seek(self.at.map_or(Ok(first), |step| input::index_of_step(&recording, step))?);
            events
        };
        if scope == Some(Scope::Own) {
            session.stepper.keep_to(scope);
        }
        let run = session.run_bookmark().map(|it| (it.stage, it.input));
        let scope = session.stepper.scope().cloned();
        let (columns, rows) =
            if extension == "svg" { (self.columns, self.rows) } else { (None, None) };
        let size = (columns.unwrap_or(80), rows.unwrap_or(24));
        let still = picture::capture(&mut session, &self.keys, size, Look::default());
        let text = if extension == "svg" {
            picture::svg(&still, self.background.unwrap_or(Background::Dark))
        } else {
            if session.stepper.scope() != scope.as_ref() {
                output::warn("the key F does not narrow a page; --function does");
            }
            if session.run_bookmark().map(|it| (it.stage, it.input)) != run {
                return Err(Failure::Usage("a page has the steps that --run, --stage and --input choose, so --keys cannot change those".into()));
            }
            self.page(&mut session, &events)?
        };
        output::write(Some(&self.output), &compiler.files_read(), &text)?;
        Ok(ExitCode::SUCCESS)
    }

    fn page(&self, session: &mut Session, events: &[usize]) -> Outcome<String> {
        let (steps, start) = (events.len(), session.index());
        if steps > MAX_PAGE_STEPS {
            let flag = if self.selection.running.run { "--input" } else { "--pass" };
            return Err(Failure::because(format!(
                "{steps} steps are more than the {MAX_PAGE_STEPS} that a page can hold; \
                 narrow them with {flag} or --function"
            )));
        }
        if let Some(notice) = session.stepper.take_notice() {
            output::warn(&format!(
                "the page does not show the reply to the last of --keys: {notice}"
            ));
        }
        for what in session.close_live_parts() {
            output::warn(&format!("--keys leads to {what}, which only a picture (.svg) can show"));
        }
        if self.columns.or(self.rows).is_some() {
            output::warn("a page fits itself to the window, so --columns and --rows do nothing");
        }
        if events.binary_search(&start).is_err() {
            let nearest = events[events.partition_point(|&it| it < start).min(steps - 1)];
            let (wanted, opened) = (start + 1, nearest + 1);
            output::warn(&format!(
                "step {wanted} is not among the page's, so it opens at step {opened}"
            ));
            session.act(Action::GoTo(nearest + 1), Room::SMALL);
        }
        let contents = page::Contents::new(session, events, &|doing| meter::show(doing));
        if let Some(count) = contents.explains_only() {
            output::warn(&format!(
                "only the {count} most important remarks get an explanation; a page for one --function has room for more"
            ));
        }
        let page = page::page(&contents, self.background)?;
        // The process now ends, which is quicker than freeing each row and each event.
        std::mem::forget((contents, session.stepper.cursor.recording().clone()));
        Ok(page)
    }
}

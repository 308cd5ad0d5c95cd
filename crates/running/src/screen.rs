//! What is shown for the current step, as far as that is the same in IR and in assembly.

use phistep_interp::stepping::Site;
use phistep_ir::printer::Detail;
use phistep_ir::runtime::Routine;
use phistep_ir::source::{cut, printable};
use phistep_ir::{Func, Span, Spot};
use phistep_steps::pane::{Looking, Mark, Pane, Role, Room, Row};
use phistep_steps::words::capitalized;

use crate::listing::Listing;
use crate::{Breakpoint, Ending, Execution, assembly, ir};

/// A sentence quotes at most this many columns of the input or the output.
const MAX_QUOTED: usize = 24;
/// The pane has only the end of a long output.
const MAX_SHOWN_BYTES: usize = 4096;

/// What the user is doing at a step.
#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    pub room: Room,
    pub looking: Option<Looking>,
    pub breakpoints: &'a [Breakpoint],
}

/// The sort of step, as JSON names it.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Entered,
    Executed,
    Phis,
    Resumed,
    Ended,
}

impl Execution {
    pub fn kind(&self) -> Kind {
        match self.site() {
            _ if self.ends_at(self.index()) => Kind::Ended,
            Site::Entered(_) => Kind::Entered,
            Site::Executed(_) | Site::Instruction(_) => Kind::Executed,
            Site::Phis(_) => Kind::Phis,
            Site::Resumed(_) => Kind::Resumed,
            Site::Exited => Kind::Ended,
        }
    }

    pub fn function(&self) -> Func {
        self.places.function(&self.runnable, self.site())
    }

    /// The piece of the source that a step comes from.
    pub fn origin(&self, site: Site) -> Option<Span> {
        self.places.span(&self.runnable, site)
    }

    /// What the step did, in a sentence or two.
    pub fn sentence(&self) -> String {
        let sentence = match self.process.simulated() {
            _ if self.ends_at(self.index()) => return self.tell_ending(),
            Some(simulated) => assembly::tell(self, simulated),
            None => ir::tell(self),
        };
        if self.index() + 1 < self.step_count() {
            return sentence;
        }
        format!("{sentence} The steps end here, at their limit. `phistep run` can run the rest.")
    }

    fn tell_ending(&self) -> String {
        let outcome = match &self.ending {
            Ending::Finished(outcome) => outcome,
            Ending::Failed(mistake) => {
                return format!(
                    "The run cannot go on. {}.",
                    capitalized(&printable(&mistake.message))
                );
            }
            Ending::CutShort => return String::new(),
        };
        let errors = String::from_utf8_lossy(self.printed_by_step()[1]);
        let how = match errors.strip_prefix("trap: ") {
            Some(reason) => {
                format!("The runtime stops the program: {}.", printable(reason.trim_end()))
            }
            None if self.site() == Site::Exited => {
                "`main` has returned, so the program ends.".into()
            }
            None => "This call ends the program.".into(),
        };
        format!("{how} Its exit status is {}.", outcome.status)
    }

    /// What a call of the runtime or the library read and printed, as sentences. Each has a space in front.
    pub(crate) fn tell_streams(&self, routine: Option<Routine>) -> String {
        let (before, after) = (self.streams_before, self.streams_after);
        let read = &self.runnable.program.input.as_bytes()[before.input..after.input];
        let [output, errors] = self.printed_by_step();
        let mut text = String::new();
        if !read.trim_ascii().is_empty() {
            text += &format!(" It reads {}.", quote(read.trim_ascii()));
        } else if routine == Some(Routine::Read) {
            text += " No input is left to read.";
        }
        match output {
            [] => {}
            b"\n" => text += " It ends the line of output.",
            printed => text += &format!(" It prints {}.", quote(printed)),
        }
        if !errors.is_empty() {
            text += &format!(" It writes {} to standard error.", quote(errors));
        }
        text
    }

    /// The first step's sentence, before anything that is particular to the stage.
    pub(crate) fn tell_start(&self) -> String {
        match self.runnable.input.trim() {
            "" => "The program starts in `main`, with no input.".into(),
            input => {
                format!("The program starts in `main`, with the input {}.", quote(input.as_bytes()))
            }
        }
    }

    /// The function that is running, with its current instruction.
    pub fn code(&self, outlook: Outlook<'_>) -> Pane {
        let func = self.function();
        let listing = Listing::of(&self.runnable, &self.places, func);
        let current = listing.find(self.site());
        let anchor = current.unwrap_or(listing.len() - 1);
        let window = outlook
            .room
            .window(Looking::row_in(outlook.looking, 0).or(Some(anchor)), listing.len());
        let mut rows = Vec::new();
        for position in window.clone() {
            let stops_here = listing
                .own_site(position)
                .is_some_and(|it| outlook.breakpoints.contains(&Breakpoint::At(it)));
            let row = listing.row(position).marked(stops_here.then_some(Mark::Breakpoint));
            rows.push(row.current(current == Some(position)));
        }
        let title = self.runnable.printer(Detail::Brief).value(func).to_string();
        let mut pane =
            Pane::new(title, rows).part(window, listing.len()).with_marks().anchored(Some(anchor));
        match self.process.simulated() {
            Some(simulated) => assembly::mark_next(self, simulated, &mut pane),
            None => ir::add_values(self, &mut pane),
        }
        pane
    }

    /// The step that runs a row of [`Execution::code`].
    pub fn site_of_row(&self, position: usize) -> Option<Site> {
        Listing::of(&self.runnable, &self.places, self.function()).site(position)
    }

    /// The step that runs a part of the current function's IR.
    pub fn site_of(&self, spot: Spot) -> Option<Site> {
        let listing = Listing::of(&self.runnable, &self.places, self.function());
        let Listing::Ir { spots, .. } = &listing else { return None };
        listing.site(spots.iter().position(|&other| other == spot)?)
    }

    /// The control-flow graph, with the path that this call has taken. Assembly has none.
    pub fn graph(&self) -> Option<Pane> {
        self.process.simulated().is_none().then(|| ir::graph(self))
    }

    /// The panes that go beside the code. Those that would be empty are left out.
    pub fn side_panes(&self, room: Room) -> Vec<Pane> {
        let mut panes = match self.process.simulated() {
            Some(simulated) => assembly::panes(self, simulated, room),
            None => ir::panes(self),
        };
        panes.push(self.streams_pane());
        panes.retain(|pane| !pane.rows.is_empty());
        panes
    }

    fn streams_pane(&self) -> Pane {
        let (before, after) = (self.streams_before, self.streams_after);
        let mut rows = Vec::new();
        let unread = self.runnable.program.input.as_bytes()[after.input..].trim_ascii();
        if !unread.is_empty() && self.runnable.program.arguments.is_empty() {
            let words =
                String::from_utf8_lossy(&unread[..unread.len().min(200)]).replace('\n', " ");
            rows.push(Row::new(words).with_role(Role::Aside).noted("not read yet", Role::Aside));
        }
        let [output, errors] = self.printed();
        for (bytes, role, is_new) in [
            (output, Role::Plain, after.output > before.output),
            (errors, Role::Bad, after.errors > before.errors),
        ] {
            let end =
                String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(MAX_SHOWN_BYTES)..]);
            rows.extend(end.lines().map(|line| Row::new(line).with_role(role)));
            if let Some(last) = rows.last_mut().filter(|_| is_new) {
                last.mark = Some(Mark::Added);
            }
        }
        let anchor = rows.len().checked_sub(1);
        Pane::new("Input and output", rows).with_marks().anchored(anchor)
    }
}

fn quote(bytes: &[u8]) -> String {
    let start =
        String::from_utf8_lossy(&bytes[..bytes.len().min(8 * MAX_QUOTED)]).replace('\n', "\\n");
    format!("\"{}\"", cut(&printable(&start), MAX_QUOTED))
}

//! The only file that talks to the real terminal.
//!
//! The terminal is restored however the program exits. A second thread, the *watcher*, ensures that even while the
//! screen's thread is busy. The watcher handles signals, notices when the terminal has been closed, and shows a
//! message during long work, which Ctrl-C can then end.

use std::collections::VecDeque;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use crossterm::event::{
    self, DisableMouseCapture, EnableMouseCapture, Event, KeyCode, KeyEvent, KeyEventKind,
    KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use phistep_app::{Action, App, Key};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Position;

use super::editor::edit;
use super::{Input, Look, Terminal};

/// How soon a saved file, or a signal, is noticed.
const POLL: Duration = Duration::from_millis(50);
/// Work that takes less time than this shows no message.
const SILENCE: Duration = Duration::from_millis(500);
/// The exit status that a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Shell,
    Screen,
    Editor,
    /// The job is suspended, and the shell has the terminal until it is resumed.
    #[cfg(unix)]
    Stopped,
}

/// The state that the two threads share. The thread that holds its lock may use the terminal.
struct Shared {
    holder: Holder,
    busy_since: Option<Instant>,
    /// The input that the watcher has read while the screen's thread was busy.
    early_events: VecDeque<Event>,
    /// Whether the terminal no longer shows what was last drawn.
    needs_full_redraw: bool,
}

static SHARED: Mutex<Shared> = Mutex::new(Shared {
    holder: Holder::Shell,
    busy_since: None,
    early_events: VecDeque::new(),
    needs_full_redraw: false,
});

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn take_over(&mut self) -> io::Result<()> {
        (self.holder, self.needs_full_redraw) = (Holder::Screen, true);
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture)
    }

    fn hand_to(&mut self, holder: Holder) {
        if std::mem::replace(&mut self.holder, holder) == Holder::Screen {
            restore_terminal();
        }
    }
}

fn restore_terminal() {
    // On Windows, releasing the mouse restores the console's mode from when it was captured, which is raw mode.
    _ = execute!(io::stdout(), DisableMouseCapture);
    _ = terminal::disable_raw_mode();
    _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
}

/// Shows an app until it is done.
pub fn run(app: &mut dyn App, look: Look) -> io::Result<()> {
    start_watching();
    let taken = shared().take_over();
    let result = taken.and_then(|()| show(app, look));
    shared().hand_to(Holder::Shell);
    result
}

fn show(app: &mut dyn App, look: Look) -> io::Result<()> {
    let new_terminal = || ratatui::Terminal::new(CrosstermBackend::new(io::stdout()));
    let (mut terminal, mut renderer) = (new_terminal()?, Terminal::new(look));
    let (mut stale, mut last_tick) = (true, Instant::now());
    while !app.is_done() {
        if let Some(file) = app.take_file_to_edit() {
            shared().hand_to(Holder::Editor);
            if let Some(problem) = edit(&file) {
                app.act(Action::Notify(problem), renderer.room());
            }
            // If Ctrl-C ended the editor, the watcher must see that signal before we take the terminal back.
            thread::sleep(2 * POLL);
            shared().take_over()?;
        }
        stale |= busy_with(|| app.refresh());
        // A held key can repeat faster than we draw, so waiting keys are handled before drawing.
        let is_waiting = !shared().early_events.is_empty() || event::poll(Duration::ZERO)?;
        let mut shared_state = shared();
        if (stale || shared_state.needs_full_redraw)
            && !is_waiting
            && shared_state.holder == Holder::Screen
        {
            if std::mem::take(&mut shared_state.needs_full_redraw) {
                terminal = new_terminal()?;
                execute!(io::stdout(), terminal::Clear(terminal::ClearType::All))?;
            }
            terminal.draw(|frame| renderer.draw(app, frame.buffer_mut()))?;
            stale = false;
        }
        let early = shared_state.early_events.pop_front();
        drop(shared_state);

        let until_tick = app.delay().map(|delay| delay.saturating_sub(last_tick.elapsed()));
        if early.is_some() || event::poll(until_tick.map_or(POLL, |time| time.min(POLL)))? {
            let input = match early.map_or_else(event::read, Ok)? {
                Event::Key(event) if is_control(event, 'z') => {
                    signals::suspend(&mut shared());
                    continue;
                }
                Event::Key(event) => translate(event).map(Input::Key),
                Event::Mouse(event) if event.kind == MouseEventKind::Moved => continue,
                Event::Mouse(event) => translate_mouse(event),
                _ => None,
            };
            busy_with(|| input.map(|input| renderer.send(input, app)));
            (stale, last_tick) = (true, Instant::now());
        } else if until_tick.is_some_and(|time| time <= POLL) {
            app.act(Action::Tick, renderer.room());
            (stale, last_tick) = (true, Instant::now());
        }
    }
    Ok(())
}

fn busy_with<T>(work: impl FnOnce() -> T) -> T {
    shared().busy_since = Some(Instant::now());
    let result = work();
    shared().busy_since = None;
    result
}

fn start_watching() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        // Restore the terminal first, or a panic's message would be lost with the alternate screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report(panic);
        }));
        let mut signals = signals::listen();
        thread::spawn(move || {
            loop {
                thread::sleep(POLL);
                let mut shared = shared();
                signals::handle(&mut signals, &mut shared);
                if shared.holder == Holder::Screen {
                    _ = watch(&mut shared);
                }
            }
        });
    });
}

fn watch(shared: &mut Shared) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        std::process::exit(1);
    }
    let Some(time) = shared.busy_since.map(|since| since.elapsed()).filter(|&time| time >= SILENCE)
    else {
        return Ok(());
    };
    while event::poll(Duration::ZERO)? {
        match event::read()? {
            Event::Key(event) if is_control(event, 'c') => {
                shared.hand_to(Holder::Shell);
                std::process::exit(INTERRUPTED);
            }
            Event::Key(event) if is_control(event, 'z') => {
                signals::suspend(shared);
                return Ok(());
            }
            other => shared.early_events.push_back(other),
        }
    }
    shared.needs_full_redraw = true;
    let last_row = terminal::size()?.1.saturating_sub(1);
    let clear = terminal::Clear(terminal::ClearType::CurrentLine);
    execute!(io::stdout(), cursor::MoveTo(0, last_row), clear)?;
    write!(io::stdout(), " Working ({} s). Ctrl-C quits.", time.as_secs())?;
    io::stdout().flush()
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::*;
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    use super::{Holder, Shared};

    /// The signals that end, stop or resume a process, and that can be caught.
    const CAUGHT: [i32; 13] = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU,
        SIGXFSZ, SIGTSTP, SIGCONT,
    ];

    pub fn listen() -> Option<Signals> {
        Signals::new(CAUGHT).ok()
    }

    /// Restores the terminal, and then takes each signal's default action.
    pub fn handle(signals: &mut Option<Signals>, shared: &mut Shared) {
        for signal in signals.iter_mut().flat_map(Signals::pending) {
            match (signal, shared.holder) {
                // Ctrl-C and Ctrl-\ were meant for the editor, and resuming needs no action unless the screen is
                // showing.
                (SIGINT | SIGQUIT, Holder::Editor) | (SIGCONT, Holder::Shell | Holder::Editor) => {}
                // The shell has had the terminal while we were stopped.
                (SIGCONT, Holder::Screen | Holder::Stopped) => {
                    _ = crossterm::terminal::disable_raw_mode();
                    _ = shared.take_over();
                }
                (_, holder) => {
                    if holder == Holder::Screen {
                        shared.hand_to(Holder::Stopped);
                    }
                    _ = emulate_default_handler(signal);
                }
            }
        }
    }

    /// Does what Ctrl-Z does in a terminal that is not raw: it stops the whole job.
    pub fn suspend(shared: &mut Shared) {
        shared.hand_to(Holder::Stopped);
        _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    }
}

#[cfg(windows)]
mod signals {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use signal_hook::consts::{SIGBREAK, SIGINT};

    use super::{Holder, INTERRUPTED, Shared};

    /// Ctrl-Break is a signal even in raw mode, and Ctrl-C is one while the editor has the console.
    pub fn listen() -> Arc<AtomicBool> {
        let received = Arc::<AtomicBool>::default();
        for signal in [SIGBREAK, SIGINT] {
            _ = signal_hook::flag::register(signal, received.clone());
        }
        received
    }

    pub fn handle(received: &mut Arc<AtomicBool>, shared: &mut Shared) {
        if received.swap(false, Ordering::SeqCst) && shared.holder != Holder::Editor {
            shared.hand_to(Holder::Shell);
            std::process::exit(INTERRUPTED);
        }
    }

    /// Windows cannot suspend a job.
    pub fn suspend(_: &mut Shared) {}
}

fn is_control(event: KeyEvent, letter: char) -> bool {
    event.kind != KeyEventKind::Release
        && event.code == KeyCode::Char(letter)
        && event.modifiers.contains(KeyModifiers::CONTROL)
}

fn translate_mouse(event: MouseEvent) -> Option<Input> {
    let at = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => Some(Input::Click(at)),
        MouseEventKind::ScrollDown => Some(Input::Wheel(at, 3)),
        MouseEventKind::ScrollUp => Some(Input::Wheel(at, -3)),
        _ => None,
    }
}

fn translate(event: KeyEvent) -> Option<Key> {
    Some(match event.code {
        _ if event.kind == KeyEventKind::Release => return None,
        _ if is_control(event, 'c') => Key::Interrupt,
        KeyCode::Char(_) if event.modifiers == KeyModifiers::CONTROL => return None,
        KeyCode::Char(character) => Key::Char(character),
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::Tab => Key::Tab,
        KeyCode::Enter => Key::Enter,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Esc => Key::Escape,
        _ => return None,
    })
}

//! The only file that talks to the real terminal.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, io};

use crossterm::event::{
    self, DisableMouseCapture, EnableMouseCapture, Event, KeyCode, KeyEvent, KeyEventKind,
    KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::DefaultTerminal;
use ratatui::layout::Position;
use signal_hook::consts::TERM_SIGNALS;

use super::{Key, Look, Screen};

/// How soon a signal is noticed.
const POLL: Duration = Duration::from_millis(100);

/// The terminal, which is put back on every way out: when this is dropped, and on a panic by
/// ratatui's hook as well, before the message is printed.
struct Taken(DefaultTerminal);

impl Taken {
    fn over() -> io::Result<Taken> {
        let taken = Taken(ratatui::try_init().inspect_err(|_| ratatui::restore())?);
        crossterm::execute!(io::stdout(), EnableMouseCapture).map(|()| taken)
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        _ = crossterm::execute!(io::stdout(), DisableMouseCapture);
        _ = ratatui::try_restore();
    }
}

/// Shows a screen until it is done.
pub fn run(screen: &mut dyn Screen, look: Look) -> io::Result<()> {
    let signalled = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    let mut taken = Taken::over()?;
    let (mut stale, mut last_tick) = (true, Instant::now());
    while !screen.is_done() && !signalled.load(Ordering::Relaxed) {
        if let Some(file) = screen.file_to_edit() {
            drop(taken);
            edit(&file).into_iter().for_each(|problem| screen.complain(problem));
            // A Ctrl-C in the editor was not meant for us.
            signalled.store(false, Ordering::Relaxed);
            taken = Taken::over()?;
        }
        stale |= screen.refresh();
        // A held key can outrun the drawing, so the keys that are waiting go first.
        if stale && !event::poll(Duration::ZERO)? {
            taken.0.draw(|frame| {
                screen.draw(frame);
                look.apply(frame.buffer_mut());
            })?;
            stale = false;
        }
        let until_tick = screen.delay().map(|delay| delay.saturating_sub(last_tick.elapsed()));
        if event::poll(until_tick.map_or(POLL, |time| time.min(POLL)))? {
            let key = match event::read()? {
                Event::Key(event) => translate(event),
                Event::Mouse(event) if event.kind == MouseEventKind::Moved => continue,
                Event::Mouse(event) => translate_mouse(event),
                _ => None,
            };
            key.into_iter().for_each(|key| screen.press(key));
            (stale, last_tick) = (true, Instant::now());
        } else if until_tick.is_some_and(|time| time <= POLL) {
            screen.tick();
            (stale, last_tick) = (true, Instant::now());
        }
    }
    Ok(())
}

/// Returns what went wrong, if anything did.
fn edit(file: &Path) -> Option<String> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| env::var(name).ok())
        .find(|name| !name.trim().is_empty());
    let editor = named.unwrap_or("vi".into());
    // The editor's name may come with flags, so the shell reads it; the file's name is only data.
    let file = std::path::absolute(file).unwrap_or(file.into());
    let status =
        Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file).status();
    (!status.is_ok_and(|status| status.success()))
        .then(|| format!("The editor `{editor}` failed. Set EDITOR, or save from another window."))
}

fn translate_mouse(event: MouseEvent) -> Option<Key> {
    let at = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => Some(Key::Click(at)),
        MouseEventKind::ScrollDown => Some(Key::Wheel(at, 3)),
        MouseEventKind::ScrollUp => Some(Key::Wheel(at, -3)),
        _ => None,
    }
}

fn translate(event: KeyEvent) -> Option<Key> {
    Some(match event.code {
        _ if event.kind == KeyEventKind::Release => return None,
        KeyCode::Char('c') if event.modifiers.contains(KeyModifiers::CONTROL) => Key::Interrupt,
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

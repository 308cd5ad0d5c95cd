//! The only file that talks to the real terminal.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use signal_hook::consts::TERM_SIGNALS;

use super::{Key, Look, Screen};

/// How soon a signal is noticed.
const POLL: Duration = Duration::from_millis(100);

/// Shows a screen until it is done. The terminal is put back on every way out: by this guard on a
/// return or an error, and by ratatui's hook on a panic, before the message is printed.
pub fn run(screen: &mut dyn Screen, look: Look) -> io::Result<()> {
    struct Restore;
    impl Drop for Restore {
        fn drop(&mut self) {
            _ = ratatui::try_restore();
        }
    }

    let signalled = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    let _restore = Restore;
    let mut terminal = ratatui::try_init()?;
    let (mut stale, mut last_tick) = (true, Instant::now());
    while !screen.is_done() && !signalled.load(Ordering::Relaxed) {
        // A held key can outrun the drawing, so the keys that are waiting go first.
        if stale && !event::poll(Duration::ZERO)? {
            terminal.draw(|frame| {
                screen.draw(frame);
                look.apply(frame.buffer_mut());
            })?;
            stale = false;
        }
        let until_tick = screen.delay().map(|delay| delay.saturating_sub(last_tick.elapsed()));
        if event::poll(until_tick.map_or(POLL, |time| time.min(POLL)))? {
            if let Event::Key(event) = event::read()? {
                translate(event).into_iter().for_each(|key| screen.press(key));
            }
            (stale, last_tick) = (true, Instant::now());
        } else if until_tick.is_some_and(|time| time <= POLL) {
            screen.tick();
            (stale, last_tick) = (true, Instant::now());
        }
    }
    Ok(())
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

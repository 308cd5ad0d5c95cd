//! Runs someone else's pass as a filter. It may crash, hang or print for ever, and that must affect only one file.

use std::io::{self, Read, Seek, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use process_wrap::std::ChildWrapper;
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};

use crate::cli::output::printable_lines;
use crate::cli::shell;

const MAX_MEBIBYTES: usize = 32;
/// How much of the filter's standard error is kept. The end is kept, since that is where a crash is reported.
const MAX_COMPLAINT: usize = 64 << 10;
/// How many final lines of standard error the verdict quotes, if the filter fails.
const COMPLAINT_LINES: usize = 6;
const MAX_QUOTED: usize = 400;
const POLL: Duration = Duration::from_millis(2);

pub struct Ran {
    /// The filter's output, or else a description of what went wrong.
    pub result: Result<String, String>,
    /// The filter's standard error, apart from the lines that `result` quotes.
    pub messages: String,
}

pub fn run(command: &str, input: &str, time_limit: Duration) -> io::Result<Ran> {
    // The input is a file instead of a pipe, so the filter need not read all of it.
    let mut given = tempfile::tempfile()?;
    given.write_all(input.as_bytes())?;
    given.rewind()?;
    let mut process = shell::command(command);
    process.stdin(given).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = shell::as_group(process).spawn().map_err(|error| {
        io::Error::other(format!("cannot start the shell that runs the filter: {error}"))
    })?;

    let limit = MAX_MEBIBYTES << 20;
    let printed = in_background(child.stdout().take(), move |stream, bytes| {
        _ = stream.take(limit as u64 + 1).read_to_end(bytes);
    });
    let complaint = in_background(child.stderr().take(), |stream, bytes| {
        while stream.take(1 << 16).read_to_end(bytes).is_ok_and(|count| count > 0) {
            bytes.drain(..bytes.len().saturating_sub(MAX_COMPLAINT));
        }
    });
    let status = wait_for(&mut *child, time_limit);
    // A process that has left the process group may still hold a pipe open.
    let [printed, complaint] =
        [printed, complaint].map(|it| it.recv_timeout(Duration::from_secs(2)).unwrap_or_default());
    let complaint = printable_lines(&complaint);
    let problem = match status? {
        _ if printed.len() > limit => format!("printed more than {MAX_MEBIBYTES} MiB"),
        None => format!("was stopped after {} s", time_limit.as_secs()),
        Some(status) if !status.success() => format!("failed ({status})"),
        Some(_) if printed.trim_ascii().is_empty() => "printed nothing".into(),
        Some(_) => match String::from_utf8(printed) {
            Ok(text) => return Ok(Ran { result: Ok(text), messages: complaint }),
            Err(_) => "printed something that is not UTF-8 text".into(),
        },
    };
    let lines: Vec<&str> = complaint.lines().collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(COMPLAINT_LINES));
    let last = last.iter().map(|line| &line[..line.floor_char_boundary(MAX_QUOTED)]);
    let problem = format!("the filter {problem}\n{}", Vec::from_iter(last).join("\n"));
    Ok(Ran { result: Err(problem.trim_end().into()), messages: earlier.join("\n") })
}

fn in_background(
    stream: Option<impl Read + Send + 'static>,
    read: impl FnOnce(&mut dyn Read, &mut Vec<u8>) + Send + 'static,
) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut stream) = stream {
            read(&mut stream, &mut bytes);
        }
        sender.send(bytes)
    });
    receiver
}

/// The terminal's Ctrl-C does not reach the filter's process group, so phistep must survive the signal long
/// enough to kill the group.
static SIGNALS: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
    let (is_idle, received) = (Arc::new(AtomicBool::new(true)), Arc::<AtomicUsize>::default());
    for &signal in TERM_SIGNALS {
        _ = flag::register_conditional_default(signal, is_idle.clone());
        _ = flag::register_usize(signal, received.clone(), signal as usize);
    }
    (is_idle, received)
});

/// The stepper has handlers of its own, which restore the terminal. From now on, a signal is left to those.
pub fn leave_signals_to_the_stepper() {
    SIGNALS.0.store(false, Ordering::SeqCst);
}

/// Returns `None` if the filter took too long. Either way, its whole process group is killed.
fn wait_for(child: &mut dyn ChildWrapper, time_limit: Duration) -> io::Result<Option<ExitStatus>> {
    let (is_idle, received) = &*SIGNALS;
    let (start, mut status) = (Instant::now(), None);
    let was_idle = is_idle.swap(false, Ordering::SeqCst);
    while status.is_none() && start.elapsed() < time_limit && received.load(Ordering::SeqCst) == 0 {
        std::thread::sleep(POLL);
        status = child.try_wait()?;
    }
    _ = child.start_kill();
    child.wait()?;
    is_idle.store(was_idle, Ordering::SeqCst);
    if let (true, signal @ 1..) = (was_idle, received.load(Ordering::SeqCst)) {
        low_level::emulate_default_handler(signal as i32)?;
    }
    Ok(status)
}

//! The shell of this machine: `sh`, or `cmd` on Windows.

use std::process::Command;

use process_wrap::std::CommandWrap;

/// Prepares a command line to be run by the shell.
#[cfg(unix)]
pub fn command(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

/// `cmd` has quoting rules of its own. With `/S`, it removes the outer quotes and leaves the rest as it is.
#[cfg(windows)]
pub fn command(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    shell
}

/// Arranges that killing the process also kills the processes that it has started.
pub fn as_group(command: Command) -> CommandWrap {
    let mut group = CommandWrap::from(command);
    #[cfg(unix)]
    group.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    group.wrap(process_wrap::std::JobObject);
    group
}

/// Quotes a file's name, for a command that the user can paste.
pub fn quoted(name: &str) -> String {
    if cfg!(unix) {
        shlex::try_quote(name).unwrap_or_default().into()
    } else if name.chars().all(|it| it.is_alphanumeric() || r"._/\:-+".contains(it)) {
        name.into()
    } else if name.contains(['$', '`']) {
        // PowerShell would expand these between double quotes.
        format!("'{}'", name.replace('\'', "''"))
    } else {
        format!("\"{name}\"")
    }
}

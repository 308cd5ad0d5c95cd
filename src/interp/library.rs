//! The short list of C library functions that the interpreter has. docs/c-and-ir.md repeats it.

use super::{Machine, Step, Stop};

/// What a shell reports for a program that aborted.
pub const ABORTED: u8 = 134;
const END_OF_FILE: u64 = u64::MAX;

/// The standard streams, as the values of `stdin`, `stdout` and `stderr`.
pub const STREAMS: [(&str, &str, u64); 3] =
    [("stdin", "__stdinp", 1), ("stdout", "__stdoutp", 2), ("stderr", "__stderrp", 3)];
const INPUT: u64 = STREAMS[0].2;
const OUTPUT: u64 = STREAMS[1].2;
const ERRORS: u64 = STREAMS[2].2;

impl Machine<'_> {
    /// `None` if there is no such function, with that many arguments.
    pub(super) fn library(&mut self, name: &str, arguments: &[u64]) -> Step<Option<u64>> {
        let memory = &mut self.memory;
        let order = |ordering: std::cmp::Ordering| ordering as i64 as u64;
        Ok(Some(match (name, arguments) {
            ("malloc", &[size]) => memory.allocate_on_heap(size),
            ("calloc", &[count, size]) => memory.allocate_on_heap(count.saturating_mul(size)),
            ("realloc", &[old, size]) => memory.reallocate(old, size)?,
            ("free", &[address]) => memory.free(address).map(|()| 0)?,
            ("memcpy" | "memmove", &[to, from, length]) => {
                memory.copy(to, from, length).map(|()| to)?
            }
            ("memset", &[to, byte, length]) => memory.fill(to, byte as u8, length).map(|()| to)?,
            ("memcmp" | "bcmp", &[left, right, length]) => {
                order(memory.read(left, length)?.cmp(memory.read(right, length)?))
            }
            ("strlen", &[text]) => memory.string(text)?.len() as u64,
            ("strcmp", &[left, right]) => order(memory.string(left)?.cmp(memory.string(right)?)),
            ("strncmp", &[left, right, limit]) => {
                order(memory.string_within(left, limit)?.cmp(memory.string_within(right, limit)?))
            }
            ("strcpy", &[to, from]) => {
                memory.copy(to, from, memory.string(from)?.len() as u64 + 1).map(|()| to)?
            }
            ("strcat", &[to, from]) => {
                let end = to + memory.string(to)?.len() as u64;
                memory.copy(end, from, memory.string(from)?.len() as u64 + 1).map(|()| to)?
            }
            ("strchr", &[text, wanted]) => {
                let position =
                    memory.string(text)?.iter().chain(&[0]).position(|&byte| byte == wanted as u8);
                position.map_or(0, |position| text + position as u64)
            }
            ("atoi" | "atol", &[text]) => leading_integer(memory.string(text)?),
            ("abs", &[number]) => (number as i32).unsigned_abs().into(),
            ("labs" | "llabs", &[number]) => (number as i64).unsigned_abs(),
            ("exit" | "_Exit", &[status]) => return Err(Stop::Exit(status as u8)),
            ("abort", []) => return Err(Stop::Exit(ABORTED)),
            ("__assert_fail", &[test, _, line, _]) | ("__assert_rtn", &[_, _, line, test]) => {
                let message = format!(
                    "assertion `{}` failed at line {line}\n",
                    String::from_utf8_lossy(memory.string(test)?)
                );
                self.write_to(ERRORS, message.as_bytes())?;
                return Err(Stop::Exit(ABORTED));
            }
            _ => return self.input_or_output(name, arguments),
        }))
    }

    fn input_or_output(&mut self, name: &str, arguments: &[u64]) -> Step<Option<u64>> {
        Ok(Some(match (name, arguments) {
            ("putchar", &[byte]) => self.write_to(OUTPUT, &[byte as u8]).map(|_| byte & 0xff)?,
            ("putc" | "fputc", &[byte, stream]) => {
                self.write_to(stream, &[byte as u8]).map(|_| byte & 0xff)?
            }
            ("puts", &[text]) => {
                self.write_to(OUTPUT, &[self.memory.string(text)?, b"\n"].concat())?
            }
            ("fputs", &[text, stream]) => {
                self.write_to(stream, &Vec::from(self.memory.string(text)?))?
            }
            ("fwrite", &[data, size, count, stream]) => self
                .write_to(stream, &Vec::from(self.memory.read(data, size.saturating_mul(count))?))
                .map(|_| count)?,
            ("printf", &[format, ref rest @ ..]) => {
                self.write_to(OUTPUT, &self.format(format, rest)?)?
            }
            ("fprintf", &[stream, format, ref rest @ ..]) => {
                self.write_to(stream, &self.format(format, rest)?)?
            }
            ("sprintf", &[to, format, ref rest @ ..]) => {
                self.format_into(to, u64::MAX, format, rest)?
            }
            ("snprintf", &[to, room, format, ref rest @ ..]) => {
                self.format_into(to, room, format, rest)?
            }
            ("fflush", &[_]) => self.console.output.flush().map(|()| 0)?,
            ("getchar", []) | ("getc" | "fgetc", &[INPUT]) => {
                self.read_byte()?.map_or(END_OF_FILE, u64::from)
            }
            ("scanf" | "__isoc99_scanf" | "__isoc23_scanf", &[format, ref rest @ ..]) => {
                self.scan(format, rest)?
            }
            _ => return Ok(None),
        }))
    }

    fn write_to(&mut self, stream: u64, bytes: &[u8]) -> Step<u64> {
        match stream {
            OUTPUT => self.console.output.write_all(bytes)?,
            ERRORS => self.console.errors.write_all(bytes)?,
            _ => {
                return Err(Stop::Fault("the interpreter writes only to stdout and stderr".into()));
            }
        }
        Ok(bytes.len() as u64)
    }

    fn format_into(&mut self, to: u64, room: u64, format: u64, arguments: &[u64]) -> Step<u64> {
        let mut text = self.format(format, arguments)?;
        let length = text.len() as u64;
        if room > 0 {
            text.truncate(length.min(room - 1) as usize);
            text.push(0);
            self.memory.write(to, text.len() as u64)?.copy_from_slice(&text);
        }
        Ok(length)
    }
}

fn leading_integer(text: &[u8]) -> u64 {
    let text = text.trim_ascii_start();
    let digits = text
        .strip_prefix(b"-")
        .or(text.strip_prefix(b"+"))
        .unwrap_or(text)
        .iter()
        .take_while(|it| it.is_ascii_digit());
    let magnitude = digits
        .fold(0_u64, |number, digit| number.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    if text.starts_with(b"-") { magnitude.wrapping_neg() } else { magnitude }
}

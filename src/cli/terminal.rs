//! Printing other people's text.

use std::error::Error;
use std::fmt::{self, Write as _};
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use crate::control::inspect::InspectError;
use crate::control::record::{Millis, printable};

/// Runs a command that prints. A reader that has had enough, such as `head`, is no failure.
pub(super) fn print_with(
    command: impl Future<Output = Result<ExitCode, InspectError>>,
) -> Result<ExitCode, Box<dyn Error>> {
    match super::block_on(async { Ok(command.await) })? {
        Err(InspectError::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => {
            Ok(ExitCode::SUCCESS)
        }
        result => Ok(result?),
    }
}

/// The time, as records give it.
pub(super) fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis
}

/// A message on the standard error.
pub(super) fn note(message: impl fmt::Display) {
    let lines = Vec::from_iter(message.to_string().lines().map(printable));
    let _ = writeln!(io::stderr(), "yarnmaster: {}", lines.join("\n    "));
}

/// One line of JSON in ASCII, which is safe in a terminal and decodes to the same text.
pub(super) fn json_line(value: &serde_json::Value) -> String {
    let mut line = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => line.push(byte.into()),
            _ => write!(line, "\\u{unit:04x}").expect("a string takes any text"),
        }
    }
    line + "\n"
}

/// Makes a stream of bytes [`printable`], but for its line ends and tabs.
pub(super) struct Escaping<W: Write> {
    output: W,
    /// What may be the first bytes of a character.
    held: Vec<u8>,
}

impl<W: Write> Escaping<W> {
    pub(super) fn new(output: W) -> Self {
        Self { output, held: Vec::new() }
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let pending = [&std::mem::take(&mut self.held), bytes].concat();
        let mut safe = String::with_capacity(pending.len());
        for chunk in pending.utf8_chunks() {
            safe.extend(self.held.escape_ascii().map(char::from));
            for piece in chunk.valid().split_inclusive(['\n', '\t']) {
                let text = piece.trim_end_matches(['\n', '\t']);
                safe += &printable(text);
                safe += &piece[text.len()..];
            }
            self.held = chunk.invalid().to_vec();
        }
        self.output.write_all(safe.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl<W: Write> Drop for Escaping<W> {
    fn drop(&mut self) {
        let _ = write!(self.output, "{}", self.held.escape_ascii());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "é\u{1b}[2J\u{9b}\u{202e}\u{7f}\r😀";

    #[test]
    fn a_log_comes_out_the_same_however_it_is_cut() {
        let log = [HOSTILE.as_bytes(), b"\n\tat \xff\x9b!\xe2\x80"].concat();
        for size in 1..=log.len() {
            let mut printed = Vec::new();
            let mut output = Escaping::new(&mut printed);
            log.chunks(size).for_each(|chunk| output.write_all(chunk).unwrap());
            drop(output);
            assert_eq!(
                String::from_utf8(printed).unwrap(),
                "é\\u{1b}[2J\\u{9b}\\u{202e}\\u{7f}\\r😀\n\tat \\xff\\x9b!\\xe2\\x80"
            );
        }
    }

    #[test]
    fn json_is_plain_ascii_and_loses_nothing() {
        let line = json_line(&HOSTILE.into());
        assert!(line.trim_end().bytes().all(|byte| byte.is_ascii_graphic()), "{line}");
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), HOSTILE);
    }
}

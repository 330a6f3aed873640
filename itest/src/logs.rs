//! Reading logs that other processes are still writing.

use std::fs;
use std::path::Path;

/// The text so far; empty if the file is not there yet.
pub fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The last lines of a log under a heading, for the message of a failed test.
pub fn tail(path: &Path, lines: usize) -> String {
    let text = read(path);
    let all: Vec<_> = text.lines().collect();
    let last = all[all.len().saturating_sub(lines)..].join("\n");
    format!("\n----- {} -----\n{last}\n", path.display())
}

/// What a driver logs, under any master, when an executor dies or the context stops in the middle
/// of a call between the two.
const HANG_UPS: [&str; 4] = [
    "ClosedChannelException",
    "Could not find CoarseGrainedScheduler",
    "IOException: Broken pipe",
    "IOException: Connection reset",
];

/// The lines that report an error or begin a stack trace, but for those that hold an expected text.
pub fn unexpected_errors<'a>(log: &'a str, expected: &[String]) -> Vec<&'a str> {
    let is_error = |line: &&str| {
        let first_word = line.split([' ', ':']).next().unwrap_or_default();
        line.contains(" ERROR ")
            || ["Exception", "Error", "Traceback"].iter().any(|end| first_word.ends_with(end))
    };
    // Spark words the loss of an executor that never got a task in a second way.
    let is_expected = |line: &str| {
        let line = line.replace("Lost an executor", "Lost executor");
        expected.iter().any(|text| line.contains(text))
    };
    let lines: Vec<_> = log.lines().collect();
    let is_hang_up = |at: usize| {
        let mut line_and_cause = lines[at..].iter().take(2);
        line_and_cause.any(|line| HANG_UPS.iter().any(|cause| line.contains(cause)))
    };
    let errors = lines.iter().enumerate().filter(|&(at, line)| is_error(line) && !is_hang_up(at));
    errors.map(|(_, line)| *line).filter(|line| !is_expected(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_and_stack_traces_are_found_unless_expected() {
        let log = "\
            12:00 INFO Executor: -XX:OnOutOfMemoryError=kill\n\
            12:01 ERROR Inbox: Ignoring error\n\
            java.io.InvalidClassException: no\n\
            \tat Some.where(Some.java:1)\n\
            Exception in thread \"main\" x\n\
            12:02 ERROR YarnScheduler: Lost executor 1\n\
            12:03 ERROR TransportRequestHandler: Error sending result\n\
            java.nio.channels.ClosedChannelException\n";
        assert_eq!(
            unexpected_errors(log, &["Lost executor".into()]),
            [
                "12:01 ERROR Inbox: Ignoring error",
                "java.io.InvalidClassException: no",
                "Exception in thread \"main\" x"
            ]
        );
    }
}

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

/// The lines that report an error or begin a stack trace, but for those that hold an expected text.
pub fn unexpected_errors<'a>(log: &'a str, expected: &[String]) -> Vec<&'a str> {
    let is_error = |line: &&str| {
        let first_word = line.split([' ', ':']).next().unwrap_or_default();
        line.contains(" ERROR ")
            || ["Exception", "Error", "Traceback"].iter().any(|end| first_word.ends_with(end))
    };
    let is_expected = |line: &str| expected.iter().any(|text| line.contains(text));
    log.lines().filter(is_error).filter(|line| !is_expected(line)).collect()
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
            12:02 ERROR YarnScheduler: Lost executor 1\n";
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

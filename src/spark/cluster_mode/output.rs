//! Finds the explanation of a failure in what the driver printed.
//!
//! Only text that an interpreter or the JVM wrote about the failure is taken. The rest is the
//! program's output, which may be data, and diagnostics have a wider audience than logs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

const TAIL_BYTES: u64 = 128 << 10;

const TRACEBACK: &str = "Traceback (most recent call last):";
const CHAINED: [&str; 2] = ["During handling of the above exception", "The above exception was"];

/// How the JVM begins its last words.
const JVM_MARKERS: [&str; 9] = [
    "# A fatal error has been detected",
    "# There is insufficient memory",
    "Terminating due to ",
    "Error occurred during initialization",
    "Error: ",
    "Exception in thread \"main\"",
    "Improperly specified VM option",
    "Invalid ",
    "Unrecognized ",
];
const JVM_LINES: usize = 12;

/// The ends of the container's logs, which the driver shares with us.
#[derive(Default)]
pub(super) struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn read() -> Self {
        let [stdout, stderr] = [1, 2].map(|descriptor| tail(descriptor).unwrap_or_default());
        Self { stdout, stderr }
    }

    /// Python's last traceback with those chained to it, or R's error. Spark sends both of an
    /// interpreter's streams to standard output.
    pub fn script_error(&self) -> Option<String> {
        let lines: Vec<_> = self.stdout.lines().collect();
        if let Some(halt) = lines.iter().rposition(|line| *line == "Execution halted") {
            let start = lines[..halt].iter().rposition(|line| line.starts_with("Error"))?;
            return Some(lines[start..halt].join("\n"));
        }
        let heading_before = |end| lines[..end].iter().rposition(|line| *line == TRACEBACK);
        // An error of syntax has no heading.
        let file = || lines.iter().rposition(|line| line.starts_with("  File \""));
        let last = heading_before(lines.len()).or_else(file)?;
        let mut start = last;
        while lines[start.saturating_sub(3)..start].iter().any(|line| leads_to_traceback(line)) {
            let Some(earlier) = heading_before(start) else { break };
            start = earlier;
        }
        // The exception follows its indented frames. Spark's go on for many lines, with Java's trace.
        let exception = (last + 1..lines.len()).find(|&at| !lines[at].starts_with(' '));
        let end = exception.filter(|&at| !is_sparks(lines[at])).map_or(lines.len(), |at| at + 1);
        Some(lines[start..end].join("\n"))
    }

    /// Whether the JVM has run the command in `-XX:OnOutOfMemoryError`.
    pub fn ran_out_of_memory_hook(&self) -> bool {
        self.stdout.contains("# -XX:OnOutOfMemoryError=")
    }

    /// Why the JVM ended without running its shutdown hooks, if it said so.
    pub fn jvm_error(&self) -> Option<String> {
        [&self.stdout, &self.stderr].into_iter().find_map(|text| {
            let lines: Vec<_> = text.lines().collect();
            // The JVM has the last word, so anything further up is the program's.
            let last = &lines[lines.len().saturating_sub(3 * JVM_LINES)..];
            let is_marked = |line: &&str| JVM_MARKERS.iter().any(|marker| line.starts_with(marker));
            let words = &last[last.iter().position(is_marked)?..];
            Some(words[..words.len().min(JVM_LINES)].join("\n"))
        })
    }
}

fn is_sparks(exception: &str) -> bool {
    exception.starts_with("py4j.") || exception.starts_with("pyspark.")
}

/// Python chains tracebacks, and PySpark quotes a worker's within its own.
fn leads_to_traceback(line: &str) -> bool {
    is_sparks(line) || CHAINED.iter().any(|words| line.starts_with(words))
}

fn tail(descriptor: u8) -> io::Result<String> {
    let path = format!("/proc/self/fd/{descriptor}");
    // Reading a pipe or a terminal would block.
    if !std::fs::metadata(&path)?.is_file() {
        return Ok(String::new());
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script_error(stdout: &str) -> Option<String> {
        Output { stdout: stdout.into(), ..Output::default() }.script_error()
    }

    #[test]
    fn a_scripts_error_is_taken_without_the_output_around_it() {
        let handled = format!("{TRACEBACK}\n  File \"a.py\", line 1\nKeyError: 'old'\nrow 1\n");
        for error in [
            format!("{TRACEBACK}\n  File \"a.py\", line 2\nValueError: x"),
            format!("{TRACEBACK}\nKeyError\n\n{}, another:\n\n{TRACEBACK}\nValueError", CHAINED[0]),
            format!(
                "{TRACEBACK}\n  f()\npyspark.PythonException: \n  From a worker:\n{TRACEBACK}\n  g()\nKeyError"
            ),
        ] {
            assert_eq!(script_error(&format!("{handled}{error}\nrow 2\n")), Some(error));
        }
        let java = format!(
            "{TRACEBACK}\n  f()\npy4j.Py4JJavaError: in o1\n: java.io.IOException\n\tat A.b"
        );
        assert_eq!(script_error(&java), Some(java));
        let syntax = "  File \"a.py\", line 1\n    (\nSyntaxError: never closed";
        assert_eq!(script_error(syntax).unwrap(), syntax);
        let r = "row 1\nError in f() : no\nCalls: f\nExecution halted\n";
        assert_eq!(script_error(r).unwrap(), "Error in f() : no\nCalls: f");
        assert_eq!(script_error("row 1\nrow 2\n"), None);
    }
}

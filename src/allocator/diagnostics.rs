//! Picks the lines that say why a container failed out of a NodeManager's diagnostics.
//!
//! These hold a few lines of the NodeManager's own and then the tails of `prelaunch.err` and of
//! standard error, often twice. After a memory kill they hold the usage and a process dump.

const MAX_LINE_CHARS: usize = 300;
/// The first lines tend to name the error, and the last ones its root cause.
const FIRST_LINES: usize = 2;
const LAST_LINES: usize = 3;

/// The dump shows command lines, which may hold secrets.
const PROCESS_DUMP: &str = "Dump of the process-tree";
const NOISE_PREFIXES: [&str; 10] = [
    "at ",
    "... ",
    "Exception from container-launch",
    "Container id:",
    "Exit code:",
    "Container exited with a non-zero exit code",
    "Error files:",
    "Shell output:",
    "SLF4J",
    "Picked up ",
];
const NOISE_MARKS: [&str; 3] = [" INFO ", " DEBUG ", "\"level\":\"INFO\""];
const TELLING_MARKS: [&str; 12] = [
    "Error",
    "ERROR",
    "error",
    "Exception",
    "FATAL",
    "Caused by",
    "Could not",
    "No such file",
    "No space left",
    "not found",
    "denied",
    "memory limit",
];

/// At most five distinct lines of bounded length, without control characters.
pub(super) fn telling_lines(diagnostics: &str) -> Vec<String> {
    let text = diagnostics.split(PROCESS_DUMP).next().unwrap_or_default();
    let mut lines: Vec<&str> = text.lines().map(without_stamp).filter(|l| !is_noise(l)).collect();
    let is_telling = |line: &&str| TELLING_MARKS.iter().any(|mark| line.contains(mark));
    if lines.iter().any(is_telling) {
        lines.retain(is_telling);
    }
    let mut seen = std::collections::BTreeSet::new();
    lines.retain(|line| seen.insert(*line));
    if lines.len() > FIRST_LINES + LAST_LINES {
        lines.drain(FIRST_LINES..lines.len() - LAST_LINES);
    }
    lines.into_iter().map(printable).collect()
}

/// The NodeManager puts `[date time]` before each of its entries.
fn without_stamp(line: &str) -> &str {
    let line = line.trim();
    let is_time = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "-:. ".contains(c));
    match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((stamp, rest)) if is_time(stamp) => rest.trim_start(),
        _ => line,
    }
}

fn is_noise(line: &str) -> bool {
    line.is_empty()
        || (line.starts_with("Last ") && line.contains(" bytes of "))
        || NOISE_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
        || NOISE_MARKS.iter().any(|mark| line.contains(mark))
}

fn printable(line: &str) -> String {
    let mut chars = line.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut text: String = chars.by_ref().take(MAX_LINE_CHARS).collect();
    if chars.next().is_some() {
        text.push_str("...");
    }
    text
}

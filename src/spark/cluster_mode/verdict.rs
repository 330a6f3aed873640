//! What the way in which the driver ended means for the application.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::output::Output;
use crate::master::{Outcome, exit_code};

const USUAL_CAUSES: &str = "Usually the program sets its own master, as in master(\"local\"), or";

const OUT_OF_MEMORY: &str =
    "The driver ran out of memory; raise spark.driver.memory, or collect less. ";

/// What the shim said of the program's end.
pub(super) enum Report {
    Returned,
    /// With the stack trace.
    Threw(String),
    /// The Python or R process exited with this status.
    ScriptFailed(i32),
    /// A thread began to shut the JVM down while `main` ran.
    Exiting {
        thread: String,
        callers: String,
    },
}

impl Report {
    /// Whether it settles the result, however the JVM exits. A script also dies of the SIGTERM
    /// with which YARN ends the container.
    pub fn is_conclusive(&self) -> bool {
        !matches!(self, Self::Exiting { .. } | Self::ScriptFailed(143))
    }
}

pub(super) fn judge(
    report: Option<&Report>,
    status: ExitStatus,
    had_context: bool,
    output: &Output,
) -> Result<(), Outcome> {
    match (failure(report, status, output), had_context) {
        (None, true) => Ok(()),
        (Some((code, cause)), true) => Err(Outcome::failure(code, cause)),
        (None, false) => Err(Outcome::failure(
            exit_code::NO_CONTEXT,
            format!(
                "The program ended without creating a SparkContext for YARN. {USUAL_CAUSES} \
                 returns before it needs Spark."
            ),
        )),
        (Some((_, cause)), false) => Err(Outcome::failure(
            exit_code::NO_CONTEXT,
            format!("The program failed before it had a SparkContext for YARN. {cause}"),
        )),
    }
}

pub(super) fn no_context_within(wait_time: Duration) -> Outcome {
    Outcome::failure(
        exit_code::NO_CONTEXT,
        format!(
            "The program created no SparkContext for YARN within spark.yarn.am.waitTime \
             ({wait_time:?}). {USUAL_CAUSES} does slow work first. Create the session at the \
             start, or raise that setting."
        ),
    )
}

/// The status of a `System.exit` shows only once its hooks have run. It may well have been zero, so
/// the program is not run again.
pub(super) fn exit_never_finished(allowance: Duration) -> Outcome {
    let message = format!(
        "The driver began to exit, but its shutdown hooks still ran after {allowance:?}, so it was \
         killed. Whether the program succeeded is unknown."
    );
    Outcome::final_failure(exit_code::PROGRAM_FAILED, message)
}

/// The exit code and the cause, unless the program succeeded.
fn failure(report: Option<&Report>, status: ExitStatus, output: &Output) -> Option<(i32, String)> {
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
    let quoting = |cause: String, quote: Option<String>| match quote {
        Some(quote) => format!("{cause}:\n{}", quote.trim_end()),
        None => format!("{cause}."),
    };
    Some(match report {
        Some(Report::Returned) => return None,
        Some(Report::Threw(trace)) => {
            let preface =
                if trace.contains("java.lang.OutOfMemoryError") && !trace.contains("Lost task") {
                    OUT_OF_MEMORY
                } else {
                    ""
                };
            (exit_code::PROGRAM_FAILED, format!("{preface}User class threw exception: {trace}"))
        }
        Some(&Report::ScriptFailed(code)) => {
            // Java reports a child's death by signal as 128 plus its number.
            let signal =
                Signal::try_from(code - 128).map(|signal| format!(" (killed by {signal})"));
            let cause =
                format!("User application exited with status {code}{}", signal.unwrap_or_default());
            // Both interpreters exit with 1 on an error. With another status it was handled.
            (code, quoting(cause, output.script_error().filter(|_| code == 1)))
        }
        _ if status.success() => return None,
        // Sites have such a driver kill itself, with `-XX:OnOutOfMemoryError`.
        _ if output.ran_out_of_memory_hook() => (code, OUT_OF_MEMORY.trim_end().to_owned()),
        Some(Report::Exiting { thread, callers }) if status.code().is_some() => {
            match thread.strip_suffix(" handler").filter(|name| name.starts_with("SIG")) {
                Some(signal) => (code, format!("The driver was stopped by {signal}.")),
                None => {
                    let cause =
                        format!("The program called System.exit({code}) in thread \"{thread}\"");
                    (code, quoting(cause, Some(callers.clone())))
                }
            }
        }
        _ => match status.signal().map(Signal::try_from) {
            Some(Ok(Signal::SIGKILL)) => (
                code,
                "The driver was killed by SIGKILL. The kernel does that when memory runs out; \
                 spark.driver.memoryOverhead adds room outside the heap."
                    .to_owned(),
            ),
            Some(Ok(signal)) => {
                (code, quoting(format!("The driver's JVM crashed ({signal})"), output.jvm_error()))
            }
            _ => (
                code,
                quoting(format!("The driver's JVM halted with status {code}"), output.jvm_error()),
            ),
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exiting(thread: &str) -> Option<Report> {
        Some(Report::Exiting { thread: thread.into(), callers: "\tat App.main\n".into() })
    }

    fn exit(code: i32) -> ExitStatus {
        ExitStatus::from_raw(code << 8)
    }

    #[test]
    fn each_kind_of_failure_has_its_code_and_says_which_it_was() {
        let stdout = "row\nTerminating due to java.lang.OutOfMemoryError\n".into();
        let output = Output { stdout, ..Output::default() };
        let threw = |trace: &str| Some(Report::Threw(trace.into()));
        for (report, status, code, beginning, end) in [
            (threw("Oops"), exit(15), 15, "User class threw", "Oops"),
            (threw("java.lang.OutOfMemoryError"), exit(15), 15, "The driver ran out of memory", ""),
            (
                threw("Lost task 1: java.lang.OutOfMemoryError"),
                exit(15),
                15,
                "User class threw",
                "",
            ),
            (Some(Report::ScriptFailed(137)), exit(15), 137, "User application", "SIGKILL)."),
            (exiting("Driver"), exit(3), 3, "The program called System.exit(3)", "App.main"),
            (exiting("SIGTERM handler"), exit(143), 143, "The driver was stopped by SIGTERM", ""),
            (
                exiting("Driver"),
                ExitStatus::from_raw(9),
                137,
                "The driver was killed by SIGKILL",
                "",
            ),
            (None, ExitStatus::from_raw(6), 134, "The driver's JVM crashed (SIGABRT)", ""),
            (None, exit(3), 3, "The driver's JVM halted with status 3:\nTerminating", "Error"),
        ] {
            let Outcome { exit_code, message, .. } =
                judge(report.as_ref(), status, true, &output).unwrap_err();
            assert!(message.starts_with(beginning) && message.ends_with(end), "{message}");
            assert_eq!(exit_code, code, "{message}");
            assert_eq!(judge(report.as_ref(), status, false, &output).unwrap_err().exit_code, 13);
        }
    }

    #[test]
    fn a_driver_that_kills_itself_for_want_of_heap_is_not_blamed_on_the_kernel() {
        let stdout = "# java.lang.OutOfMemoryError: Java heap space\n# -XX:OnOutOfMemoryError=\"kill -9 %p\"\n";
        let output = Output { stdout: stdout.into(), ..Output::default() };
        let outcome = judge(None, ExitStatus::from_raw(9), true, &output).unwrap_err();
        assert!(outcome.message.starts_with("The driver ran out of memory"), "{outcome:?}");
    }

    #[test]
    fn returning_or_exiting_with_zero_is_success_once_there_was_a_context() {
        // Once main has returned, what a shutdown hook does to the JVM changes nothing.
        for (report, status) in
            [(Some(Report::Returned), exit(1)), (exiting("Driver"), exit(0)), (None, exit(0))]
        {
            let judge =
                |had_context| judge(report.as_ref(), status, had_context, &Output::default());
            assert_eq!(judge(true), Ok(()));
            assert_eq!(judge(false).unwrap_err().exit_code, 13);
        }
    }
}

//! The driver's JVM, seen from its parent.

use std::process::ExitStatus;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures::StreamExt;
use futures::future::OptionFuture;
use tokio::time::{Instant, sleep_until, timeout};
use tracing::{error, info};

use super::output::Output;
use super::verdict::{self, Report};
use crate::master::{Outcome, child, mishap};
use crate::spark::attempt::Attempt;
use crate::spark::conf::SparkConf;
use crate::spark::shim::{Jvm, Message, text};

/// For the shutdown hooks of a program that has ended. YARN gives Spark's own master as long.
const EXIT_ALLOWANCE: Duration = Duration::from_secs(600);
/// Only matters if a process that the driver forked still holds the pipe.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);

pub struct ChildDriver {
    jvm: Jvm,
    has_context: bool,
    /// The first that the shim gave, and when the JVM must be gone.
    report: Option<(Report, Instant)>,
}

pub(super) enum Progress {
    /// The program waits for [`ChildDriver::resume`].
    Ready(Context),
    /// The JVM has exited.
    Ended(Result<(), Outcome>),
}

/// The program's SparkContext.
pub(super) struct Context {
    pub created: SystemTime,
    pub ui: Option<String>,
    /// In Hadoop's token storage format, with the secret of `spark.authenticate`.
    pub credentials: Vec<u8>,
    pub conf: SparkConf,
}

impl ChildDriver {
    /// Runs the very command that YARN would have run.
    pub fn spawn(attempt: &Attempt) -> Result<Self, Outcome> {
        let command = &attempt.command;
        let jvm = Jvm::spawn(attempt, command.java_options.iter().chain(&command.main)).map_err(
            |cause| mishap(format_args!("cannot run {}: {cause}", command.java.display())),
        )?;
        info!("Started the driver as process {}", jvm.process.id().unwrap_or_default());
        Ok(Self { jvm, has_context: false, report: None })
    }

    /// Lets the program start, with these system properties.
    pub(super) async fn begin(&mut self, properties: &[(String, String)]) {
        let properties = properties.iter().map(|(name, value)| (&**name, &**value));
        self.jvm.send_system_properties(properties).await;
    }

    pub(super) async fn resume(&mut self) {
        self.jvm.send(["resume"]).await;
    }

    /// Safe to cancel.
    pub(super) async fn progress(&mut self) -> Progress {
        let status = loop {
            let overdue = self.report.as_ref().map(|(_, deadline)| sleep_until(*deadline));
            tokio::select! {
                Some(message) = self.jvm.reports.next() => if let Some(context) = self.hear(&message) {
                    return Progress::Ready(context);
                },
                status = self.jvm.process.wait() => break status,
                Some(()) = OptionFuture::from(overdue) => {
                    child::kill(&mut self.jvm.process).await;
                    return Progress::Ended(Err(verdict::exit_never_finished(EXIT_ALLOWANCE)));
                }
            }
        };
        while let Ok(Some(message)) = timeout(DRAIN_LIMIT, self.jvm.reports.next()).await {
            self.hear(&message);
        }
        let report = self.report.as_ref().map(|(report, _)| report);
        Progress::Ended(
            status.map_err(mishap).and_then(|status| {
                verdict::judge(report, status, self.has_context, &Output::read())
            }),
        )
    }

    /// The result of a program whose `main` has ended, even if its JVM has not yet.
    pub fn own_result(&self) -> Option<Result<(), Outcome>> {
        let (report, _) = self.report.as_ref().filter(|(report, _)| report.is_conclusive())?;
        Some(verdict::judge(Some(report), ExitStatus::default(), self.has_context, &Output::read()))
    }

    /// Ends the JVM if it still runs, letting its shutdown hooks work.
    pub async fn stop(mut self) {
        child::stop(&mut self.jvm.process).await;
    }

    fn hear(&mut self, message: &Message) -> Option<Context> {
        let (kind, fields) = message.split_first()?;
        let report = match (&kind[..], fields) {
            (b"ready", [created, ui, credentials, settings @ ..]) => {
                self.has_context = true;
                let settings =
                    settings.chunks_exact(2).map(|pair| (text(&pair[0]), text(&pair[1])));
                return Some(Context {
                    created: UNIX_EPOCH + Duration::from_millis(text(created).parse().ok()?),
                    ui: Some(text(ui)).filter(|url| !url.is_empty()),
                    credentials: credentials.clone(),
                    conf: SparkConf::from_pairs(settings),
                });
            }
            (b"returned", []) => Report::Returned,
            (b"threw", [trace]) => {
                // At once and in full. Here and not in the JVM, because our log is redacted.
                let trace = text(trace);
                error!("User class threw exception: {trace}");
                Report::Threw(trace)
            }
            (b"script-failed", [code]) => Report::ScriptFailed(text(code).parse().ok()?),
            (b"exiting", [thread, callers]) => {
                Report::Exiting { thread: text(thread), callers: text(callers) }
            }
            _ => return None,
        };
        self.report.get_or_insert((report, Instant::now() + EXIT_ALLOWANCE));
        None
    }
}

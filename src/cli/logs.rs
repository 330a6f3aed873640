//! `yarnmaster logs`: a log of the master or of one executor.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use tokio::time::sleep;

use super::cluster;
use super::terminal::{self, Escaping, note};
use crate::allocator::ApplicationId;
use crate::control::inspect::{InspectError, Inspector};
use crate::yarn::logs::{LogError, Position, Source};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(super) struct Options {
    #[arg(value_name = "APP_ID")]
    application: ApplicationId,
    /// An executor's log, and not the master's
    #[arg(long, short, value_name = "ID")]
    executor: Option<u32>,
    /// This attempt alone [default: every master, or the latest executor of that id]
    #[arg(long, value_name = "N")]
    attempt: Option<i32>,
    /// Which file of the container's log folder
    #[arg(long, value_name = "NAME", default_value = "stderr", value_parser = file_name)]
    file: String,
    /// Go on printing until the executor or the application ends
    #[arg(long, short)]
    follow: bool,
    /// Begin this many bytes before the end of each file
    #[arg(long, value_name = "BYTES")]
    last: Option<u64>,
    /// Print control characters as they are, and not as escapes
    #[arg(long)]
    raw: bool,
}

pub(super) fn run(options: Options) -> Result<ExitCode, Box<dyn Error>> {
    let (conf, client) = cluster::find()?;
    terminal::print_with(async {
        let mut inspector = Inspector::open(&conf, client, options.application).await?;
        if options.follow {
            inspector.be_patient();
        }
        let stdout = io::stdout().lock();
        let output: Box<dyn Write> =
            if options.raw { Box::new(stdout) } else { Box::new(Escaping::new(stdout)) };
        let mut printer = Printer { inspector, options, output, last_note: String::new() };
        match (printer.options.executor, printer.options.attempt) {
            (Some(executor), _) => printer.executor(executor).await?,
            (None, Some(attempt)) => printer.master(attempt).await?,
            (None, None) => return printer.masters().await,
        }
        Ok(ExitCode::SUCCESS)
    })
}

struct Printer {
    inspector: Inspector,
    options: Options,
    output: Box<dyn Write>,
    last_note: String,
}

impl Printer {
    async fn executor(&mut self, id: u32) -> Result<(), InspectError> {
        loop {
            match self.inspector.executor(id, self.options.attempt).await {
                Ok(source) => return self.container(source).await,
                Err(
                    why @ (InspectError::NotStarted(_)
                    | InspectError::NoSuchAttempt(_)
                    | InspectError::NoSuchExecutor(_)),
                ) => {
                    self.wait_out(why).await?;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The log of an earlier attempt may be lost with its node, which must not hide the others.
    async fn masters(&mut self) -> Result<ExitCode, InspectError> {
        while self.inspector.attempts().is_empty() {
            let why = self.inspector.master(None).expect_err("there is no attempt");
            self.wait_out(why).await?;
        }
        let (mut done, mut code) = (0, ExitCode::SUCCESS);
        loop {
            let attempts = self.inspector.attempts();
            let Some(number) = attempts.iter().map(|it| it.number).find(|&it| it > done) else {
                if !self.options.follow || self.inspector.is_over() {
                    return Ok(code);
                }
                self.inspector.refresh().await?;
                if !self.inspector.is_over() {
                    sleep(POLL_INTERVAL).await;
                }
                continue;
            };
            if attempts.len() > 1 {
                note(format_args!("attempt {number}"));
            }
            match self.master(number).await {
                Ok(()) => {}
                Err(error @ (InspectError::Output(_) | InspectError::Client(_))) => Err(error)?,
                Err(error) => {
                    note(error);
                    code = ExitCode::FAILURE;
                }
            }
            done = number;
        }
    }

    async fn master(&mut self, attempt: i32) -> Result<(), InspectError> {
        loop {
            match self.inspector.master(Some(attempt)) {
                Ok(source) => return self.container(source).await,
                Err(why) => self.wait_out(why).await?,
            }
        }
    }

    async fn container(&mut self, mut source: Source) -> Result<(), InspectError> {
        let mut position = self.options.last.map_or(Position::START, Position::Last);
        loop {
            // Asked first, so that the last read comes after the last write.
            let goes_on = self.options.follow && self.inspector.is_active(source.container).await?;
            let (file, output) = (&self.options.file, &mut self.output);
            let read = self.inspector.read(&mut source, file, &mut position, output).await;
            self.output.flush().map_err(InspectError::Output)?;
            match read {
                Ok(()) if goes_on => {}
                Err(why) if goes_on && may_pass(&why) => self.note_once(&why),
                result => return result,
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// When following, pauses for something that may yet come. Otherwise its absence is the error.
    async fn wait_out(&mut self, why: InspectError) -> Result<(), InspectError> {
        if !self.options.follow || self.inspector.is_over() {
            return Err(why);
        }
        self.note_once(&why);
        sleep(POLL_INTERVAL).await;
        self.inspector.refresh().await
    }

    fn note_once(&mut self, why: &InspectError) {
        let text = format!("waiting, because {why}");
        if text != self.last_note {
            note(&text);
            self.last_note = text;
        }
    }
}

/// For a container that has not ended.
fn may_pass(error: &InspectError) -> bool {
    match error {
        InspectError::Log { cause: LogError::Web(cause), .. } => cause.is_unreachable(),
        InspectError::Log { .. } | InspectError::NotStarted(_) => true,
        _ => false,
    }
}

/// It becomes a part of a URL and an argument of `yarn logs`, which reads `ALL` as every file.
fn file_name(name: &str) -> Result<String, &'static str> {
    let is_name = !matches!(name, "" | "." | ".." | "ALL" | ".*")
        && !name.starts_with('-')
        && !name.contains(['/', ',', '\n']);
    is_name.then(|| name.to_owned()).ok_or("it must be the name of one file, such as stdout")
}

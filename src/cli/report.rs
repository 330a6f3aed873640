//! `yarnmaster report`: an application's history as one HTML page.

use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::cluster;
use super::terminal::{self, note};
use crate::allocator::ApplicationId;
use crate::control::inspect::{InspectError, Inspector};
use crate::control::report::Report;

#[derive(clap::Args)]
pub(super) struct Options {
    #[arg(value_name = "APP_ID")]
    application: ApplicationId,
    /// Where to write the page, or - for the standard output [default: APP_ID.html]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(Options { application, output }: Options) -> Result<ExitCode, Box<dyn Error>> {
    let (conf, client) = cluster::find()?;
    let output = output.unwrap_or_else(|| format!("{application}.html").into());
    terminal::print_with(async {
        let report = gather(Inspector::open(&conf, client, application).await?).await?;
        write(&report.to_html(), &output).map_err(InspectError::Output)?;
        Ok(ExitCode::SUCCESS)
    })
}

/// An application that has no record still has an outcome to show. But if records may exist and
/// none can be read, a page would only hide the failure.
async fn gather(mut inspector: Inspector) -> Result<Report, InspectError> {
    let mut attempts = Vec::new();
    let mut failure = None;
    for attempt in inspector.attempts().to_vec() {
        let view = inspector.view(Some(attempt.number)).await.map_err(|error| {
            let reason = error.to_string();
            if error.absence().is_none() {
                failure = Some(error);
            }
            reason
        });
        attempts.push((attempt, view));
    }
    if let Some(error) = failure.filter(|_| attempts.iter().all(|(_, view)| view.is_err())) {
        return Err(error);
    }
    for (attempt, view) in &attempts {
        if let Err(reason) = view {
            note(format_args!("attempt {} is not shown: {reason}", attempt.number));
        }
    }
    let application = inspector.application().cloned();
    Ok(Report { id: inspector.id(), application, attempts, now: terminal::now() })
}

fn write(page: &str, path: &Path) -> io::Result<()> {
    if path == "-" {
        return io::stdout().write_all(page.as_bytes());
    }
    // It holds what YARN shows only to those who may view the application.
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(page.as_bytes())).map_err(|cause| {
        io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
    })?;
    note(format_args!("wrote {}", path.display()));
    Ok(())
}

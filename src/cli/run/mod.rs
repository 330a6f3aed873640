//! `yarnmaster run`: submits an application of plain commands, and follows it to its end.

mod follow;
mod interrupt;
mod leftovers;
mod progress;
mod submit;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use super::cluster;
use crate::command::{Application, Flags, Mistakes};
use crate::control::record::printable;
use crate::hadoop::Folder;
use crate::yarn::FinalStatus;
use crate::yarn::client::{self, Client, ClientError};
use interrupt::Interrupts;
use submit::Submitter;

const FAILED: u8 = 1;
/// As for the mistakes that clap finds.
const REFUSED: u8 = 2;
const KILLED: u8 = 3;

pub(super) fn run(flags: &Flags) -> Result<ExitCode, Box<dyn Error>> {
    let result = super::block_on(conduct(flags));
    Ok(ExitCode::from(result.unwrap_or_else(|cause| {
        say(format_args!("yarnmaster: {cause}"));
        if cause.is::<Mistakes>() { REFUSED } else { FAILED }
    })))
}

async fn conduct(flags: &Flags) -> Result<u8, Box<dyn Error>> {
    let (application, mut mistakes) = Application::read(flags);
    let detaches = application.detaches;
    let prepared = async {
        let (hadoop, mut client) = cluster::find()?;
        let submitter =
            Submitter::prepare(application, &hadoop, &mut client, &mut mistakes).await?;
        Ok::<_, Box<dyn Error>>((submitter, client, hadoop))
    };
    let (submitter, mut client, hadoop) = match prepared.await {
        prepared if mistakes.0.is_empty() => prepared?,
        prepared => {
            mistakes.0.extend(prepared.err().map(|cause| cause.to_string()));
            return Err(mistakes.into());
        }
    };

    // Until here there was nothing to undo.
    let mut interrupts = Interrupts::listen()?;
    let submission = tokio::select! {
        result = submitter.submit(&mut client) => result.map_err(Stop::Error),
        code = interrupts.next() => Err(Stop::Interrupt(code)),
    };
    let stop = match submission {
        Ok(report) => tokio::select! {
            result = see_through(&submitter, &mut client, report, detaches) => return result,
            code = interrupts.next() => Stop::Interrupt(code),
            never = progress::show(&hadoop, submitter.id), if !detaches => never,
        },
        Err(stop) => stop,
    };

    let (id, reason) = (submitter.id, stop.reason());
    if matches!(stop, Stop::Interrupt(_)) {
        say(format_args!("Ending {id}. Interrupt again to leave without waiting."));
    }
    tokio::select! {
        result = submitter.withdraw(&mut client, reason) => if let Err(cause) = result {
            say(format_args!("yarnmaster: {id} may still run: {cause}"));
        },
        _ = interrupts.next() => say(format_args!("yarnmaster: {id} may still run")),
    }
    match stop {
        Stop::Interrupt(code) => Ok(code),
        Stop::Error(cause) => Err(cause),
    }
}

enum Stop {
    /// With the exit code.
    Interrupt(u8),
    Error(Box<dyn Error>),
}

impl Stop {
    fn reason(&self) -> &'static str {
        match self {
            Self::Interrupt(_) => "yarnmaster run was interrupted.",
            Self::Error(_) => "yarnmaster run could not complete the submission.",
        }
    }
}

async fn see_through(
    submitter: &Submitter,
    client: &mut Client,
    mut report: client::Application,
    detaches: bool,
) -> Result<u8, Box<dyn Error>> {
    let id = submitter.id;
    if !report.state.has_ended() {
        say(format_args!("Submitted {id} to queue {}.", report.queue));
        let _ = writeln!(io::stdout(), "{id}");
        leftovers::sweep(&submitter.root, client, id).await;
        if detaches {
            return Ok(0);
        }
        client.be_patient();
        let lost = |cause: ClientError| format!("lost sight of {id}, which may still run: {cause}");
        report = follow::until_end(client, report).await.map_err(lost)?;
    }
    // The master does this too, unless it never ran or was killed outright.
    delete(&submitter.folder).await;

    let (verdict, code) = match report.final_status {
        FinalStatus::Succeeded => ("succeeded", 0),
        FinalStatus::Killed => ("was killed", KILLED),
        FinalStatus::Failed | FinalStatus::Undefined => ("failed", FAILED),
    };
    say(format_args!("{id} {verdict}. {}", report.diagnostics.trim()));
    if code == FAILED && report.attempt.is_some() {
        say(format_args!("For the whole logs: yarnmaster logs {id}"));
    }
    Ok(code)
}

pub(super) async fn delete(staging_folder: &Folder) {
    if let Err(cause) = staging_folder.delete().await {
        say(format_args!("yarnmaster: warning: the staging folder stays: {cause}"));
    }
}

/// Tells the user. The text may be an executor's, and the terminal may have gone.
fn say(text: impl Display) {
    let mut out = io::stderr().lock();
    for line in text.to_string().trim_end().lines() {
        let _ = writeln!(out, "{}", printable(line));
    }
}

//! `yarnmaster status`: what an application has and waits for, or a user's applications.

mod json;
mod text;

use std::error::Error;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use tokio::time::sleep;

use super::cluster;
use super::terminal::{self, json_line};
use crate::allocator::ApplicationId;
use crate::control::inspect::{InspectError, Inspector};
use crate::control::record::{Millis, Summary};
use crate::yarn::client::{Application, Attempt, Client};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A list makes the ResourceManager go through all its applications.
const LIST_INTERVAL: Duration = Duration::from_secs(3);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub(super) struct Options {
    /// Without it, your applications are listed
    #[arg(value_name = "APP_ID")]
    application: Option<ApplicationId>,
    /// Show this attempt [default: the latest]
    #[arg(long, value_name = "N", requires = "application")]
    attempt: Option<i32>,
    /// List this user's applications
    #[arg(long, value_name = "NAME", conflicts_with = "application")]
    user: Option<String>,
    /// Show each change, until the application ends
    #[arg(long, short)]
    watch: bool,
    /// Print a line of JSON
    #[arg(long)]
    json: bool,
}

/// All that is shown of one application.
struct Status<'a> {
    id: ApplicationId,
    application: Option<&'a Application>,
    attempts: &'a [Attempt],
    summary: &'a Result<Summary, InspectError>,
}

pub(super) fn run(options: Options) -> Result<ExitCode, Box<dyn Error>> {
    let (conf, client) = cluster::find()?;
    terminal::print_with(async {
        match options.application {
            Some(id) => show(Inspector::open(&conf, client, id).await?, &options).await,
            None => list(client, &options).await,
        }
    })
}

async fn show(mut inspector: Inspector, options: &Options) -> Result<ExitCode, InspectError> {
    let mut screen = Screen::new(options);
    loop {
        let is_last = !options.watch || inspector.is_over();
        let summary = match inspector.summary(options.attempt).await {
            Err(error @ (InspectError::NoSuchAttempt(_) | InspectError::Client(_))) => Err(error)?,
            summary => summary,
        };
        let (application, attempts) = (inspector.application(), inspector.attempts());
        let status = Status { id: inspector.id(), application, attempts, summary: &summary };
        screen.show(|now| match options.json {
            true => json_line(&json::status(&status)),
            false => text::status(&status, now),
        })?;
        if is_last {
            let has_failed = summary.is_err_and(|error| error.absence().is_none());
            return Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
        sleep(POLL_INTERVAL).await;
        inspector.be_patient();
        inspector.refresh().await?;
    }
}

async fn list(mut client: Client, options: &Options) -> Result<ExitCode, InspectError> {
    let user = options.user.clone().unwrap_or_else(|| client.login().user().to_owned());
    let mut screen = Screen::new(options);
    loop {
        let applications = client.applications(&user).await?;
        screen.show(|now| match options.json {
            true => json_line(&applications.iter().map(json::application).collect()),
            false => text::list(&user, &applications, now),
        })?;
        if !options.watch {
            return Ok(ExitCode::SUCCESS);
        }
        sleep(LIST_INTERVAL).await;
        client.be_patient();
    }
}

/// Watching redraws a terminal. Elsewhere it appends each page that differs from the last, and
/// gives times as dates, since ages would make every page differ.
struct Screen {
    redraws: bool,
    shows_ages: bool,
    separator: &'static str,
    page: String,
}

impl Screen {
    fn new(Options { watch, json, .. }: &Options) -> Self {
        let redraws = *watch && !json && io::stdout().is_terminal();
        let separator = if *json { "" } else { "\n" };
        Self { redraws, shows_ages: redraws || !watch, separator, page: String::new() }
    }

    fn show(&mut self, render: impl FnOnce(Option<Millis>) -> String) -> Result<(), InspectError> {
        let page = render(self.shows_ages.then(terminal::now));
        if page == self.page {
            return Ok(());
        }
        let before = match self.redraws {
            true => CLEAR_SCREEN,
            false if self.page.is_empty() => "",
            false => self.separator,
        };
        self.page = page;
        io::stdout()
            .write_all(format!("{before}{}", self.page).as_bytes())
            .map_err(InspectError::Output)
    }
}

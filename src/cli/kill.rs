//! `yarnmaster kill`

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::remote::{self, Remote};
use crate::allocator::ApplicationId;
use crate::command::APPLICATION_TYPE;
use crate::control::api::v1::{FinalStatus, FinishRequest};

/// The master gives a driver beside it a minute to stop.
const PATIENCE: Duration = Duration::from_secs(75);
const POLL_PAUSE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(super) struct Options {
    #[arg(value_name = "APP_ID")]
    id: ApplicationId,
}

pub(super) async fn run(Options { id }: Options) -> Result<ExitCode, Box<dyn Error>> {
    let mut remote = Remote::new(id)?;
    let application = remote.rm.application(id).await?;
    if application.state.has_ended() {
        println!("{id} had ended already: {}", remote::outcome(&application));
        return Ok(ExitCode::SUCCESS);
    }
    let user = remote.rm.login().user().to_owned();
    let reason = format!("Killed by {user} with `yarnmaster kill`.");
    if timeout(PATIENCE, ask_master(&mut remote, &reason)).await != Ok(Some(())) {
        remote.rm.kill(id, &reason).await?;
        if application.kind == APPLICATION_TYPE && application.user == user {
            // Its master may have had no time for this.
            super::run::delete(&remote.staging_folder().await?).await;
        }
    }
    println!("{id} has ended: {}", remote::outcome(&remote.rm.application(id).await?));
    Ok(ExitCode::SUCCESS)
}

/// The gentler way, since YARN would leave a driver only a moment between SIGTERM and SIGKILL.
async fn ask_master(remote: &mut Remote, reason: &str) -> Option<()> {
    let (_, mut master) = remote.connect(Duration::ZERO).await.ok()?;
    let request = FinishRequest { status: FinalStatus::Killed.into(), message: reason.into() };
    master.finish(request).await.ok()?;
    while !remote.rm.application(remote.id).await.ok()?.state.has_ended() {
        sleep(POLL_PAUSE).await;
    }
    Some(())
}

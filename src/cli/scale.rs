//! `yarnmaster scale`

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use super::remote::Remote;
use crate::allocator::ApplicationId;
use crate::control::api::MAX_TOTAL;
use crate::control::api::v1::RequestExecutorsRequest;

/// Enough for a master that is just starting.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(super) struct Options {
    #[arg(value_name = "APP_ID")]
    id: ApplicationId,
    /// If more run, the newest are killed
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_TOTAL)))]
    total: u32,
}

pub(super) async fn run(Options { id, total }: Options) -> Result<ExitCode, Box<dyn Error>> {
    let (_, mut master) = Remote::new(id)?.connect(PATIENCE).await?;
    let request =
        RequestExecutorsRequest { total: Some(total), placement: None, kill_surplus: true };
    let answer = master.request_executors(request).await;
    let answer = answer.map_err(|status| format!("cannot scale {id}: {}", status.message()))?;
    match answer.into_inner().killed.len() {
        0 => println!("{id} now aims for {total} executor(s)"),
        killed => {
            println!("{id} now aims for {total} executor(s); the newest {killed} were killed")
        }
    }
    Ok(ExitCode::SUCCESS)
}

//! `yarnmaster endpoint`

use std::error::Error;
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use super::remote::Remote;
use crate::allocator::ApplicationId;

#[derive(clap::Args)]
pub(super) struct Options {
    #[arg(value_name = "APP_ID")]
    id: ApplicationId,
    /// Gets the master's address, the certificate and the secret; only you can read it
    file: PathBuf,
    /// How long to wait for a master that answers
    // By default YARN takes ten minutes to miss a master whose node is lost.
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

pub(super) async fn run(
    Options { id, file, timeout }: Options,
) -> Result<ExitCode, Box<dyn Error>> {
    let mut remote = Remote::new(id)?;
    // A driver that looks for its master must sit out a failover of the ResourceManager too.
    remote.rm.be_patient();
    let (endpoint, _) = remote.connect(timeout).await?;
    let written = path::absolute(&file).and_then(|file| endpoint.write(&file));
    written.map_err(|cause| format!("cannot write {}: {cause}", file.display()))?;
    Ok(ExitCode::SUCCESS)
}

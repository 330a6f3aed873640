//! Keeps the ledger in the staging folder.
//!
//! YARN tells a new attempt which containers run, and no more. Each version is a new file, and the
//! one before it goes only then, so that a master may die at any moment.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tracing::{info, warn};

use super::Fleet;
use super::ledger::Ledger;
use crate::hadoop::{Folder, StagingError};

const PREFIX: &str = "ledger-";
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

/// The newest that is whole.
pub(super) async fn read(folder: &Folder) -> Result<Option<Ledger>, StagingError> {
    let mut names = folder.names().await?;
    names.retain(|name| name.starts_with(PREFIX));
    names.sort();
    for name in names.iter().rev() {
        if let Ok(ledger) = serde_json::from_slice(&folder.read(name).await?) {
            return Ok(Some(ledger));
        }
    }
    Ok(None)
}

/// Saves each change for as long as it is polled. Changes made during a write share the next one.
pub(super) async fn keep(folder: &Folder, attempt: u32, fleet: &Fleet) -> ! {
    let mut previous = None;
    let mut is_failing = false;
    for sequence in 0_u64.. {
        let (version, bytes) = fleet.snapshot();
        let name = format!("{PREFIX}{attempt:010}-{sequence:020}");
        match folder.save(&name, &bytes).await {
            Ok(closing) => {
                if std::mem::take(&mut is_failing) {
                    info!("The list of executors is being saved again");
                }
                if let Some((closing, name)) = previous.replace((closing, name)) {
                    let file = folder.child(&name);
                    tokio::spawn(async move { (closing.await, file.delete().await) });
                }
                fleet.on_saved(version);
                fleet.changed_since(version).await;
            }
            Err(cause) => {
                if !std::mem::replace(&mut is_failing, true) {
                    warn!("A later attempt may run executors again that have run: {cause}");
                }
                // The application matters more than its survival of a crash that may never come.
                let (retry, mut version) = (Instant::now() + RETRY_INTERVAL, version);
                loop {
                    fleet.on_saved(version);
                    match timeout_at(retry, fleet.changed_since(version)).await {
                        Ok(newer) => version = newer,
                        Err(_) => break,
                    }
                }
                let file = folder.child(&name);
                tokio::spawn(async move { file.delete().await });
            }
        }
    }
    unreachable!("the sequence has no end")
}

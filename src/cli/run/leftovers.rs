//! Staging folders that nobody was there to delete: a detached application was killed before its
//! master started, or its last master crashed.

use rand::seq::IndexedRandom;

use crate::allocator::ApplicationId;
use crate::hadoop::Folder;
use crate::yarn::client::Client;

/// Each costs the ResourceManager a call, and the user may have many applications running.
const CHECKED_PER_RUN: usize = 8;

/// One that the ResourceManager does not know stays: it may be on its way, or another cluster's.
pub(super) async fn sweep(root: &Folder, client: &mut Client, own: ApplicationId) {
    let names = root.names().await.unwrap_or_default();
    let others =
        Vec::from_iter(names.iter().filter_map(|name| name.parse().ok()).filter(|&id| id != own));
    let chosen = Vec::from_iter(others.sample(&mut rand::rng(), CHECKED_PER_RUN));
    for &id in chosen {
        if client.application(id).await.is_ok_and(|report| report.state.has_ended()) {
            super::delete(&root.child(&id.to_string())).await;
        }
    }
}

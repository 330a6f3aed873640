//! Stands where the master expects a driver: it writes launch contexts, and keeps the fleet current.

use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Fleet;
use super::launch::LaunchTemplate;
use crate::allocator::Event;
use crate::master::Notice;

/// Returns when all executors have finished, if the application `ends_with_executors`.
pub(super) async fn run(
    fleet: &Fleet,
    mut notices: UnboundedReceiver<Notice>,
    template: &LaunchTemplate,
    ends_with_executors: bool,
) {
    let mut launches = FuturesUnordered::new();
    while !(ends_with_executors && fleet.is_complete()) {
        let notice = tokio::select! {
            Some(notice) = notices.recv() => notice,
            Some(()) = launches.next() => continue,
            else => std::future::pending().await,
        };
        match notice {
            Notice::Granted(launch) => fleet.on_granted(&launch),
            // No executor may run that the next attempt would not know.
            Notice::Launching(launch, reply) => launches.push(async move {
                if let Some(member) = fleet.saved_member(launch.executor).await {
                    let _ = reply.send(template.context(&member));
                }
            }),
            Notice::AnswerLoss(loss) | Notice::ReportLoss(loss) => fleet.on_ended(loss),
            // A command has nobody to report to, so it is alive until YARN says otherwise.
            Notice::CheckAlive(executor) => {
                fleet.tell_allocator(Event::Liveness { executor, alive: true });
            }
            // Neither is asked for.
            Notice::Draining(_) | Notice::Preemption(_) => {}
        }
    }
}

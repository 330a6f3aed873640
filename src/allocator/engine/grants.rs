//! From grants to running executors.

use std::time::Instant;

use tracing::{info, warn};

use super::Allocator;
use super::losses::CHECK_INTERVAL;
use crate::allocator::diagnostics::telling_lines;
use crate::allocator::executors::State;
use crate::allocator::failures::Cause;
use crate::allocator::requests::Requests;
use crate::allocator::{
    Action, ContainerId, ExecutorId, ExitKind, Grant, Launch, LaunchError, Observation, Place, exit,
};

/// How a NodeManager refuses a container that was granted before the ResourceManager restarted.
const OUTDATED_GRANT: &str = "allocated by a previous RM";

impl Allocator {
    pub(super) fn place_grants(&mut self, now: Instant) {
        let mut grants = std::mem::take(&mut self.grants);
        if grants.is_empty() {
            return;
        }
        // If there are too many, those nearest to the data are kept.
        grants.sort_by_cached_key(|grant| {
            self.profiles.get(&grant.profile).map(|p| p.distance(&grant.node.host, &self.racks))
        });
        let received = grants.len();
        let launched: usize = grants.into_iter().map(|g| usize::from(self.place(now, g))).sum();
        info!(
            "Received {received} containers from YARN, launching executors on {launched} of them."
        );
        if launched > 0 {
            self.pacing.on_grants(now, self.queue_has_room());
        }
    }

    /// Launches, releases or ignores a grant. Returns whether it launched.
    fn place(&mut self, now: Instant, grant: Grant) -> bool {
        let (container, host) = (grant.container, &grant.node.host);
        let is_known = self.executors.in_container(&container).is_some()
            || self.ended.get(&container).is_some();
        let is_needed = self.profiles.get(&grant.profile).is_some_and(|p| self.missing(p) > 0);
        let requests = self.profiles.get_mut(&grant.profile);
        let Some(requests) = requests else {
            self.release_unless(is_known, container);
            return false;
        };
        requests.on_grant(now, host, &mut self.racks);
        if is_known {
            // A repeat used up no request, but a container that ended on its way to us did.
            requests.doubt(Place::Anywhere);
        }
        if is_known || !is_needed || self.exclusion.covers(host) {
            self.release_unless(is_known, container);
            return false;
        }
        if !self.claim_place(now, grant.profile, host) {
            self.release(container);
            return false;
        }
        self.profiles.entry(grant.profile).and_modify(Requests::on_accepted);
        self.exclusion.on_accepted(now, host);
        let first_check = now + CHECK_INTERVAL.min(self.settings.launch_timeout);
        let executor = self.executors.start(now, &grant, first_check);
        info!(
            "Launching container {container} on host {host} for executor with ID {executor} \
             for resource profile id: {}.",
            grant.profile
        );
        self.actions.push_back(Action::Launch(Launch { executor, grant }));
        true
    }

    fn release_unless(&mut self, is_known: bool, container: ContainerId) {
        if !is_known {
            self.release(container);
        }
    }

    pub(super) fn mark_running(&mut self, id: ExecutorId) {
        self.executors.update(id, |executor| executor.state = State::Running);
        self.observations.push_back(Observation::Launched(id));
    }

    pub(super) fn on_launched(
        &mut self,
        now: Instant,
        container: ContainerId,
        result: Result<(), LaunchError>,
    ) {
        // The container may have ended, or its executor have come and gone, before this answer.
        let Some(id) = self.executors.in_container(&container) else { return };
        if self.executors.get(id).is_none_or(|executor| executor.state != State::Starting) {
            return;
        }
        let (what, detail, strikes) = match result {
            Ok(()) => {
                self.limits.on_launch_succeeded();
                return self.mark_running(id);
            }
            Err(LaunchError::Cancelled) => {
                let what = "was released before its launch, as it was no longer wanted";
                return drop(self.abandon(id, ExitKind::Released, exit::ABORTED, what));
            }
            Err(LaunchError::Refused(detail)) => {
                let strikes = u32::from(!detail.contains(OUTDATED_GRANT));
                ("was refused by its NodeManager", detail, strikes)
            }
            // Each further try would cost a whole time-out.
            Err(LaunchError::Unreachable(detail)) => {
                ("could not be started, as its NodeManager did not answer", detail, u32::MAX)
            }
        };
        let cause = Cause { what: what.into(), quotes: telling_lines(&detail) };
        let Some((executor, loss)) =
            self.retire(id, ExitKind::Failed, exit::ABORTED, false, &cause)
        else {
            return;
        };
        warn!("{}", loss.message);
        self.release(container);
        if strikes > 0 && self.holds_failures_against(&executor.node.host) {
            self.exclusion.strike(now, &executor.node.host, strikes, &cause.what, &self.settings);
            self.limits.on_launch_failed(now, &executor, cause);
        }
    }
}

//! Keeps a wait's reason from changing with every heartbeat, as a busy queue's headroom does.

use std::time::Duration;

use tokio::time::Instant;

use crate::allocator::WaitReason;

/// How long a reason must have been wrong to be replaced. It doubles with each change in one wait.
const FIRST_DOUBT: Duration = Duration::from_secs(2);
const DOUBT_DOUBLINGS: u32 = 5;

#[derive(Default)]
pub(super) struct Steadier {
    /// With the last time at which it was right.
    given: Option<(WaitReason, Instant)>,
    changes: u32,
}

impl Steadier {
    pub fn reason(&self) -> Option<WaitReason> {
        self.given.map(|(reason, _)| reason)
    }

    /// Whether what was found now is to be passed on. A wait begins and ends without delay.
    pub fn accepts(&mut self, now: Instant, found: Option<WaitReason>) -> bool {
        let Some(found) = found else { return std::mem::take(self).given.is_some() };
        if let Some((given, right_at)) = self.given
            && given != found
            && !is_first_hand(given)
            && !is_first_hand(found)
        {
            if now < right_at + FIRST_DOUBT * (1 << self.changes.min(DOUBT_DOUBLINGS)) {
                return false;
            }
            self.changes += 1;
        }
        self.given = Some((found, now));
        true
    }
}

/// What the master sees for itself does not swing, and would be untrue if it were held.
fn is_first_hand(reason: WaitReason) -> bool {
    use WaitReason::{Localization, NodeManagerSilent, ResourceManagerSilent};
    matches!(reason, Localization | NodeManagerSilent | ResourceManagerSilent)
}

#[cfg(test)]
mod tests {
    use super::WaitReason::{ContainerTooLarge, Locality, NoHeadroom, NodeManagerSilent};
    use super::*;

    /// The seconds at which the reason that is given changes, with one finding a second.
    fn changes(seconds: u64, found: impl Fn(u64) -> Option<WaitReason>) -> Vec<u64> {
        let (start, mut steadier) = (Instant::now(), Steadier::default());
        let changes = (0..seconds).filter(|&second| {
            let before = steadier.reason();
            steadier.accepts(start + Duration::from_secs(second), found(second))
                && steadier.reason() != before
        });
        changes.collect()
    }

    #[test]
    fn a_reason_that_swings_with_every_heartbeat_settles() {
        let swing = |second| Some(if second % 6 < 3 { NoHeadroom } else { ContainerTooLarge });
        assert_eq!(changes(3600, swing), [0, 4]);
    }

    #[test]
    fn a_silent_node_is_named_for_just_as_long_as_it_is_silent() {
        let found = |second| Some(if second % 10 < 5 { NoHeadroom } else { NodeManagerSilent });
        assert_eq!(changes(30, found), [0, 5, 10, 15, 20, 25]);
    }

    #[test]
    fn a_lasting_change_comes_through_and_the_end_comes_at_once() {
        let found = |second| [Some(NoHeadroom), Some(Locality), None][second as usize / 10];
        assert_eq!(changes(30, found), [0, 11, 20]);
    }
}

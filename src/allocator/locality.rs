//! Spreads a profile's outstanding requests over the hosts that its tasks prefer.

use std::collections::{BTreeMap, BTreeSet};

use super::racks::Racks;
use super::{Host, Locality, Place, Rack};

/// The host and rack rows for `requests` containers, in the order of [`Place`].
///
/// A host needs its share of the executors that the tasks would fill, less those that it has.
/// `executors_on` gives `None` for a host that may not be used. The neediest host is named by
/// every request that has a preference, and the others in proportion.
pub(super) fn plan(
    locality: &Locality,
    task_slots: u32,
    requests: u32,
    racks: &Racks,
    executors_on: impl Fn(&Host) -> Option<u32>,
) -> Vec<(Place, u32)> {
    let executors = u64::from(locality.tasks.div_ceil(task_slots.max(1)));
    let mentions: u64 = locality.tasks_per_host.values().map(|&tasks| u64::from(tasks)).sum();
    if requests == 0 || mentions == 0 {
        return Vec::new();
    }
    let need_of = |(host, &tasks)| {
        let share = (executors * u64::from(tasks)).div_ceil(mentions);
        let need = share.checked_sub(executors_on(host)?.into()).filter(|&need| need > 0)?;
        // Both schedulers pass over a host's row unless its rack has one too.
        Some((host, racks.of(host)?, need))
    };
    let needs: Vec<(&Host, &Rack, u64)> =
        locality.tasks_per_host.iter().filter_map(need_of).collect();
    let local_requests = needs.iter().map(|(.., need)| need).sum::<u64>().min(requests.into());
    let greatest = needs.iter().map(|&(.., need)| need).max().unwrap_or(1);

    let mut rows = Vec::with_capacity(needs.len());
    let mut per_rack = BTreeMap::<&Rack, u32>::new();
    for (host, rack, need) in needs {
        let count = u32::try_from((need * local_requests).div_ceil(greatest)).unwrap_or(requests);
        rows.push((Place::Host(host.clone()), count));
        let in_rack = per_rack.entry(rack).or_default();
        *in_rack = count.max(*in_rack);
    }
    rows.extend(per_rack.into_iter().map(|(rack, count)| (Place::Rack(rack.clone()), count)));
    rows
}

/// The host and rack rows that let any of `hosts` take all `requests`, in the order of [`Place`].
pub(super) fn confine(hosts: &BTreeSet<Host>, requests: u32, racks: &Racks) -> Vec<(Place, u32)> {
    let places = hosts
        .iter()
        .filter(|_| requests > 0)
        .filter_map(|host| Some([Place::Host(host.clone()), Place::Rack(racks.of(host)?.clone())]));
    let places: BTreeSet<_> = places.flatten().collect();
    places.into_iter().map(|place| (place, requests)).collect()
}

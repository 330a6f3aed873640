//! Short ways to write the allocator's inputs.

use std::time::Duration;

use yarnmaster::allocator::*;

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn container(number: i64) -> ContainerId {
    ContainerId { number, attempt: 1, ..ContainerId::default() }
}

pub fn node(host: &str) -> NodeId {
    NodeId { host: host.into(), port: 8041 }
}

pub fn size(memory: u64, vcores: u32) -> Resources {
    Resources { memory: Mebibytes(memory), vcores, ..Resources::default() }
}

pub fn registration() -> Registration {
    let mut max_container = size(8192, 8);
    max_container.custom.insert("yarn.io/gpu".into(), Quantity { value: 2, unit: String::new() });
    Registration { max_container, queue: "default".into(), ..Registration::default() }
}

/// Profile `n` takes `n + 1` GiB.
pub fn target(profile: u32, executors: u32) -> Target {
    let resources = size(1024 * u64::from(profile + 1), 1);
    let profile = Profile { id: ProfileId(profile), resources, task_slots: 4 };
    Target { profile, executors, locality: Locality::default() }
}

pub fn completion(number: i64, exit_status: i32, diagnostics: &str) -> Completion {
    Completion { container: container(number), exit_status, diagnostics: diagnostics.into() }
}

//! One requirement a test. A comment names the public report that it answers, if there is one.

mod allocation;
mod commands;
mod exclusion;
mod failures;
mod locality;
mod losses;
mod observing;
mod pacing;
mod placement;
mod recovery;
mod script;

use yarnmaster::allocator::Settings;

use crate::model::{Dice, World};

/// A model cluster in which nothing goes wrong unless the test says so.
fn cluster(seed: u64, settings: Settings, capacities: &[u32]) -> World {
    World::new(Dice::new(seed), settings, capacities)
}

fn with_failure_limit(max_executor_failures: u32) -> Settings {
    Settings { max_executor_failures, ..Settings::default() }
}

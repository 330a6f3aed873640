//! Turns a driver's wishes into container requests, and grants into executors.
//!
//! Start at [`Allocator`]. `docs/allocation.md` gives the rules that it follows.

// The time is always an argument, so that a simulation can own the clock.
#![deny(clippy::disallowed_methods)]

mod diagnostics;
mod engine;
mod exclusion;
mod executors;
mod exit;
mod failures;
mod history;
mod ids;
mod input;
mod locality;
mod nodes;
mod observations;
mod output;
mod pacing;
mod placement;
mod racks;
mod releases;
mod requests;
mod resources;
pub mod scaling;
mod settings;

pub use engine::Allocator;
pub use ids::*;
pub use input::*;
pub use observations::*;
pub use output::*;
pub use placement::{BadPlacement, Placement};
pub use resources::*;
pub use settings::*;

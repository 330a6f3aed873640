//! Turns a driver's wishes into container requests, and grants into executors.

mod ids;
mod input;
mod output;
mod resources;
mod settings;

pub use ids::*;
pub use input::*;
pub use output::*;
pub use resources::*;
pub use settings::*;

//! The event loop that joins the allocator to YARN and to a driver, and the end of an attempt.

pub mod child;
mod conclusion;
mod container;
mod driver;
mod ending;
mod event_loop;
mod inbox;
pub mod journal;
mod launcher;
mod localization;
mod observer;
mod outcome;
mod steadier;
mod termination;

pub use conclusion::{EarlierFailures, EndingSettings, StagingDirectory, conclude};
pub use container::{Container, ContainerError, claim_resource_manager};
pub use driver::{DriverEnd, MasterEnd, Notice, driver_channel};
pub use ending::{Attempts, Fate, finish};
pub use event_loop::run;
pub use journal::Journal;
pub use outcome::{Outcome, Retry, bad_input, exit_code, mishap};
pub use termination::Termination;

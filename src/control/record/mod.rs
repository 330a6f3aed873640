//! What the master leaves in its container's log folder, and how to read it.
//!
//! The NodeManager serves these files to whoever may view the application, and aggregates them
//! with the other logs. `docs/monitoring.md` gives the format and the limits.

mod files;
mod forgetting;
mod format;
pub mod sample;
mod summary;
mod text;
mod view;
mod writer;

pub use format::{RecordError, VERSION};
pub use summary::{ProfileSummary, RecentExit, Summary};
pub use text::{date, printable, when};
pub use view::{Counts, Ending, Exclusion, Executor, ProfileView, Sample, View, Wait};
pub use writer::keep;

pub use crate::allocator::{Excluded, Exit, ExitKind, Obstacle, WaitReason};
pub use crate::master::journal::{Entry, Fact, Master, Millis, Placement, Size};

/// The history. Read it with [`View::parse`].
pub const RECORD_FILE: &str = "yarnmaster-events.jsonl";
/// The present, whose size does not depend on the history. Read it with [`Summary::parse`].
pub const STATUS_FILE: &str = "yarnmaster-status.json";
/// The same for people.
pub const STATUS_TEXT_FILE: &str = "yarnmaster-status.txt";

#[cfg(test)]
mod tests;

//! Applications whose executors are plain commands: their description, and their master.

mod attempt;
mod description;
mod driver;
mod fleet;
mod launch;
mod ledger;
mod ledger_files;
mod plan;
mod shell;
mod supply;

pub use attempt::{Attempt, run};
pub use description::{Application, Driver, Flags, Mistakes, Shipment, Source};
pub use fleet::{Change, Fleet, Request, Roster};
pub use launch::{MASTER_LINK, master_context};
pub use ledger::Member;
pub use plan::{APPLICATION_TYPE, Plan, StagedFile, staging_folder, staging_root};

//! All that is particular to Spark.

mod am_command;
mod attempt;
mod client_mode;
mod cluster_mode;
pub mod conf;
mod container;
mod conversation;
pub mod jars;
mod launch;
mod profiles;
pub mod quick_close;
pub mod rpc;
mod settings;
mod shim;
mod supply;
pub mod switch;
pub mod unsupported;

pub use attempt::run;

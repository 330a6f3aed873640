//! All that is particular to Spark.

pub mod am_command;
mod attempt;
mod client_mode;
pub mod conf;
mod container;
mod conversation;
pub mod jars;
mod launch;
mod profiles;
pub mod rpc;
mod settings;
mod supply;
pub mod switch;

pub use attempt::run;

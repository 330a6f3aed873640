//! A native YARN ApplicationMaster for Apache Spark.
//!
//! Each module uses only those listed before it in `docs/architecture.md`.

pub mod allocator;
pub mod cli;
pub mod command;
pub mod control;
pub mod hadoop;
pub mod java;
pub mod logging;
pub mod master;
mod redaction;
pub mod spark;
mod trust;
mod units;
pub mod yarn;

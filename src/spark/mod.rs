//! All that is particular to Spark.

pub mod jars;
pub mod rpc;

//! All that is particular to Spark.

pub mod conf;
pub mod jars;
pub mod rpc;

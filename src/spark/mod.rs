//! All that is particular to Spark.

pub mod rpc;

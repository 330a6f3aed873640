//! The driver link against Spark's own jars and RPC layer, with no cluster.

mod driver;
mod endings;
mod jars;
mod messages;
mod security;

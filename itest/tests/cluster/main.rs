//! Tests on real Hadoop daemons with real Spark. They are one binary so that they share a cluster.

mod harness;
mod protos;
mod yarn_clients;

//! Tests on real Hadoop daemons with real Spark. They are one binary so that they share a cluster.

mod hadoop_formats;
mod harness;
mod link_security;
mod protos;
mod staging;
mod yarn_clients;

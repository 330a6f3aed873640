//! Tests on real Hadoop daemons with real Spark. They are one binary so that they share a cluster.

mod diagnostics;
mod executors;
mod final_status;
mod hadoop_formats;
mod harness;
mod jobs;
mod link_security;
mod protos;
mod service_data;
mod staging;
mod web_ui;
mod yarn_clients;

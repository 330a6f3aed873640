//! Tests on real Hadoop daemons with real Spark. They are one binary so that they share a cluster.

mod addresses;
mod cluster_mode;
mod cluster_outcomes;
mod decommissioning;
mod diagnostics;
mod executors;
mod final_status;
mod giving_up;
mod hadoop_formats;
mod harness;
mod install;
mod jobs;
mod kerberos;
mod launch_context;
mod link_security;
mod locality;
mod profiles;
mod protos;
mod service_data;
mod small_container;
mod spark_retries;
mod staging;
mod submit;
mod survival;
mod web_ui;
mod yarn_clients;

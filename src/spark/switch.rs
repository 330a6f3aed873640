//! How this program takes the place of Spark's own master.
//!
//! Spark hard-codes the master's command line, and the NodeManager runs it with `bash -c`. Bash
//! first reads the script that `BASH_ENV` names, and ours runs this program instead.

/// Link names in the master's container. Executors do not get these files.
pub const BINARY_LINK: &str = "__yarnmaster__";
pub const SCRIPT_LINK: &str = "__yarnmaster__.sh";

pub const SCRIPT: &str = include_str!("switch.sh");

/// The variable in which the script finds the `BASH_ENV` that the user had set.
pub const USER_SCRIPT_VARIABLE: &str = "YARNMASTER_USER_BASH_ENV";

//! The `yarnmaster` binary under test.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::tools::output_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Dev,
    Release,
}

/// `$ITEST_YARNMASTER`, else this checkout's binary, built once per run.
pub fn yarnmaster(profile: Profile) -> &'static Path {
    static BUILT: [OnceLock<Result<PathBuf>>; 2] = [const { OnceLock::new() }; 2];
    let binary = BUILT[profile as usize].get_or_init(|| match env::var_os("ITEST_YARNMASTER") {
        Some(chosen) => Ok(path::absolute(chosen)?),
        None => build(profile),
    });
    binary.as_deref().unwrap_or_else(|error| panic!("building yarnmaster: {error:#}"))
}

fn build(profile: Profile) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(crate::workspace()).stderr(Stdio::inherit());
    // Cargo set these for this process. Build scripts that watch them would run again each time.
    let is_own = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| is_own(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    cargo.args(["build", "--bin", "yarnmaster", "--message-format=json-render-diagnostics"]);
    cargo.args(match profile {
        Profile::Dev => ["--quiet"],
        Profile::Release => ["--release"],
    });
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    output_of(&mut cargo)?.lines().find_map(executable).context("cargo named no executable")
}

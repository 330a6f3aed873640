//! A driver that runs in the master's container.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;
use std::{env, io};

use tokio::process::{Child, Command};
use tokio::time::timeout;
use tracing::info;

use crate::command::Attempt;
use crate::control::api::Endpoint;
use crate::hadoop::HDFS_TOKEN_KIND;
use crate::master::{Outcome, child, exit_code, mishap};

const API_FILE: &str = "__yarnmaster_api__.json";
/// For a driver that has called `Finish` to exit by itself.
const EXIT_ALLOWANCE: Duration = Duration::from_secs(10);

pub(super) struct ChildDriver {
    /// It stays in our process group, so that YARN's signals reach it and whatever it starts.
    process: Child,
    allowance: Duration,
}

impl ChildDriver {
    pub fn spawn(command: &[OsString], attempt: &Attempt, api: &Endpoint) -> Result<Self, String> {
        let (program, arguments) = command.split_first().ok_or("the driver has no command")?;
        let spawn = || -> io::Result<Child> {
            child::start_watchdog()?;
            let api_file = env::current_dir()?.join(API_FILE);
            api.write(&api_file)?;
            let tokens = api_file.with_file_name(child::TOKEN_FILE);
            child::write_tokens(&attempt.credentials.only_kind(HDFS_TOKEN_KIND), &tokens)?;
            Command::new(program)
                .args(arguments)
                .envs(&attempt.plan.application.environment)
                .env("HADOOP_TOKEN_FILE_LOCATION", tokens)
                .env("YARNMASTER_API_FILE", api_file)
                .env("YARNMASTER_APPLICATION_ID", attempt.container.id.application.to_string())
                .kill_on_drop(true)
                .spawn()
        };
        let process = spawn().map_err(|cause| format!("cannot start the driver: {cause}"))?;
        info!("Started the driver as process {}", process.id().unwrap_or_default());
        Ok(Self { process, allowance: Duration::ZERO })
    }

    /// An exit code is the driver's last word, but a signal may be this node's doing.
    pub async fn exit(&mut self) -> Outcome {
        match self.process.wait().await.map(|status| (status.code(), status.signal())) {
            Ok((Some(0), _)) => Outcome::success(),
            Ok((Some(code), _)) => Outcome::final_failure(
                exit_code::PROGRAM_FAILED,
                format_args!(
                    "The driver exited with code {code}. Its output is in the master's log."
                ),
            ),
            Ok((None, signal)) => Outcome::failure(
                exit_code::PROGRAM_FAILED,
                format_args!("The driver was ended by signal {}.", signal.unwrap_or_default()),
            ),
            Err(cause) => mishap(format_args!("cannot wait for the driver: {cause}")),
        }
    }

    pub fn expect_exit(&mut self) {
        self.allowance = EXIT_ALLOWANCE;
    }

    pub async fn stop(mut self) {
        let _ = timeout(self.allowance, self.process.wait()).await;
        child::stop(&mut self.process).await;
    }
}

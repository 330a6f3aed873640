//! The command line.

mod am;
mod cluster;
mod endpoint;
mod install;
mod kill;
mod logs;
mod release;
mod remote;
mod report;
mod run;
mod scale;
mod site;
mod status;
mod submit;
mod terminal;

use std::error::Error;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{command, spark};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run spark-submit with yarnmaster as the application's master
    #[command(disable_help_flag = true)]
    Submit {
        /// The arguments of spark-submit
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Run a command in YARN containers, with no JVM
    Run(Box<command::Flags>),
    /// Set the number of executors of an application that `run` has started
    Scale(scale::Options),
    /// End an application, and wait until it has ended
    Kill(kill::Options),
    /// Write the file with which a driver outside the cluster connects to its application
    Endpoint(endpoint::Options),
    /// Show what an application has and what it waits for, or list your applications
    Status(status::Options),
    /// Print the log of an application's master, or of one executor
    Logs(logs::Options),
    /// Write an application's history as one HTML page
    Report(report::Options),
    /// Install yarnmaster for every Spark job of a site, and print the lines for spark-defaults.conf
    Install {
        /// An hdfs: or viewfs: URI, or the path of a folder that every node will have
        #[arg(value_name = "DEST")]
        destination: String,
    },
    /// Be the master of a Spark application; YARN runs this in the application's first container
    #[command(hide = true)]
    Am {
        /// The command line that Spark wrote for its own master
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Be the master of an application that `run` has submitted
    #[command(hide = true)]
    RunAm,
}

pub fn run() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Submit { arguments } => submit::run(arguments),
        Command::Run(flags) => run::run(&flags),
        Command::Scale(options) => block_on(scale::run(options)),
        Command::Kill(options) => block_on(kill::run(options)),
        Command::Endpoint(options) => block_on(endpoint::run(options)),
        Command::Status(options) => status::run(options),
        Command::Logs(options) => logs::run(options),
        Command::Report(options) => report::run(options),
        Command::Install { destination } => install::run(&destination),
        Command::Am { command } => am::run(async |journal| spark::run(&command, journal).await),
        Command::RunAm => am::run(command::run),
    };
    result.unwrap_or_else(|cause| {
        terminal::note(cause);
        ExitCode::FAILURE
    })
}

/// Runs a command that talks to the cluster.
fn block_on<T>(
    command: impl Future<Output = Result<T, Box<dyn Error>>>,
) -> Result<T, Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A DNS look-up that hangs must not keep the command from returning.
    runtime.shutdown_background();
    result
}

//! The command line.

mod am;
mod cluster;
mod install;
mod release;
mod run;
mod site;
mod submit;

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
    CommandAm,
}

pub fn run() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Submit { arguments } => submit::run(arguments),
        Command::Run(flags) => run::run(&flags),
        Command::Install { destination } => install::run(&destination),
        Command::Am { command } => am::run(spark::run(&command)),
        Command::CommandAm => am::run(command::run()),
    };
    result.unwrap_or_else(|cause| {
        eprintln!("yarnmaster: {cause}");
        ExitCode::FAILURE
    })
}

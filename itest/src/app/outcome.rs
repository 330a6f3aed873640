//! The end of an application, and what is checked about every one.

use std::process::ExitStatus;

use super::{Am, App, CLASS_LIST, DeployMode};
use crate::jvm::ClassArchive;
use crate::{Report, logs, must, wait_for, wait_until};

/// Every JVM of the cluster prints this first.
const JVM_GREETING: &str = "Picked up JAVA_TOOL_OPTIONS";
/// The name of stock's logger, which is in each line that it logs itself.
const STOCK_LOGGER: &str = " ApplicationMaster: ";

#[derive(Debug)]
pub struct Outcome {
    /// Of the submit command.
    pub status: ExitStatus,
    pub report: Report,
}

impl App<'_> {
    /// Lets lines with this text pass the check of the driver's log.
    pub fn expect_error(&mut self, text: &str) {
        self.expected_errors.push(text.into());
    }

    /// For a driver whose application fails under it, which logs whatever step that interrupts.
    pub fn expect_any_errors(&mut self) {
        self.expect_error("");
    }

    /// Closes the input, and waits for the submit command, which need not have submitted anything.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        if self.mode == DeployMode::Cluster && self.commands_sent > 0 {
            // A named pipe loses what it holds if its last writer closes before a reader opens.
            self.tell("stop 0");
        } else {
            self.input = None;
        }
        wait_for("the submit command to end", || self.submitter.status())
    }

    /// Waits for the end, whatever it is. Then checks that the AM was the one asked for, that no
    /// container is left, and that the driver logged no unexpected error.
    #[track_caller]
    pub fn finish(&mut self) -> Outcome {
        let status = self.wait_for_exit();
        let id = self.id();
        let report = wait_for("YARN to end the application", || {
            self.cluster.report(id).ok().filter(Report::has_ended)
        });
        wait_until("all containers to end", || {
            self.containers().iter().all(|container| container.process().is_none())
        });
        self.turn = None;
        self.check_am();
        let log = self.driver_log();
        let errors = logs::unexpected_errors(&log, &self.expected_errors);
        assert!(errors.is_empty(), "unexpected errors in the driver's log: {errors:#?}");
        Outcome { status, report }
    }

    /// [`Self::finish`], which must be a success that leaves no staging folder.
    #[track_caller]
    pub fn succeed(&mut self) -> Outcome {
        let outcome = self.finish();
        assert!(outcome.status.success(), "{outcome:#?}");
        assert_eq!(outcome.report.final_status, "SUCCEEDED");
        assert!(!self.staging_exists(), "the staging folder is left");
        must(ClassArchive::of(&self.spark.jars()).learn(&[self.dir.join(CLASS_LIST)]));
        outcome
    }

    /// How many JVMs yarnmaster says that it has started for the staging file system.
    pub fn staging_jvms(&self) -> usize {
        self.am_log().matches("Starting a JVM to ").count()
    }

    #[track_caller]
    fn check_am(&self) {
        let log = self.am_log();
        match self.am {
            Am::Stock => assert!(log.contains(STOCK_LOGGER), "Spark's AM did not run"),
            Am::Unmanaged => assert!(self.am_containers().is_empty(), "an AM had a container"),
            Am::Yarnmaster => {
                assert!(log.contains("yarnmaster"), "yarnmaster did not run");
                assert!(!log.contains(STOCK_LOGGER), "Spark's AM ran");
                assert!(!log.contains("panicked at"), "yarnmaster panicked");
                let is_driver = self.mode == DeployMode::Cluster;
                let jvms = log.matches(JVM_GREETING).count();
                assert!(is_driver || jvms <= self.staging_jvms(), "a JVM ran as the AM");
            }
        }
    }
}

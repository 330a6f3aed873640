//! How an attempt ended.

use std::fmt::Display;

use crate::allocator::{GiveUp, GiveUpCause};
use crate::yarn::FinalStatus;

/// The codes of Spark's own master, which operators and schedulers know.
pub mod exit_code {
    pub const CANNOT_RUN: i32 = 10;
    pub const EXECUTOR_FAILURES: i32 = 11;
    pub const HEARTBEAT_FAILURES: i32 = 12;
    pub const NO_CONTEXT: i32 = 13;
    pub const PROGRAM_FAILED: i32 = 15;
    pub const STOPPED_EARLY: i32 = 16;
    pub const DRIVER_DISCONNECTED: i32 = 17;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Zero for success alone.
    pub exit_code: i32,
    /// For the application's diagnostics.
    pub message: String,
    pub retry: Retry,
    /// The owner has told the master to kill the application.
    pub is_killed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The application ends here: it succeeded, or another attempt could do no better.
    Never,
    IfAttemptsRemain,
    /// The attempt was ended from outside. Only YARN knows why, and whether it counts.
    UpToYarn,
}

impl Outcome {
    pub fn success() -> Self {
        Self { exit_code: 0, message: String::new(), retry: Retry::Never, is_killed: false }
    }

    pub fn failure(exit_code: i32, message: impl Display) -> Self {
        let message = message.to_string();
        Self { exit_code, message, retry: Retry::IfAttemptsRemain, is_killed: false }
    }

    pub fn final_failure(exit_code: i32, message: impl Display) -> Self {
        Self { retry: Retry::Never, ..Self::failure(exit_code, message) }
    }

    pub fn ended_by_yarn(exit_code: i32, message: impl Display) -> Self {
        Self { retry: Retry::UpToYarn, ..Self::failure(exit_code, message) }
    }

    pub fn killed(message: impl Display) -> Self {
        Self { is_killed: true, ..Self::final_failure(exit_code::STOPPED_EARLY, message) }
    }

    pub fn final_status(&self) -> FinalStatus {
        match self.exit_code {
            0 => FinalStatus::Succeeded,
            _ if self.is_killed => FinalStatus::Killed,
            _ => FinalStatus::Failed,
        }
    }

    pub fn is_success(&self) -> bool {
        self.exit_code == 0
    }
}

/// A failure that every attempt would meet.
pub fn bad_input(cause: impl ToString) -> Outcome {
    Outcome::final_failure(exit_code::CANNOT_RUN, sentence(cause))
}

/// A failure that may be this node's or this moment's.
pub fn mishap(cause: impl ToString) -> Outcome {
    Outcome::failure(exit_code::CANNOT_RUN, sentence(cause))
}

fn sentence(cause: impl ToString) -> String {
    format!("The application master failed: {}", cause.to_string())
}

impl From<GiveUp> for Outcome {
    fn from(GiveUp { cause, message }: GiveUp) -> Self {
        use exit_code::*;
        match cause {
            GiveUpCause::TooManyExecutorFailures | GiveUpCause::NoUsableNodes => {
                Self::failure(EXECUTOR_FAILURES, message)
            }
            GiveUpCause::ImpossibleRequest => Self::final_failure(CANNOT_RUN, message),
            GiveUpCause::HeartbeatFailures => Self::failure(HEARTBEAT_FAILURES, message),
            GiveUpCause::AttemptGone => Self::ended_by_yarn(HEARTBEAT_FAILURES, message),
        }
    }
}

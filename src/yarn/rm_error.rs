//! What can go wrong with the ResourceManager, and what its exceptions mean.

use std::time::Duration;

use super::ipc::CallError;
use crate::hadoop::ConfigError;

#[derive(Debug, thiserror::Error)]
pub enum RmError {
    #[error(transparent)]
    Settings(#[from] ConfigError),
    /// The ResourceManager has ended this attempt, and decides by itself what happens next.
    #[error("the ResourceManager no longer knows this attempt: {0}")]
    AttemptGone(CallError),
    #[error("{method} failed at the ResourceManager at {address}: {error}")]
    Call { method: &'static str, address: String, error: CallError },
    #[error("the ResourceManager did not confirm the application's end within {0:?}")]
    Unconfirmed(Duration),
}

impl RmError {
    pub fn is_attempt_gone(&self) -> bool {
        matches!(self, Self::AttemptGone(_))
    }

    pub(super) fn of_call(method: &'static str, address: &str, error: CallError) -> Self {
        match Objection::of(&error) {
            Some(Objection::AttemptGone) => Self::AttemptGone(error),
            _ => Self::Call { method, address: address.to_owned(), error },
        }
    }

    /// Whether asking again could help. It cannot once we are not let in.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            Self::Call { error: CallError::Authentication(_), .. } => false,
            Self::Call { error, .. } => !error.is_invalid_token(),
            _ => false,
        }
    }

    pub(super) fn objection(&self) -> Option<Objection> {
        match self {
            Self::AttemptGone(error) | Self::Call { error, .. } => Objection::of(error),
            _ => None,
        }
    }
}

/// An exception that calls for more than trying again. None of them moves the response id on, and
/// the ResourceManager has acted on no part of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Objection {
    AttemptGone,
    /// The ResourceManager has restarted or failed over.
    NotRegistered,
    AlreadyRegistered,
    WrongResponseId {
        expected: i32,
    },
    InvalidRequest,
}

impl Objection {
    fn of(error: &CallError) -> Option<Self> {
        let exception = error.exception()?;
        let says = |text| exception.message().contains(text);
        match exception.name() {
            "ApplicationAttemptNotFoundException" => Some(Self::AttemptGone),
            // How a new connection learns the same. A restarted ResourceManager recovers its
            // attempts before it listens, so this is never a matter of coming too early.
            "InvalidToken" if says("not found in AMRMTokenSecretManager") => {
                Some(Self::AttemptGone)
            }
            "ApplicationMasterNotRegisteredException" => Some(Self::NotRegistered),
            "InvalidApplicationMasterRequestException" => {
                if says("doesn't exist in cache") {
                    return Some(Self::AttemptGone);
                }
                if says("is already registered") {
                    return Some(Self::AlreadyRegistered);
                }
                let (_, rest) = exception.message().split_once("expect responseId to be ")?;
                let expected = rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
                Some(Self::WrongResponseId { expected })
            }
            "InvalidResourceRequestException"
            | "InvalidLabelResourceRequestException"
            | "InvalidResourceBlacklistRequestException"
            | "InvalidContainerReleaseException" => Some(Self::InvalidRequest),
            _ => None,
        }
    }
}

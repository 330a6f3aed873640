//! What can go wrong on the link.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::frame::FrameError;
use super::outgoing::EncodeError;
use super::scala::MessageError;

/// Its text is whole, causes included, as YARN's diagnostics need it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot {step} the driver at {address}: {fault}")]
pub struct LinkError {
    pub step: &'static str,
    /// `host:port`.
    pub address: Arc<str>,
    pub fault: Arc<LinkFault>,
}

#[derive(Debug, thiserror::Error)]
pub enum LinkFault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("no answer within {0:?}")]
    TimedOut(Duration),
    #[error("the connection is closed")]
    Closed,
    #[error("it answered with an error: {0}")]
    Refused(String),
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error("its answer is unreadable: {0}")]
    Answer(#[from] MessageError),
    #[error(transparent)]
    Encode(#[from] EncodeError),
}

impl LinkFault {
    /// Keeps the messages of a Java stack trace, on one line and without its frames.
    pub(super) fn refused(trace: &str) -> Self {
        let messages = trace.lines().filter(|line| !line.starts_with('\t'));
        let text = messages.collect::<Vec<_>>().join(" ");
        Self::Refused(text.chars().filter(|c| !c.is_control()).take(1000).collect())
    }
}

//! What can go wrong on the link.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::frame::FrameError;
use super::outgoing::EncodeError;
use super::scala::MessageError;
use super::security::SecurityError;

const MAX_SUMMARY_CHARS: usize = 1000;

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
    #[error(transparent)]
    Security(#[from] SecurityError),
}

/// The messages of a Java stack trace, on one line and without its frames.
pub(super) fn summary(trace: &[u8]) -> String {
    let trace = String::from_utf8_lossy(trace);
    let messages: Vec<_> = trace.lines().filter(|line| !line.starts_with('\t')).collect();
    messages.join(" ").chars().filter(|c| !c.is_control()).take(MAX_SUMMARY_CHARS).collect()
}

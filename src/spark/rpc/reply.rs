//! The driver's calls as the link hands them over, each with the means to answer it.

use std::fmt;

use bytes::Bytes;
use tracing::warn;

use super::error::LinkError;
use super::frame::Frame;
use super::incoming::{Call, ExecutorRequest};
use super::link::DriverLink;
use super::outgoing::{EncodeError, Encoder};
use crate::allocator::{ExecutorId, Loss};

pub enum Incoming {
    RequestExecutors(ExecutorRequest, Ack),
    KillExecutors(Vec<ExecutorId>, Ack),
    LossReason(ExecutorId, LossReply),
    /// Hadoop credentials in their Writable form.
    UpdateTokens(Vec<u8>),
    /// More calls follow, and need their answers.
    Shutdown {
        exit_code: i32,
    },
    /// The last item, unless the driver closed the link cleanly.
    Broken(LinkError),
}

/// If dropped, it tells the driver that the call failed.
pub struct Ack(Responder);

/// If dropped, it tells the driver that the call failed.
pub struct LossReply(Responder);

impl Ack {
    pub fn send(self) {
        self.0.answer(|encoder| encoder.acknowledgement());
    }
}

impl LossReply {
    pub fn send(self, loss: &Loss) {
        self.0.answer(|encoder| encoder.loss_reason(loss));
    }
}

impl Incoming {
    /// `id` is that of a request; a one-way message has none.
    pub(super) fn accept(link: DriverLink, id: Option<i64>, body: &[u8]) -> Option<Self> {
        let mut responder = Responder::new(link, id);
        Some(match Call::decode(body) {
            Ok(Call::RequestExecutors(request)) => Self::RequestExecutors(request, Ack(responder)),
            Ok(Call::KillExecutors(ids)) => Self::KillExecutors(ids, Ack(responder)),
            Ok(Call::LossReason(id)) => Self::LossReason(id, LossReply(responder)),
            Ok(Call::UpdateTokens(tokens)) => Self::UpdateTokens(tokens),
            Ok(Call::Shutdown { exit_code }) => Self::Shutdown { exit_code },
            Err(error) => {
                warn!("Ignoring a message from the driver: {error}");
                responder.fail(format_args!("cannot read the message: {error}"));
                return None;
            }
        })
    }
}

impl fmt::Debug for Incoming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RequestExecutors(request, _) => request.fmt(f),
            Self::KillExecutors(ids, _) => write!(f, "KillExecutors({ids:?})"),
            Self::LossReason(id, _) => write!(f, "LossReason({id})"),
            Self::UpdateTokens(tokens) => write!(f, "UpdateTokens({} bytes)", tokens.len()),
            Self::Shutdown { exit_code } => write!(f, "Shutdown({exit_code})"),
            Self::Broken(error) => write!(f, "Broken({error})"),
        }
    }
}

struct Responder {
    link: DriverLink,
    /// The request, while an answer to it is owed.
    id: Option<i64>,
}

impl Responder {
    fn new(link: DriverLink, id: Option<i64>) -> Self {
        link.shared.state.lock().answers_owed += usize::from(id.is_some());
        Self { link, id }
    }

    fn answer(mut self, encode: impl FnOnce(Encoder<'_>) -> Result<Bytes, EncodeError>) {
        match encode(self.link.encoder()) {
            Ok(body) => self.settle(|id| Frame::Response { id, body }),
            Err(error) => {
                warn!("Cannot answer the driver: {error}");
                self.fail(format_args!("cannot write the answer: {error}"));
            }
        }
    }

    fn fail(&mut self, problem: fmt::Arguments<'_>) {
        self.settle(|id| Frame::Failure { id, body: format!("yarnmaster {problem}").into() });
    }

    fn settle(&mut self, frame: impl FnOnce(i64) -> Frame) {
        if let Some(id) = self.id.take() {
            self.link.shared.state.lock().answers_owed -= 1;
            self.link.send(frame(id));
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        self.fail(format_args!("has no answer to this call"));
    }
}

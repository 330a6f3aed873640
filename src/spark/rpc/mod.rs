//! The link to Spark's driver: one TCP connection that carries calls both ways.

pub(super) mod classes;
mod connection;
mod error;
mod frame;
mod incoming;
mod link;
mod outgoing;
mod reply;
mod scala;
mod security;
mod wire;

pub use error::{LinkError, LinkFault};
pub use frame::{Frame, FrameError, MAX_FRAME_BYTES};
pub use incoming::{Call, ExecutorRequest, ResourceProfile};
pub use link::{DriverLink, LinkSettings};
pub use reply::{Ack, Incoming, LossReply};
pub use scala::MessageError;
pub use security::{LinkSecurity, SecurityError};

#[cfg(test)]
mod tests;

//! Authentication and encryption of the link. Nothing here falls back to a weaker mode.

mod aes;
mod cipher;
mod key_exchange;
mod sasl;
mod settings;
mod tls;

use std::path::PathBuf;

use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::codec::Framed;
use tokio_util::either::Either;
use tracing::{info, warn};

pub use self::cipher::Ciphered;
pub use self::settings::LinkSecurity;
use self::settings::Method;
use super::error::LinkFault;
use super::frame::Frame;
use super::wire::{Codec, Wire};
use crate::java::DataError;
use crate::spark::jars::SparkJars;

/// Both handshakes give this as the application's id.
const USER: &[u8] = b"sparkSaslUser";

#[derive(Debug, thiserror::Error)]
pub enum SecurityError {
    #[error("it refused our authentication, so its secret or its settings differ from ours: {0}")]
    Rejected(String),
    #[error("it did not prove that it knows the application's secret")]
    Impostor,
    #[error(
        "it does not offer the encryption that spark.authenticate.enableSaslEncryption demands"
    )]
    Unencrypted,
    #[error("SASL failed: {0}")]
    Sasl(String),
    #[error("it sent something else than the next step of authentication")]
    OutOfTurn,
    #[error("its step of authentication is malformed: {0}")]
    Malformed(#[from] DataError),
    #[error("a message failed its integrity check")]
    Tampered,
    #[error("the system's cryptography failed")]
    Crypto,
    #[error("cannot read the trusted certificates in {path}: {cause}")]
    TrustStore { path: PathBuf, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error("the TLS handshake failed: {0}")]
    Tls(std::io::Error),
}

impl From<ring::error::Unspecified> for SecurityError {
    fn from(_: ring::error::Unspecified) -> Self {
        Self::Crypto
    }
}

/// Runs the handshakes that the settings call for.
pub async fn establish(
    socket: TcpStream,
    security: &LinkSecurity,
    jars: &SparkJars,
) -> Result<Wire, LinkFault> {
    let handshakes = async {
        let socket = Ciphered::new(socket);
        let socket = match &security.tls {
            Some(tls) if jars.has_rpc_tls() => {
                Either::Right(Box::new(tls::connect(socket, tls).await?))
            }
            Some(_) => {
                warn!("spark.ssl.rpc.enabled has no effect: this Spark has no TLS for RPC");
                Either::Left(socket)
            }
            None => Either::Left(socket),
        };
        let mut wire = Framed::new(socket, Codec);
        if let Some((secret, method)) = &security.authentication {
            authenticate(&mut wire, &secret.0, *method).await?;
        }
        Ok(wire)
    };
    timeout(security.timeout, handshakes)
        .await
        .map_err(|_| LinkFault::TimedOut(security.timeout))?
}

async fn authenticate(wire: &mut Wire, secret: &[u8], method: Method) -> Result<(), LinkFault> {
    let cipher = match method {
        Method::Sasl { encrypt } => sasl::authenticate(wire, secret, encrypt).await?,
        Method::KeyExchange { mode, version } => {
            Some(key_exchange::authenticate(wire, secret, mode, version).await?)
        }
    };
    info!("Authenticated with the driver by {method}");
    let Some(cipher) = cipher else { return Ok(()) };
    // Bytes that came before the switch would pass for protected ones.
    let has_unread_frames = !wire.read_buffer().is_empty();
    // Spark puts its cipher next to the socket, so with TLS on too it encrypts TLS's records.
    let socket = match wire.get_mut() {
        Either::Left(socket) => socket,
        Either::Right(tls) => tls.get_mut().0,
    };
    if has_unread_frames || socket.has_unread_bytes() {
        return Err(SecurityError::OutOfTurn.into());
    }
    socket.switch_to(cipher);
    Ok(())
}

/// One round of a handshake. Its bodies have no envelope and no Java stream.
async fn exchange(wire: &mut Wire, body: Vec<u8>) -> Result<Bytes, LinkFault> {
    wire.send(Frame::Request { id: 0, body: body.into() }).await?;
    match wire.next().await.ok_or(LinkFault::Closed)?? {
        Frame::Response { body, .. } => Ok(body),
        Frame::Failure { body, .. } => {
            Err(SecurityError::Rejected(super::error::summary(&body)).into())
        }
        Frame::Request { .. } | Frame::OneWay { .. } => Err(SecurityError::OutOfTurn.into()),
    }
}

#[cfg(test)]
mod tests;

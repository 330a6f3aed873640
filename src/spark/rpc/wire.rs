//! The socket, as a stream and a sink of frames.

use std::time::Duration;

use bytes::BytesMut;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::client::TlsStream;
use tokio_util::codec::{Decoder, Encoder, Framed};
use tokio_util::either::Either;

use super::error::LinkFault;
use super::frame::{Frame, FrameError};
use super::link::LinkSettings;
use super::security::{self, Ciphered};
use crate::spark::jars::SparkJars;

/// Keeps firewalls from forgetting a quiet link, and notices a driver whose host has vanished.
const KEEP_ALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(60));

pub type Wire = Framed<Either<Ciphered, Box<TlsStream<Ciphered>>>, Codec>;

pub async fn connect(settings: &LinkSettings, jars: &SparkJars) -> Result<Wire, LinkFault> {
    let address = (settings.host.trim_matches(['[', ']']), settings.port);
    let limit = settings.connect_timeout;
    let socket = timeout(limit, TcpStream::connect(address))
        .await
        .map_err(|_| LinkFault::TimedOut(limit))??;
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&KEEP_ALIVE)?;
    security::establish(socket, &settings.security, jars).await
}

pub struct Codec;

impl Decoder for Codec {
    type Item = Frame;
    type Error = LinkFault;

    fn decode(&mut self, input: &mut BytesMut) -> Result<Option<Frame>, LinkFault> {
        Ok(Frame::decode(input)?)
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> Result<Option<Frame>, LinkFault> {
        match self.decode(input)? {
            None if !input.is_empty() => Err(FrameError::CutShort.into()),
            frame => Ok(frame),
        }
    }
}

impl Encoder<Frame> for Codec {
    type Error = LinkFault;

    fn encode(&mut self, frame: Frame, out: &mut BytesMut) -> Result<(), LinkFault> {
        frame.encode(out);
        Ok(())
    }
}

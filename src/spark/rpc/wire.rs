//! The socket, as a stream and a sink of frames.

use std::time::Duration;

use bytes::BytesMut;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::codec::{Decoder, Encoder, Framed};

use super::error::LinkFault;
use super::frame::{Frame, FrameError};
use super::link::LinkSettings;

/// Keeps firewalls from forgetting a quiet link, and notices a driver whose host has vanished.
const KEEP_ALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(60));

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub type Wire = Framed<Box<dyn Socket>, Codec>;

pub async fn connect(settings: &LinkSettings) -> Result<Wire, LinkFault> {
    let address = (settings.host.trim_matches(['[', ']']), settings.port);
    let limit = settings.connect_timeout;
    let socket = timeout(limit, TcpStream::connect(address))
        .await
        .map_err(|_| LinkFault::TimedOut(limit))??;
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&KEEP_ALIVE)?;
    Ok(Framed::new(Box::new(socket), Codec))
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

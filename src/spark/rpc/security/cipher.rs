//! A socket that can begin to encrypt in mid-stream.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use futures::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_util::codec::{Decoder, Encoder, Framed};

use crate::spark::rpc::error::LinkFault;

/// Fits one SASL buffer of the usual 64 KiB, and one AES-GCM segment.
pub const MAX_SEALED_BYTES: usize = 32_000;

pub trait Cipher: Send {
    /// Appends the encrypted form of at most [`MAX_SEALED_BYTES`].
    fn seal(&mut self, plain: &[u8], out: &mut BytesMut) -> Result<(), LinkFault>;

    /// Takes a unit from the front of `input` and decrypts it, if all of one is there.
    fn open(&mut self, input: &mut BytesMut) -> Result<Option<BytesMut>, LinkFault>;
}

pub struct Ciphered {
    units: Framed<TcpStream, Units>,
    unread: BytesMut,
}

impl Ciphered {
    pub(super) fn new(socket: TcpStream) -> Self {
        Self { units: Framed::new(socket, Units(None)), unread: BytesMut::new() }
    }

    pub(super) fn socket(&self) -> &TcpStream {
        self.units.get_ref()
    }

    pub(super) fn has_unread_bytes(&self) -> bool {
        !self.unread.is_empty()
    }

    pub(super) fn switch_to(&mut self, cipher: Box<dyn Cipher>) {
        self.units.codec_mut().0 = Some(cipher);
    }
}

struct Units(Option<Box<dyn Cipher>>);

impl Decoder for Units {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        match &mut self.0 {
            _ if input.is_empty() => Ok(None),
            Some(cipher) => cipher.open(input).map_err(io::Error::other),
            None => Ok(Some(input.split())),
        }
    }
}

impl Encoder<&[u8]> for Units {
    type Error = io::Error;

    fn encode(&mut self, plain: &[u8], out: &mut BytesMut) -> io::Result<()> {
        match &mut self.0 {
            Some(cipher) => cipher.seal(plain, out).map_err(io::Error::other)?,
            None => out.extend_from_slice(plain),
        }
        Ok(())
    }
}

impl AsyncRead for Ciphered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty() {
            let Some(unit) = ready!(self.units.poll_next_unpin(cx)) else { break };
            self.unread = unit?;
        }
        let length = self.unread.len().min(out.remaining());
        out.put_slice(&self.unread.split_to(length));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Ciphered {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        plain: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.units.poll_ready_unpin(cx))?;
        let length = plain.len().min(MAX_SEALED_BYTES);
        Poll::Ready(self.units.start_send_unpin(&plain[..length]).map(|()| length))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.units.poll_flush_unpin(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.units.poll_close_unpin(cx)
    }
}

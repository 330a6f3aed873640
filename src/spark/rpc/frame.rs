//! The frames of Spark's transport.

use bytes::{Buf, BufMut, Bytes, BytesMut};

use crate::java::{DataError, DataInput};

/// A request with preferences for 5,000 hosts takes about 0.3 MiB.
pub const MAX_FRAME_BYTES: usize = 16 << 20;

pub(super) const LENGTH_BYTES: usize = 8;
const REQUEST: u8 = 3;
const RESPONSE: u8 = 4;
const FAILURE: u8 = 5;
const ONE_WAY: u8 = 9;

/// It has no `Debug` outside tests, because bodies carry tokens.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub enum Frame {
    Request {
        id: i64,
        body: Bytes,
    },
    Response {
        id: i64,
        body: Bytes,
    },
    /// The body is a stack trace in UTF-8.
    Failure {
        id: i64,
        body: Bytes,
    },
    OneWay {
        body: Bytes,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error(
        "a frame claims {0} bytes, and the limit is {MAX_FRAME_BYTES}; is this Spark's RPC port, with the same security settings?"
    )]
    BadLength(u64),
    #[error("a frame has type {0}, which is not RPC")]
    BadType(u8),
    #[error("a frame is malformed: {0}")]
    Malformed(#[from] DataError),
    #[error("the connection ended in the middle of a frame")]
    CutShort,
}

impl Frame {
    /// Takes a frame from the front of `input`, if all of it is there.
    pub fn decode(input: &mut BytesMut) -> Result<Option<Self>, FrameError> {
        let Some(whole) = split_counted(input)? else { return Ok(None) };
        let whole = whole.freeze();
        let mut rest = &whole[..];
        let kind = rest.u8()?;
        let id = match kind {
            REQUEST | RESPONSE | FAILURE => rest.i64()?,
            ONE_WAY => 0,
            other => return Err(FrameError::BadType(other)),
        };
        let body = whole.slice_ref(rest.sized()?);
        Ok(Some(match kind {
            REQUEST => Self::Request { id, body },
            RESPONSE => Self::Response { id, body },
            FAILURE => Self::Failure { id, body },
            _ => Self::OneWay { body },
        }))
    }

    pub fn encode(&self, out: &mut BytesMut) {
        let (kind, id, body) = match self {
            Self::Request { id, body } => (REQUEST, Some(id), body),
            Self::Response { id, body } => (RESPONSE, Some(id), body),
            Self::Failure { id, body } => (FAILURE, Some(id), body),
            Self::OneWay { body } => (ONE_WAY, None, body),
        };
        let header = LENGTH_BYTES + 1 + id.map_or(0, size_of_val) + 4;
        out.put_u64((header + body.len()) as u64);
        out.put_u8(kind);
        if let Some(id) = id {
            out.put_i64(*id);
        }
        put_sized(out, body);
    }
}

/// Takes what follows a 64-bit length that counts itself, if all of it is there.
pub(super) fn split_counted(input: &mut BytesMut) -> Result<Option<BytesMut>, FrameError> {
    let Ok(claimed) = (&input[..]).try_get_u64() else { return Ok(None) };
    if !(LENGTH_BYTES as u64 + 1..=MAX_FRAME_BYTES as u64).contains(&claimed) {
        return Err(FrameError::BadLength(claimed));
    }
    let length = claimed as usize;
    Ok((input.len() >= length).then(|| input.split_to(length).split_off(LENGTH_BYTES)))
}

pub(super) fn put_sized(out: &mut impl BufMut, bytes: &[u8]) {
    out.put_u32(bytes.len() as u32);
    out.put_slice(bytes);
}

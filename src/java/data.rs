//! The encodings of `java.io.DataInput` and `DataOutput` that `bytes` lacks.

use std::borrow::Cow;

use bytes::{Buf, BufMut, TryGetError};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DataError {
    #[error("the data ends too soon")]
    Truncated,
    #[error("a length is negative")]
    NegativeLength,
    #[error("a string is not modified UTF-8")]
    BadText,
    #[error("a name is longer than 65,535 bytes")]
    LongText,
}

impl From<TryGetError> for DataError {
    fn from(_: TryGetError) -> Self {
        Self::Truncated
    }
}

/// Bounds-checked reads that advance a slice. Numbers are big-endian.
pub trait DataInput<'a>: Buf {
    fn bytes(&mut self, length: usize) -> Result<&'a [u8], DataError>;

    fn u8(&mut self) -> Result<u8, DataError> {
        Ok(self.try_get_u8()?)
    }

    fn u16(&mut self) -> Result<u16, DataError> {
        Ok(self.try_get_u16()?)
    }

    fn i32(&mut self) -> Result<i32, DataError> {
        Ok(self.try_get_i32()?)
    }

    fn i64(&mut self) -> Result<i64, DataError> {
        Ok(self.try_get_i64()?)
    }

    /// A signed 32-bit length.
    fn length(&mut self) -> Result<usize, DataError> {
        self.i32()?.try_into().map_err(|_| DataError::NegativeLength)
    }

    /// Bytes after their 32-bit length.
    fn sized(&mut self) -> Result<&'a [u8], DataError> {
        let length = self.length()?;
        self.bytes(length)
    }

    fn text(&mut self, length: usize) -> Result<Cow<'a, str>, DataError> {
        cesu8::from_java_cesu8(self.bytes(length)?).map_err(|_| DataError::BadText)
    }

    /// Text after its 16-bit length.
    fn utf(&mut self) -> Result<Cow<'a, str>, DataError> {
        let length = self.u16()?;
        self.text(length.into())
    }
}

impl<'a> DataInput<'a> for &'a [u8] {
    fn bytes(&mut self, length: usize) -> Result<&'a [u8], DataError> {
        self.split_off(..length).ok_or(DataError::Truncated)
    }
}

pub fn put_utf(out: &mut Vec<u8>, text: &str) -> Result<(), DataError> {
    let bytes = cesu8::to_java_cesu8(text);
    out.put_u16(bytes.len().try_into().map_err(|_| DataError::LongText)?);
    out.put_slice(&bytes);
    Ok(())
}

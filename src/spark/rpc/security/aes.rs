//! The two ciphers of `spark.network.crypto`.

use aes::{Aes128, Aes256};
use bytes::{BufMut, BytesMut};
use ctr::Ctr128BE;
use ctr::cipher::{KeyIvInit, StreamCipher};
use ring::aead::{AES_128_GCM, AES_256_GCM, Aad, LessSafeKey, MAX_TAG_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, KeyType, Salt};
use ring::rand::{SecureRandom, SystemRandom};

use super::SecurityError;
use super::cipher::Cipher;
use crate::java::DataInput;
use crate::spark::rpc::error::LinkFault;
use crate::spark::rpc::frame::{LENGTH_BYTES, split_counted};

const AES_256_KEY_BYTES: usize = 32;
/// A segment's size, its tag included. The last one of a message may be shorter.
const SEGMENT_BYTES: usize = 32 << 10;
const NONCE_PREFIX_BYTES: usize = 7;

/// One key stream each way over all bytes. It hides them, but does not show tampering.
pub struct Ctr {
    reading: KeyStream,
    writing: KeyStream,
}

type KeyStream = Box<dyn FnMut(&mut [u8]) + Send>;

impl Ctr {
    pub fn new(key: &[u8], reading_iv: &[u8], writing_iv: &[u8]) -> Result<Self, SecurityError> {
        fn stream<C: KeyIvInit + StreamCipher + Send + 'static>(
            key: &[u8],
            iv: &[u8],
        ) -> Result<KeyStream, SecurityError> {
            let mut cipher = C::new_from_slices(key, iv).map_err(|_| SecurityError::Crypto)?;
            Ok(Box::new(move |bytes| cipher.apply_keystream(bytes)))
        }
        let stream = match key.len() {
            AES_256_KEY_BYTES => stream::<Ctr128BE<Aes256>>,
            _ => stream::<Ctr128BE<Aes128>>,
        };
        Ok(Self { reading: stream(key, reading_iv)?, writing: stream(key, writing_iv)? })
    }
}

impl Cipher for Ctr {
    fn seal(&mut self, plain: &[u8], out: &mut BytesMut) -> Result<(), LinkFault> {
        let start = out.len();
        out.put_slice(plain);
        (self.writing)(&mut out[start..]);
        Ok(())
    }

    fn open(&mut self, input: &mut BytesMut) -> Result<Option<BytesMut>, LinkFault> {
        (self.reading)(input);
        Ok(Some(input.split()))
    }
}

/// Holds the session's key. Each message is its length, then a stream in Tink's AES-GCM-HKDF
/// format: a header (its own size, a salt, a nonce prefix) and segments.
pub struct Gcm(pub Vec<u8>);

impl Gcm {
    fn header_bytes(&self) -> usize {
        1 + self.0.len() + NONCE_PREFIX_BYTES
    }

    /// The key depends on the message's length, so a message cannot be cut short unnoticed.
    fn message_key(&self, salt: &[u8], length: usize) -> Result<LessSafeKey, SecurityError> {
        gcm_key(&derive(&self.0, salt, &(length as u64).to_be_bytes(), self.0.len())?)
    }

    fn seal_segment(&self, plain: &[u8], out: &mut BytesMut) -> Result<(), SecurityError> {
        let length = LENGTH_BYTES + self.header_bytes() + plain.len() + MAX_TAG_LEN;
        let (salt, prefix) = (random(self.0.len())?, random(NONCE_PREFIX_BYTES)?);
        let mut segment = plain.to_vec();
        let key = self.message_key(&salt, length)?;
        key.seal_in_place_append_tag(nonce(&prefix, 0, true)?, Aad::empty(), &mut segment)?;
        out.put_u64(length as u64);
        out.put_u8(self.header_bytes() as u8);
        out.put_slice(&[salt, prefix, segment].concat());
        Ok(())
    }

    fn open_message(&self, message: &mut [u8]) -> Result<BytesMut, SecurityError> {
        let length = LENGTH_BYTES + message.len();
        let (header, segments) =
            message.split_at_mut_checked(self.header_bytes()).ok_or(SecurityError::Tampered)?;
        let mut header = &*header;
        if usize::from(header.u8()?) != self.header_bytes() {
            return Err(SecurityError::Tampered);
        }
        let key = self.message_key(header.bytes(self.0.len())?, length)?;
        // There is no segment when Netty flushes an empty buffer, as its TLS does.
        let count = segments.len().div_ceil(SEGMENT_BYTES);
        let mut plain = BytesMut::with_capacity(segments.len());
        for (index, segment) in segments.chunks_mut(SEGMENT_BYTES).enumerate() {
            let opened =
                key.open_in_place(nonce(header, index, index + 1 == count)?, Aad::empty(), segment);
            plain.put_slice(opened.map_err(|_| SecurityError::Tampered)?);
        }
        Ok(plain)
    }
}

impl Cipher for Gcm {
    fn seal(&mut self, plain: &[u8], out: &mut BytesMut) -> Result<(), LinkFault> {
        Ok(self.seal_segment(plain, out)?)
    }

    fn open(&mut self, input: &mut BytesMut) -> Result<Option<BytesMut>, LinkFault> {
        Ok(split_counted(input)?.map(|mut message| self.open_message(&mut message)).transpose()?)
    }
}

fn nonce(prefix: &[u8], segment: usize, is_last: bool) -> Result<Nonce, SecurityError> {
    let bytes = [prefix, &(segment as u32).to_be_bytes(), &[u8::from(is_last)]].concat();
    Ok(Nonce::try_assume_unique_for_key(&bytes)?)
}

pub fn gcm_key(key: &[u8]) -> Result<LessSafeKey, SecurityError> {
    let algorithm = if key.len() == AES_256_KEY_BYTES { &AES_256_GCM } else { &AES_128_GCM };
    Ok(LessSafeKey::new(UnboundKey::new(algorithm, key)?))
}

/// HKDF with SHA-256.
pub fn derive(
    secret: &[u8],
    salt: &[u8],
    info: &[u8],
    length: usize,
) -> Result<Vec<u8>, SecurityError> {
    struct Length(usize);
    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }
    let mut key = vec![0; length];
    Salt::new(HKDF_SHA256, salt).extract(secret).expand(&[info], Length(length))?.fill(&mut key)?;
    Ok(key)
}

pub fn random(length: usize) -> Result<Vec<u8>, SecurityError> {
    let mut bytes = vec![0; length];
    SystemRandom::new().fill(&mut bytes)?;
    Ok(bytes)
}

//! SASL with DIGEST-MD5, Spark's default way to authenticate, and its encryption.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{BufMut, BytesMut};
use hadoop_native::HadoopError;
use hadoop_native::security::DigestSaslSession;
use hadoop_native::security::sasl::SaslSession;

use super::cipher::Cipher;
use super::{SecurityError, USER, exchange};
use crate::spark::rpc::error::LinkFault;
use crate::spark::rpc::frame::{LENGTH_BYTES, put_sized, split_counted};
use crate::spark::rpc::wire::Wire;

const TAG: u8 = 0xEA;
/// Netty's Base64 ends a line after this many bytes of input, and Spark keeps the line breaks.
const BYTES_PER_LINE: usize = 57;

/// Returns a cipher if encryption was agreed: when we demand it, or the driver offers nothing else.
pub async fn authenticate(
    wire: &mut Wire,
    secret: &[u8],
    encrypt: bool,
) -> Result<Option<Box<dyn Cipher>>, LinkFault> {
    let mut session =
        DigestSaslSession::new("null".into(), "default".into(), encode(USER), encode(secret));
    let mut challenge = String::from_utf8_lossy(&exchange(wire, message(&[])).await?).into_owned();
    if !encrypt {
        // The session takes the strongest protection on offer.
        challenge = challenge.replace(r#"qop="auth-conf,auth""#, r#"qop="auth""#);
    }
    let (response, _) = session.step(Some(challenge.as_bytes())).map_err(failed)?;
    if encrypt && !session.supports_encryption() {
        return Err(SecurityError::Unencrypted.into());
    }
    let proof = exchange(wire, message(&response)).await?;
    session.step(Some(&proof)).map_err(|_| SecurityError::Impostor)?;
    Ok(session.has_security_layer().then(|| Box::new(Wrapped(session)) as _))
}

fn encode(bytes: &[u8]) -> String {
    let lines: Vec<_> =
        bytes.chunks(BYTES_PER_LINE).map(|line| BASE64_STANDARD.encode(line)).collect();
    lines.join("\n")
}

fn message(token: &[u8]) -> Vec<u8> {
    let mut message = vec![TAG];
    put_sized(&mut message, USER);
    put_sized(&mut message, token);
    message
}

fn failed(error: HadoopError) -> SecurityError {
    SecurityError::Sasl(match error {
        HadoopError::SASLError(reason) => reason,
        other => other.to_string(),
    })
}

struct Wrapped(DigestSaslSession);

impl Cipher for Wrapped {
    fn seal(&mut self, plain: &[u8], out: &mut BytesMut) -> Result<(), LinkFault> {
        let wrapped = self.0.encode(plain).map_err(failed)?;
        out.put_u64((LENGTH_BYTES + wrapped.len()) as u64);
        out.put_slice(&wrapped);
        Ok(())
    }

    fn open(&mut self, input: &mut BytesMut) -> Result<Option<BytesMut>, LinkFault> {
        let Some(wrapped) = split_counted(input)? else { return Ok(None) };
        let plain = self.0.decode(&wrapped).map_err(|_| SecurityError::Tampered)?;
        Ok(Some(plain.as_slice().into()))
    }
}

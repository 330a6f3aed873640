//! The handshake of `spark.network.crypto`: X25519 keys, sealed with the application's secret.

use ring::aead::{Aad, NONCE_LEN, Nonce};
use ring::agreement::{EphemeralPrivateKey, UnparsedPublicKey, X25519, agree_ephemeral};
use ring::rand::SystemRandom;

use super::aes::{Ctr, Gcm, derive, gcm_key, random};
use super::cipher::Cipher;
use super::settings::{AesMode, KeyVersion};
use super::{SecurityError, USER, exchange};
use crate::java::DataInput;
use crate::spark::rpc::error::LinkFault;
use crate::spark::rpc::frame::put_sized;
use crate::spark::rpc::wire::Wire;

const TAG: u8 = 0xFB;
/// Of salts, IVs and derived keys alike.
const SIZE: usize = 16;

pub async fn authenticate(
    wire: &mut Wire,
    secret: &[u8],
    mode: AesMode,
    version: KeyVersion,
) -> Result<Box<dyn Cipher>, LinkFault> {
    let (private, challenge) = challenge(secret)?;
    let response = exchange(wire, challenge.clone()).await?;
    Ok(session(private, secret, &challenge, &response, mode, version)?)
}

fn challenge(secret: &[u8]) -> Result<(EphemeralPrivateKey, Vec<u8>), SecurityError> {
    let private = EphemeralPrivateKey::generate(&X25519, &SystemRandom::new())?;
    let (salt, nonce) = (random(SIZE)?, random(NONCE_LEN)?);
    let context = [USER, &salt].concat();
    let mut sealed = private.compute_public_key()?.as_ref().to_vec();
    gcm_key(&derive(secret, &salt, &context, SIZE)?)?.seal_in_place_append_tag(
        Nonce::try_assume_unique_for_key(&nonce)?,
        Aad::from(&context),
        &mut sealed,
    )?;
    let mut message = vec![TAG];
    for part in [USER, &salt, &[nonce, sealed].concat()] {
        put_sized(&mut message, part);
    }
    Ok((private, message))
}

fn session(
    private: EphemeralPrivateKey,
    secret: &[u8],
    challenge: &[u8],
    response: &[u8],
    mode: AesMode,
    version: KeyVersion,
) -> Result<Box<dyn Cipher>, SecurityError> {
    let public = UnparsedPublicKey::new(&X25519, drivers_key(secret, challenge, response)?);
    let shared =
        agree_ephemeral(private, &public, <[u8]>::to_vec).map_err(|_| SecurityError::Impostor)?;
    let transcript = [challenge, response].concat();
    let derived = |purpose: &str| derive(&shared, &transcript, purpose.as_bytes(), SIZE);
    let key = match version {
        KeyVersion::Raw => shared.clone(),
        KeyVersion::Derived => derived("derivedKey")?,
    };
    Ok(match mode {
        AesMode::Ctr => Box::new(Ctr::new(&key, &derived("inputIv")?, &derived("outputIv")?)?),
        AesMode::Gcm => Box::new(Gcm(key)),
    })
}

fn drivers_key(
    secret: &[u8],
    challenge: &[u8],
    mut response: &[u8],
) -> Result<Vec<u8>, SecurityError> {
    if response.u8()? != TAG || response.sized()? != USER {
        return Err(SecurityError::OutOfTurn);
    }
    let (salt, mut sealed) = (response.sized()?, response.sized()?);
    let nonce = Nonce::try_assume_unique_for_key(sealed.bytes(NONCE_LEN)?)?;
    let context = [USER, salt, challenge].concat();
    let mut sealed = sealed.to_vec();
    let key = gcm_key(&derive(secret, salt, &context, SIZE)?)?;
    let opened = key.open_in_place(nonce, Aad::from(&context), &mut sealed);
    Ok(opened.map_err(|_| SecurityError::Impostor)?.to_vec())
}

//! The certificates to trust, from a PEM file or a Java key store.

use std::error::Error;
use std::fs;
use std::path::Path;

use p12_keystore::Pkcs12Archive;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use sha1::{Digest, Sha1};

use super::Certificates;
use crate::java::DataInput;

const JKS_MAGIC: [u8; 4] = [0xFE, 0xED, 0xFE, 0xED];
/// The format hashes these words between the password and the content.
const JKS_WHITENER: &str = "Mighty Aphrodite";
const JKS_KEY_ENTRY: i32 = 1;

pub type Failure = Box<dyn Error + Send + Sync>;

pub fn read_pem(path: &Path) -> Result<Certificates, Failure> {
    some(CertificateDer::pem_slice_iter(&fs::read(path)?).collect::<Result<_, _>>()?)
}

/// Like the JVM, it trusts a store's trusted entries and the certificate of each of its keys.
pub fn read_key_store(path: &Path, password: Option<&str>) -> Result<Certificates, Failure> {
    let file = fs::read(path)?;
    some(if file.starts_with(&JKS_MAGIC) { jks(&file, password) } else { pkcs12(&file, password) }?)
}

fn some(certificates: Certificates) -> Result<Certificates, Failure> {
    if certificates.is_empty() { Err("it holds none".into()) } else { Ok(certificates) }
}

fn pkcs12(file: &[u8], password: Option<&str>) -> Result<Certificates, Failure> {
    let store =
        Pkcs12Archive::from_pkcs12(file, password.unwrap_or_default()).map_err(|error| {
            format!("the password is wrong, or it is neither PKCS12 nor JKS ({error})")
        })?;
    let trusted = store.certs.iter().filter(|bag| bag.trusted || bag.local_key_id.is_some());
    Ok(trusted.map(|bag| bag.cert.as_der().to_vec().into()).collect())
}

/// Certificates lie in the clear. The password, if given, only checks that the file is whole.
fn jks(file: &[u8], password: Option<&str>) -> Result<Certificates, Failure> {
    let (mut input, digest) = file.split_last_chunk::<20>().ok_or("it is cut short")?;
    if let Some(password) = password {
        let password: Vec<_> = password.encode_utf16().flat_map(u16::to_be_bytes).collect();
        if Sha1::digest([&password, JKS_WHITENER.as_bytes(), input].concat())[..] != *digest {
            return Err("the password is wrong, or the file is damaged".into());
        }
    }
    let _magic_and_version = input.i64()?;
    let mut trusted = Vec::new();
    for _ in 0..input.length()? {
        let (kind, _alias, _created) = (input.i32()?, input.utf()?, input.i64()?);
        let mut chain_length = 1;
        if kind == JKS_KEY_ENTRY {
            let _private_key = input.sized()?;
            chain_length = input.length()?;
        }
        for place in 0..chain_length {
            let (_format, certificate) = (input.utf()?, input.sized()?);
            trusted.extend((place == 0).then(|| certificate.to_vec().into()));
        }
    }
    Ok(trusted)
}

//! An application's secret and certificate, and the forms in which they travel.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use serde::{Deserialize, Serialize};

use crate::allocator::ApplicationId;
use crate::hadoop::{Credentials, Token};

/// Hadoop's daemons log a token's kind and identifier, but never its password.
const TOKEN_KIND: &str = "YARNMASTER_API";

/// What the master needs to serve the API.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    pub access: Access,
    pub(super) certificate: String,
    pub(super) private_key: String,
}

/// What the owner needs to call the API, wherever the master runs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    /// The name in the certificate. It is no host's, since the master's node is not known yet.
    pub server_name: String,
    /// In PEM. It has signed the master's certificate and no other, and its key is gone.
    pub root_certificate: String,
    pub secret: String,
}

impl Keys {
    pub fn generate(application: ApplicationId) -> Result<Self, rcgen::Error> {
        let server_name = format!("{application}.yarnmaster.invalid").replace('_', "-");

        // Some TLS libraries will not take a server's own certificate as the root of its chain.
        let mut root = CertificateParams::default();
        root.distinguished_name.push(DnType::CommonName, application.to_string());
        root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        root.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let root = CertifiedIssuer::self_signed(root, new_key()?)?;

        let mut server = CertificateParams::new([server_name.clone()])?;
        server.distinguished_name.push(DnType::CommonName, "yarnmaster");
        server.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let key = new_key()?;

        let secret = BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
        Ok(Self {
            certificate: server.signed_by(&key, &root)?.pem(),
            private_key: key.serialize_pem(),
            access: Access { server_name, root_certificate: root.pem(), secret },
        })
    }

    /// Adds the keys to the credentials of the master's container.
    pub fn store(&self, credentials: &mut Credentials) {
        let password = serde_json::to_vec(self).expect("strings are always JSON");
        let token = Token { password, kind: TOKEN_KIND.into(), ..Token::default() };
        credentials.set_token(TOKEN_KIND, token);
    }

    /// Leaves in `credentials` only what executors may have.
    pub fn take(credentials: &mut Credentials) -> Option<Self> {
        let keys = serde_json::from_slice(&credentials.token_of_kind(TOKEN_KIND)?.password).ok();
        credentials.remove_kind(TOKEN_KIND);
        keys
    }
}

impl Access {
    /// Its name in the application's staging directory.
    pub const FILE: &str = "api.json";

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings are always JSON")
    }

    /// Gives no cause, which would quote the file.
    pub fn from_json(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").field("server_name", &self.server_name).finish_non_exhaustive()
    }
}

/// Every gRPC library takes this curve.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}

//! Checking a TLS server by the rules of a JVM, which accepts more certificates than rustls does.

mod common_name;
pub mod store;
#[cfg(test)]
mod tests;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use common_name::{common_name, names_host};

pub type Certificates = Vec<CertificateDer<'static>>;

#[derive(Debug)]
pub struct Verifier {
    /// `None` accepts any certificate.
    pub trusted: Option<Certificates>,
    /// Whether the certificate must name the host, as an alternative name or as its common name.
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds for old systems")]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // A certificate that is itself in the store needs no chain, and may call itself a CA.
        if let Some(trusted) =
            self.trusted.as_ref().filter(|trusted| !trusted.contains(certificate))
        {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        let is_host = |common: &[u8]| names_host(common, &name.to_str());
        if self.checks_name && !common_name(certificate).is_some_and(is_host) {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

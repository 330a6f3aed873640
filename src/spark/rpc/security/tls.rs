//! RPC over TLS. As in Spark, the driver's certificate is checked but not its host name, and the
//! client shows no certificate.

use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tracing::{info, warn};

use super::settings::Tls;
use super::{Ciphered, SecurityError, trust_store};

pub async fn connect(
    socket: Ciphered,
    settings: &Tls,
) -> Result<TlsStream<Ciphered>, SecurityError> {
    let trusted = match settings.trust.clone() {
        Some(trust) => {
            // Decrypting a store takes thousands of hash rounds.
            let reading = tokio::task::spawn_blocking(move || trust_store::read(&trust));
            Some(reading.await.map_err(|_| SecurityError::Crypto)??)
        }
        None => {
            warn!("Accepting any certificate from the driver: spark.ssl.rpc.trustStore is not set");
            None
        }
    };
    let handshake = async {
        let connector = TlsConnector::from(Arc::new(config(settings, trusted)?));
        connector.connect(socket.socket().peer_addr()?.ip().into(), socket).await
    };
    let stream = handshake.await.map_err(SecurityError::Tls)?;
    if let Some(suite) = stream.get_ref().1.negotiated_cipher_suite() {
        info!("Speaking TLS with the driver: {suite:?}");
    }
    Ok(stream)
}

fn config(
    settings: &Tls,
    trusted: Option<Vec<CertificateDer<'static>>>,
) -> io::Result<ClientConfig> {
    let versions: &[_] = match settings.protocol.as_str() {
        "TLSv1.3" => &[&TLS13],
        "TLSv1.2" => &[&TLS12],
        "TLS" => &[&TLS13, &TLS12],
        other => {
            let problem =
                format!("spark.ssl.rpc.protocol is {other:?}, not TLSv1.3, TLSv1.2 or TLS");
            return Err(io::Error::other(problem));
        }
    };
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds for old systems"
    )]
    let mut provider = rustls::crypto::ring::default_provider();
    provider.cipher_suites.retain(|suite| {
        let java_name = suite.suite().as_str().unwrap_or_default().replace("TLS13_", "TLS_");
        settings.suites.is_empty() || settings.suites.contains(&java_name)
    });
    let verifier = Verifier { trusted, algorithms: provider.signature_verification_algorithms };
    let builder =
        ClientConfig::builder_with_provider(Arc::new(provider)).with_protocol_versions(versions);
    let builder = builder.map_err(|_| {
        let (protocol, key) = (&settings.protocol, "spark.ssl.rpc.enabledAlgorithms");
        io::Error::other(format!(
            "{key} has no {protocol} suite with GCM or ChaCha20 that we speak"
        ))
    })?;
    let mut config = builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.resumption = Resumption::disabled();
    Ok(config)
}

#[derive(Debug)]
struct Verifier {
    trusted: Option<Vec<CertificateDer<'static>>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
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

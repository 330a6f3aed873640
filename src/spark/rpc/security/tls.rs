//! RPC over TLS. As in Spark, the driver's certificate is checked but not its host name, and the
//! client shows no certificate.

use std::io;
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::client::Resumption;
use rustls::version::{TLS12, TLS13};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tracing::{info, warn};

use super::settings::{Tls, Trust};
use super::{Ciphered, SecurityError};
use crate::trust::{self, Certificates, Verifier, store};

pub async fn connect(
    socket: Ciphered,
    settings: &Tls,
) -> Result<TlsStream<Ciphered>, SecurityError> {
    let trusted = match settings.trust.clone() {
        Some(trust) => {
            // Decrypting a store takes thousands of hash rounds.
            let reading = tokio::task::spawn_blocking(move || read_trusted(&trust));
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

fn read_trusted(trust: &Trust) -> Result<Certificates, SecurityError> {
    let (path, certificates) = match trust {
        Trust::Pem(path) => (path, store::read_pem(path)),
        Trust::Store(path, password) => {
            (path, store::read_key_store(path, password.as_ref().map(|it| it.0.as_str())))
        }
    };
    certificates.map_err(|cause| SecurityError::TrustStore { path: path.clone(), cause })
}

fn config(settings: &Tls, trusted: Option<Certificates>) -> io::Result<ClientConfig> {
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
    let mut provider = trust::provider();
    provider.cipher_suites.retain(|suite| {
        let java_name = suite.suite().as_str().unwrap_or_default().replace("TLS13_", "TLS_");
        settings.suites.is_empty() || settings.suites.contains(&java_name)
    });
    let verifier = Verifier {
        trusted,
        checks_name: false,
        algorithms: provider.signature_verification_algorithms,
    };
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

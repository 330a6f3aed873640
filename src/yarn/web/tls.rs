//! Which web servers to trust, by Hadoop's settings for its clients.

use std::path::Path;
use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::ClientConfig;

use super::WebError;
use crate::hadoop::Configuration;
use crate::trust::{self, Certificates, Verifier, store};

const LOCATION: &str = "ssl.client.truststore.location";
const PASSWORD: &str = "ssl.client.truststore.password";

/// Trusts the site's store, or without one the system's certificates.
pub(super) fn secure(conf: &Configuration) -> Result<ClientBuilder, WebError> {
    let file = conf.get("hadoop.ssl.client.conf")?.unwrap_or("ssl-client.xml".into());
    let mut conf = conf.clone();
    conf.set_from_class_path(&file)?;
    let Some(path) = conf.get(LOCATION)?.filter(|path| !path.is_empty()) else {
        // It fails only if there is a provider already.
        let _ = trust::provider().install_default();
        return Ok(ClientBuilder::new());
    };
    let password = conf.get(PASSWORD)?.filter(|password| !password.is_empty());
    let trusted = store::read_key_store(Path::new(&path), password.as_deref())
        .map_err(|cause| WebError::Setup(format!("cannot read {LOCATION}, {path}: {cause}")))?;
    let name_rule = conf.get("hadoop.ssl.hostname.verifier")?.unwrap_or_default();
    trusting(trusted, !name_rule.eq_ignore_ascii_case("ALLOW_ALL"))
}

/// Trusts nobody, which saves reading the system's certificates.
pub(super) fn plain() -> Result<ClientBuilder, WebError> {
    trusting(Certificates::new(), true)
}

fn trusting(trusted: Certificates, checks_name: bool) -> Result<ClientBuilder, WebError> {
    let provider = trust::provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { trusted: Some(trusted), checks_name, algorithms };
    let config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|cause| WebError::Setup(cause.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(ClientBuilder::new().tls_backend_preconfigured(config))
}

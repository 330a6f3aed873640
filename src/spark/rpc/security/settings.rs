//! What the settings demand of the link.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use tracing::warn;

use crate::spark::conf::{Reader, TimeUnit};

const AUTHENTICATE: &str = "spark.authenticate";
const CRYPTO: &str = "spark.network.crypto.enabled";
const SASL_ENCRYPTION: &str = "spark.authenticate.enableSaslEncryption";
const TRUST_STORE_PASSWORD_VARIABLE: &str = "_SPARK_SSL_RPC_TRUST_STORE_PASSWORD";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The default is a plain link.
#[derive(Clone, Debug)]
pub struct LinkSecurity {
    pub(super) authentication: Option<(Secret<Vec<u8>>, Method)>,
    pub(super) tls: Option<Tls>,
    /// For all handshakes together.
    pub(super) timeout: Duration,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Secret<T>(pub T);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Sasl { encrypt: bool },
    KeyExchange { mode: AesMode, version: KeyVersion },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AesMode {
    Ctr,
    Gcm,
}

/// `spark.network.crypto.authEngineVersion`: what becomes of the exchange's shared secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyVersion {
    Raw = 1,
    Derived = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    /// `None` accepts any certificate, as Spark does.
    pub trust: Option<Trust>,
    pub protocol: String,
    /// Java's names of the cipher suites allowed. None means all.
    pub suites: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    Pem(PathBuf),
    Store(PathBuf, Option<Secret<String>>),
}

impl LinkSecurity {
    /// `secret` is the key `sparkCookie` of the application's credentials. Mistakes are left with
    /// `read`, so the result is good only if `read.finish()` succeeds.
    pub fn from_settings(read: &Reader<'_>, secret: Option<&[u8]>) -> Self {
        let authentication = method(read).map(|method| {
            if secret.is_none() {
                read.reject(
                    AUTHENTICATE,
                    "it is on, but the application's credentials hold no secret",
                );
            }
            (Secret(secret.unwrap_or_default().to_vec()), method)
        });
        let timeouts = ["spark.network.auth.rpcTimeout", "spark.rpc.sasl.timeout"];
        let timeout = timeouts.iter().find_map(|key| read.duration(key, TimeUnit::Seconds));
        let tls = read.is_on("spark.ssl.rpc.enabled").then(|| tls(read));
        Self { authentication, tls, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT) }
    }
}

impl Default for LinkSecurity {
    fn default() -> Self {
        Self { authentication: None, tls: None, timeout: DEFAULT_TIMEOUT }
    }
}

fn method(read: &Reader<'_>) -> Option<Method> {
    if !read.is_on(AUTHENTICATE) {
        for key in [CRYPTO, SASL_ENCRYPTION].into_iter().filter(|key| read.is_on(key)) {
            warn!("{key} has no effect: Spark encrypts only when {AUTHENTICATE} is on");
        }
        return None;
    }
    if !read.is_on(CRYPTO) {
        let encrypt =
            read.is_on(SASL_ENCRYPTION) || read.is_on("spark.network.sasl.serverAlwaysEncrypt");
        return Some(Method::Sasl { encrypt });
    }
    let modes = "AES/CTR/NoPadding or AES/GCM/NoPadding";
    let mode = read.parsed("spark.network.crypto.cipher", modes, |text| {
        match &*text.to_ascii_uppercase() {
            "AES/CTR/NOPADDING" => Some(AesMode::Ctr),
            "AES/GCM/NOPADDING" => Some(AesMode::Gcm),
            _ => None,
        }
    });
    let version =
        read.parsed("spark.network.crypto.authEngineVersion", "1 or 2", |text| match text {
            "1" => Some(KeyVersion::Raw),
            "2" => Some(KeyVersion::Derived),
            _ => None,
        });
    Some(Method::KeyExchange {
        mode: mode.unwrap_or(AesMode::Ctr),
        version: version.unwrap_or(KeyVersion::Raw),
    })
}

fn tls(read: &Reader<'_>) -> Tls {
    let inherits = read.is_on("spark.ssl.enabled");
    let own = |name: &str| read.text(&format!("spark.ssl.rpc.{name}"));
    let inherited =
        |name: &str| inherits.then(|| read.text(&format!("spark.ssl.{name}"))).flatten();
    let get = |name| own(name).or_else(|| inherited(name));
    let trust = match (get("certChain"), get("privateKey")) {
        (Some(chain), Some(_)) => Some(Trust::Pem(chain.into())),
        _ => get("trustStore").map(|store| {
            let password = own("trustStorePassword")
                .or_else(|| {
                    env::var(TRUST_STORE_PASSWORD_VARIABLE).ok().filter(|p| !p.trim().is_empty())
                })
                .or_else(|| inherited("trustStorePassword"));
            Trust::Store(store.into(), password.map(Secret))
        }),
    };
    let suites = get("enabledAlgorithms").unwrap_or_default();
    Tls {
        trust,
        protocol: get("protocol").unwrap_or_else(|| "TLSv1.3".to_owned()),
        suites: suites
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect(),
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sasl { encrypt: false } => f.write_str("SASL"),
            Self::Sasl { encrypt: true } => f.write_str("SASL with encryption"),
            Self::KeyExchange { mode, version } => {
                let mode = if mode == AesMode::Ctr { "CTR" } else { "GCM" };
                write!(f, "key exchange version {} with AES-{mode}", version as u8)
            }
        }
    }
}

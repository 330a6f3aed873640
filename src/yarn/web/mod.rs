//! Calls to the web services of YARN's daemons, in the user's name.
//!
//! No redirect is followed, so credentials go only to the configured ResourceManagers and to the
//! NodeManagers that those name.

mod tls;

use std::error::Error;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::select_ok;
use futures::{FutureExt, TryStreamExt};
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncReadExt};
use tokio_util::io::StreamReader;
use url::Url;

use super::addresses::{rm_addresses, web_service};
use super::{Login, ipc};
use crate::hadoop::{ConfigError, Configuration};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// For each read, so a long log may take its time.
const READ_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_JSON_BYTES: u64 = 16 << 20;
const MAX_REASON_BYTES: u64 = 500;

#[derive(Debug, thiserror::Error)]
pub enum WebError {
    #[error(transparent)]
    Settings(#[from] ConfigError),
    #[error("cannot set up calls to YARN's web services: {0}")]
    Setup(String),
    #[error("no answer from {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("{server} wants Kerberos: {cause}")]
    Kerberos { server: String, cause: String },
    #[error("{server} answered {status}: {reason}")]
    Refused { server: String, status: StatusCode, reason: String },
}

impl WebError {
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
    }
}

pub(super) struct Web {
    client: reqwest::Client,
    scheme: &'static str,
    user: String,
    resource_managers: Vec<String>,
}

pub(super) struct Answer {
    server: String,
    response: Response,
}

impl Web {
    pub fn new(conf: &Configuration, login: &Login) -> Result<Self, WebError> {
        let (scheme, key, port) = web_service(conf)?;
        let builder = if scheme == "https://" { tls::secure(conf) } else { tls::plain() }?;
        // Hadoop's own clients heed no proxy variable either.
        let builder = builder.no_proxy().redirect(Policy::none());
        let client = builder.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT).build();
        let resource_managers = rm_addresses(conf, key, port)?;
        Ok(Self {
            client: client.map_err(|error| WebError::Setup(root_cause(&error)))?,
            scheme,
            user: login.user().to_owned(),
            resource_managers: resource_managers.iter().map(ToString::to_string).collect(),
        })
    }

    /// Asks every ResourceManager at once for a path under `/ws/v1/cluster`: a standby only
    /// redirects, and a dead one must not hold up the answer. `None` for "not found".
    pub async fn ask_resource_manager(&self, path: &[&str]) -> Result<Option<Value>, WebError> {
        let path = &[&["cluster"], path].concat();
        let calls = self
            .resource_managers
            .iter()
            .map(|address| async move { self.get(address, path, &[]).await?.json().await }.boxed());
        Ok(select_ok(calls).await?.0)
    }

    /// Gets a path under `/ws/v1` from `host:port`, and authenticates as the server demands.
    pub async fn get(
        &self,
        address: &str,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<Answer, WebError> {
        let server = format!("{}{address}", self.scheme);
        let unreachable = |cause| WebError::Unreachable { server: server.clone(), cause };
        let mut url = Url::parse(&server).map_err(|error| unreachable(error.to_string()))?;
        url.set_path("/ws/v1");
        url.path_segments_mut().expect("an HTTP URL has a path").extend(path);
        url.query_pairs_mut().extend_pairs(query).append_pair("user.name", &self.user);

        let request = || self.client.get(url.clone()).header(ACCEPT, "application/json, */*;q=0.5");
        let send = async |request: RequestBuilder| {
            request.send().await.map_err(|error| unreachable(root_cause(&error)))
        };
        let mut response = send(request()).await?;
        if wants_kerberos(&response) {
            let proof = negotiate(url.host_str().unwrap_or_default().to_owned()).await;
            let proof = proof.map_err(|cause| WebError::Kerberos { server: server.clone(), cause });
            response = send(request().header(AUTHORIZATION, proof?)).await?;
        }
        Ok(Answer { server, response })
    }
}

impl Answer {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn body(self) -> impl AsyncBufRead + Unpin {
        let chunks = self.response.bytes_stream();
        StreamReader::new(chunks.map_err(|error| std::io::Error::other(root_cause(&error))))
    }

    /// `None` for "not found".
    pub async fn json(self) -> Result<Option<Value>, WebError> {
        match self.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(None),
            _ => return Err(self.into_refusal().await),
        }
        let server = self.server.clone();
        serde_json::from_slice(&self.start(MAX_JSON_BYTES).await)
            .map_err(|error| WebError::Unreachable { server, cause: format!("bad JSON: {error}") })
    }

    /// The start of the body, as one line.
    pub async fn reason(self) -> String {
        let start = self.start(MAX_REASON_BYTES).await;
        String::from_utf8_lossy(&start).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub async fn into_refusal(self) -> WebError {
        let (server, status) = (self.server.clone(), self.status());
        WebError::Refused { server, status, reason: self.reason().await }
    }

    async fn start(self, limit: u64) -> Vec<u8> {
        let mut start = Vec::new();
        // What did arrive says more than the failure to read the rest.
        let _ = self.body().take(limit).read_to_end(&mut start).await;
        start
    }
}

fn wants_kerberos(response: &Response) -> bool {
    let mut challenges = response.headers().get_all(WWW_AUTHENTICATE).iter();
    response.status() == StatusCode::UNAUTHORIZED
        && challenges.any(|challenge| challenge.as_bytes().starts_with(b"Negotiate"))
}

async fn negotiate(host: String) -> Result<HeaderValue, String> {
    let token = tokio::task::spawn_blocking(move || ipc::spnego_token(&host)).await;
    let token = token.map_err(|it| it.to_string())?.map_err(|it| it.to_string())?;
    let mut proof = HeaderValue::try_from(format!("Negotiate {}", BASE64_STANDARD.encode(token)))
        .expect("Base64 fits a header");
    proof.set_sensitive(true);
    Ok(proof)
}

/// The library's own message says only that a request failed.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| (*error).source());
    chain.last().unwrap_or(error).to_string()
}

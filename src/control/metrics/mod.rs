//! Metrics for Prometheus. They are off, and no port is open, unless the application asks.

mod server;
mod tally;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tracing::{info, warn};

use crate::hadoop::{ConfigError, Configuration};
use crate::master::journal::Fact;
use crate::master::{Container, Journal};
use crate::redaction;
use tally::Tally;

#[derive(Clone, Serialize, Deserialize)]
pub struct MetricsSettings {
    pub ports: Ports,
    /// The bearer token that a scraper must show.
    pub token: Option<String>,
}

/// `9400`, or the first free one of `9400-9409`. With 0 the system chooses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports(RangeInclusive<u16>);

#[derive(Debug, thiserror::Error)]
pub enum MetricsError {
    #[error("on a Kerberos cluster the metrics need a token, or anybody could read them")]
    NoToken,
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// Serves the metrics on the address of the container's node from now on. Call it before allocation begins.
///
/// A port that cannot be had is worth a warning, but not the application.
pub fn start(
    settings: MetricsSettings,
    container: &Container,
    hadoop: &Configuration,
    journal: &Journal,
) -> Result<(), MetricsError> {
    let authentication = hadoop.get("hadoop.security.authentication")?.unwrap_or_default();
    let token = settings.token.filter(|token| !token.is_empty());
    if token.is_none() && authentication.trim().eq_ignore_ascii_case("kerberos") {
        return Err(MetricsError::NoToken);
    }
    // Whatever pattern the application has for secrets.
    token.iter().for_each(|token| redaction::watch(None, vec![("token".into(), token.clone())]));
    let tally = Arc::new(Tally::new(container.id.application, journal.clone()));
    tokio::spawn(tally.clone().count(journal.subscribe()));
    let (host, journal) = (container.node_host.clone(), journal.clone());
    tokio::spawn(async move {
        match settings.ports.listen(&host).await {
            Ok((listener, port)) => {
                let address = format!("{host}:{port}");
                info!("Serving metrics at http://{address}{}", server::PATH);
                journal.note(Fact::Metrics { address });
                server::serve(listener, token.as_deref(), &tally).await;
            }
            Err(cause) => {
                warn!("Serving no metrics: cannot listen on {host}:{}: {cause}", settings.ports)
            }
        }
    });
    Ok(())
}

impl Ports {
    pub const FORM: &str = "a port, or a range of ports such as 9400-9409";

    pub fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(Self(first.parse().ok()?..=last.parse().ok()?)).filter(|ports| !ports.0.is_empty())
    }

    async fn listen(&self, host: &str) -> std::io::Result<(TcpListener, u16)> {
        let mut ports = self.0.clone();
        loop {
            match TcpListener::bind((host, ports.next().unwrap_or_default())).await {
                Err(cause)
                    if cause.kind() == std::io::ErrorKind::AddrInUse && !ports.is_empty() => {}
                result => {
                    let listener = result?;
                    let port = listener.local_addr()?.port();
                    return Ok((listener, port));
                }
            }
        }
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.start(), self.0.end()) {
            (first, last) if first == last => write!(f, "{first}"),
            (first, last) => write!(f, "{first}-{last}"),
        }
    }
}

#[cfg(test)]
mod tests;

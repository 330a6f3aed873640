//! HTTP to the daemons.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::{Agent, ResponseExt};

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        // A pooled connection would fail the first call after a daemon's restart.
        .max_idle_connections(0)
        .timeout_global(Some(Duration::from_secs(120)))
        .build()
        .into()
});

#[derive(Debug)]
pub struct Page {
    /// Where the redirects led.
    pub url: String,
    pub status: u16,
    pub body: String,
}

pub fn get(url: &str) -> Result<Page> {
    let mut response = AGENT.get(url).call().with_context(|| format!("GET {url}"))?;
    Ok(Page {
        url: response.get_uri().to_string(),
        status: response.status().as_u16(),
        body: response.body_mut().read_to_string()?,
    })
}

pub fn get_json(url: &str) -> Result<Value> {
    let Page { status, body, .. } = get(url)?;
    ensure!(status == 200, "GET {url} gave {status}: {body}");
    serde_json::from_str(&body).with_context(|| format!("GET {url} gave {body}"))
}

pub fn put_json(url: &str, body: &Value) -> Result<()> {
    let response = AGENT.put(url).content_type("application/json").send(body.to_string())?;
    ensure!(response.status().is_success(), "PUT {url} gave {}", response.status());
    Ok(())
}

pub fn put_empty(url: &str) -> Result<()> {
    let response = AGENT.put(url).send_empty()?;
    ensure!(response.status().is_success(), "PUT {url} gave {}", response.status());
    Ok(())
}

/// Returns the body of the response.
pub fn post_json(url: &str, body: &Value) -> Result<String> {
    let mut response = AGENT.post(url).content_type("application/json").send(body.to_string())?;
    let text = response.body_mut().read_to_string()?;
    ensure!(response.status().is_success(), "POST {url} gave {}: {text}", response.status());
    Ok(text)
}

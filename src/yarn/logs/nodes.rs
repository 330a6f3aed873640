//! Logs that are still on their node, through its NodeManager's web service.

use std::io::{self, ErrorKind, Write};

use reqwest::StatusCode;
use serde_json::Value;
use tokio::io::AsyncBufRead;

use super::framing::{copy, next_heading};
use super::{LogError, Position, Source, WebError};
use crate::allocator::{ContainerId, NodeId};
use crate::hadoop::Configuration;
use crate::yarn::Login;
use crate::yarn::web::Web;

/// The service sends a file's last bytes, but takes no offset. So to go on from one, this many
/// are asked for, and then more if they do not reach back to it.
const FIRST_WINDOW: u64 = 16 << 10;

pub struct NodeLogs(Web);

impl NodeLogs {
    pub fn new(conf: &Configuration, login: &Login) -> Result<Self, WebError> {
        Web::new(conf, login).map(Self)
    }

    /// The web address of an ended container's NodeManager, which only the ResourceManager's web
    /// service tells. It also fills in a master's node.
    pub async fn locate(&self, source: &mut Source) -> Result<String, LogError> {
        let text = |value: &Value| value.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let address = if let Some(node) = &source.node {
            let reply = self.0.ask_resource_manager(&["nodes", &node.to_string()]).await?;
            reply.and_then(|reply| text(&reply["node"]["nodeHTTPAddress"]))
        } else {
            let path = ["apps", &source.container.application.to_string(), "appattempts"];
            let reply = self.0.ask_resource_manager(&path).await?.unwrap_or_default();
            let mut attempts = reply["appAttempts"]["appAttempt"].as_array().into_iter().flatten();
            let attempt = attempts.find(|it| it["containerId"] == source.container.to_string());
            source.node = attempt.and_then(|it| node_id(it["nodeId"].as_str()?));
            attempt.and_then(|it| text(&it["nodeHttpAddress"]))
        };
        address.ok_or(LogError::NotOnNode)
    }

    /// Whether the container's processes may still write.
    pub async fn is_active(&self, address: &str, container: ContainerId) -> Result<bool, WebError> {
        let answer =
            self.0.get(address, &["node", "containers", &container.to_string()], &[]).await;
        Ok(answer?.json().await?.is_some_and(|reply| reply["container"]["state"] != "DONE"))
    }

    /// Copies a file from `position` to its present end. It moves `position` past all that it
    /// has copied, even if it then fails. A file that has become shorter is copied from its start.
    pub async fn read(
        &self,
        address: &str,
        (container, file): (ContainerId, &str),
        position: &mut Position,
        output: &mut dyn Write,
    ) -> Result<(), LogError> {
        let mut window = match *position {
            Position::START => None,
            Position::Offset(_) => Some(FIRST_WINDOW),
            Position::Last(count) => Some(count),
        };
        loop {
            let mut body = self.open(address, container, file, window).await?;
            let heading = next_heading(&mut body).await?;
            let length = heading.ok_or(LogError::Transfer(ErrorKind::UnexpectedEof.into()))?.length;
            let first_sent = window.map_or(0, |window| length.saturating_sub(window));
            let offset = match *position {
                Position::Offset(offset) if offset > length => 0,
                Position::Offset(offset) => offset,
                Position::Last(_) => first_sent,
            };
            if offset < first_sent {
                // With room for what is written meanwhile.
                window = Some((length - offset).saturating_mul(2));
                continue;
            }
            copy(&mut body, offset - first_sent, &mut io::sink()).await?;
            let mut output = Counting { output, offset };
            // The rest is not waited for: the NodeManager next looks for aggregated logs.
            let result = copy(&mut body, length - offset, &mut output).await;
            *position = Position::Offset(output.offset);
            return result;
        }
    }

    async fn open(
        &self,
        address: &str,
        container: ContainerId,
        file: &str,
        last_bytes: Option<u64>,
    ) -> Result<impl AsyncBufRead + Unpin + use<>, LogError> {
        let path = ["node", "containers", &container.to_string(), "logs", file];
        let size = last_bytes.map(|count| ("size", format!("-{}", count.min(i64::MAX as u64))));
        let answer = self.0.get(address, &path, size.as_slice()).await?;
        match answer.status() {
            StatusCode::OK => Ok(answer.body()),
            StatusCode::NOT_FOUND => Err(match answer.reason().await {
                reason if reason.contains("Cannot find this log") => LogError::NoSuchFile,
                reason if reason.contains("Unknown container") => LogError::NotOnNode,
                reason if reason.contains("not yet running") => LogError::NotStarted,
                reason if reason.contains("wasn't started") => LogError::NotStarted,
                _ => LogError::NotOnNode,
            }),
            // A site with a log server sends there whatever is not found, and gives no reason.
            StatusCode::TEMPORARY_REDIRECT => {
                let listing = self.0.get(address, &path[..4], &[]).await?;
                let has_logs = listing.status() == StatusCode::OK;
                Err(if has_logs { LogError::NoSuchFile } else { LogError::NotOnNode })
            }
            _ => Err(answer.into_refusal().await.into()),
        }
    }
}

fn node_id(text: &str) -> Option<NodeId> {
    let (host, port) = text.rsplit_once(':')?;
    Some(NodeId { host: host.into(), port: port.parse().ok()? })
}

struct Counting<'a> {
    output: &'a mut dyn Write,
    offset: u64,
}

impl Write for Counting<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes).inspect(|&count| self.offset += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

//! Gets a call through to whichever ResourceManager is active.

use prost::Message;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use super::ipc::{CallError, Connection, Identity};
use super::retry::{RetryPolicy, is_worth_logging};
use super::settings::IpcSettings;
use crate::hadoop::Token;

pub(super) struct Failover {
    /// Never empty.
    addresses: Vec<String>,
    current: usize,
    connection: Option<Connection>,
    protocol: &'static str,
    identity: Identity,
    ipc: IpcSettings,
    retry: RetryPolicy,
}

impl Failover {
    pub fn new(
        addresses: Vec<String>,
        protocol: &'static str,
        identity: Identity,
        ipc: IpcSettings,
        retry: RetryPolicy,
    ) -> Self {
        Self { addresses, current: 0, connection: None, protocol, identity, ipc, retry }
    }

    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    /// The ResourceManager that was tried last.
    pub fn address(&self) -> &str {
        &self.addresses[self.current]
    }

    /// An open connection stays valid, so the token is only for the next one.
    pub fn replace_token(&mut self, token: Token) {
        self.identity = Identity::Token(token);
    }

    pub fn replace_retry(&mut self, retry: RetryPolicy) {
        self.retry = retry;
    }

    /// Opens the connection ahead of the first call, which meets and handles any failure again.
    pub async fn connect(&mut self) {
        self.connection =
            Connection::open(self.address(), self.protocol, &self.identity, &self.ipc).await.ok();
    }

    /// Repeats the call until a ResourceManager answers it or the retry budget is spent. It may
    /// therefore arrive more than once.
    pub async fn call<Reply: Message + Default>(
        &mut self,
        method: &str,
        request: &impl Message,
    ) -> Result<Reply, CallError> {
        let started = Instant::now();
        let mut failures = 0;
        loop {
            let error = match self.call_once(method, request).await {
                Err(error) if error.is_temporary() => error,
                answer => {
                    if failures > 0 {
                        info!("Reached the ResourceManager at {}", self.address());
                    }
                    return answer;
                }
            };
            let round = failures / self.addresses.len() + 1;
            if is_worth_logging(round) {
                warn!(
                    "Cannot reach the ResourceManager at {} (try {round}): {error}",
                    self.address()
                );
            }
            failures += 1;
            // The other ResourceManagers are tried at once; the pause comes after a full round.
            if failures % self.addresses.len() == 0 {
                sleep(self.retry.pause(started.elapsed()).ok_or(error)?).await;
            }
            self.current = (self.current + 1) % self.addresses.len();
        }
    }

    async fn call_once<Reply: Message + Default>(
        &mut self,
        method: &str,
        request: &impl Message,
    ) -> Result<Reply, CallError> {
        // It outlives a dropped call and an exception: once the attempt has ended, no new
        // connection is let in, while an open one can still learn whether the application has.
        let connection = match self.connection.take().filter(Connection::is_open) {
            Some(connection) => connection,
            None => {
                Connection::open(self.address(), self.protocol, &self.identity, &self.ipc).await?
            }
        };
        let result = self.connection.insert(connection).call(method, request).await;
        if result.as_ref().is_err_and(CallError::is_temporary) {
            self.connection = None;
        }
        result
    }
}

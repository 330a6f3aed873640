//! Reading an application's records and logs from outside, by its id alone.
//!
//! The master is never asked. The ResourceManager checks the view ACL and says where the files
//! are, and the NodeManagers or `yarn logs` hand them out, each with its own check.

mod error;
mod records;

use std::collections::BTreeMap;
use std::io::Write;

pub use error::InspectError;

use crate::allocator::{ApplicationId, ContainerId};
use crate::hadoop::Configuration;
use crate::yarn::client::{Application, Attempt, Client, ClientError, LogAggregation};
use crate::yarn::logs::{LogError, NodeLogs, Position, Source, aggregated};

const AGGREGATION: &str = "yarn.log-aggregation-enable";

/// It knows the application as of [`open`](Self::open) or the last [`refresh`](Self::refresh).
pub struct Inspector {
    id: ApplicationId,
    client: Client,
    nodes: NodeLogs,
    site_aggregates: bool,
    application: Option<Application>,
    attempts: Vec<Attempt>,
    web_addresses: BTreeMap<ContainerId, String>,
}

impl Inspector {
    /// Fails unless the user may view the application.
    pub async fn open(
        conf: &Configuration,
        client: Client,
        id: ApplicationId,
    ) -> Result<Self, InspectError> {
        let mut inspector = Self {
            id,
            nodes: NodeLogs::new(conf, client.login())?,
            client,
            site_aggregates: conf.boolean(AGGREGATION, false)?,
            application: None,
            attempts: Vec::new(),
            web_addresses: BTreeMap::new(),
        };
        match inspector.refresh().await {
            // Aggregated logs outlive the ResourceManager's memory.
            Err(InspectError::Client(ClientError::Unknown(_))) if inspector.site_aggregates => {
                inspector.attempts = inspector.attempts_with_records().await?;
            }
            result => result?,
        }
        Ok(inspector)
    }

    pub async fn refresh(&mut self) -> Result<(), InspectError> {
        // In this order, an application that has ended has all its attempts listed.
        let application = self.client.application(self.id).await?;
        self.attempts = self.client.attempts(self.id).await?;
        self.application = Some(application);
        Ok(())
    }

    /// See [`Client::be_patient`].
    pub fn be_patient(&mut self) {
        self.client.be_patient();
    }

    pub fn id(&self) -> ApplicationId {
        self.id
    }

    /// `None` if the ResourceManager has forgotten it, and only its aggregated logs are left.
    pub fn application(&self) -> Option<&Application> {
        self.application.as_ref()
    }

    /// Oldest first.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// Whether the application and its last master have both ended.
    pub fn is_over(&self) -> bool {
        self.has_ended() && self.attempts.iter().all(|attempt| attempt.has_ended)
    }

    /// The container of one attempt's master, or by default the latest attempt's.
    pub fn master(&self, attempt: Option<i32>) -> Result<Source, InspectError> {
        let found = match attempt {
            Some(number) => {
                let found = self.attempts.iter().find(|attempt| attempt.number == number);
                Some(found.ok_or(InspectError::NoSuchAttempt(number))?)
            }
            None => self.attempts.last(),
        };
        match found {
            Some(Attempt { master: Some(container), .. }) => {
                Ok(Source { container: *container, node: None })
            }
            Some(Attempt { has_ended: true, .. }) => Err(InspectError::NeverStarted),
            _ => Err(self.not_started()),
        }
    }

    /// Copies a log file from `position`, and moves that on.
    pub async fn read(
        &mut self,
        source: &mut Source,
        file: &str,
        position: &mut Position,
        output: &mut dyn Write,
    ) -> Result<(), InspectError> {
        let container = source.container;
        let address = self.web_address(source).await?;
        let mut result = match address {
            _ if self.aggregation() == LogAggregation::Finished => Err(LogError::NotOnNode),
            Ok(ref address) => self.nodes.read(address, (container, file), position, output).await,
            Err(_) => address.map(drop),
        };
        let is_unknown = matches!(result, Err(LogError::NotOnNode)) && !self.has_ended();
        if is_unknown && self.client.container(container).await?.is_some() {
            result = Err(LogError::NotStarted);
        }
        // A NodeManager deletes what it has aggregated before it forgets the application.
        let may_have_moved =
            matches!(result, Err(LogError::NotOnNode | LogError::NoSuchFile | LogError::Web(_)));
        if may_have_moved && self.aggregation() != LogAggregation::Disabled {
            if !self.has_ended() {
                self.refresh().await?;
            }
            if self.has_ended() {
                result = aggregated::read(source, file, position, output).await;
            }
        }
        result.map_err(|cause| self.explain(container, file, cause))
    }

    /// Whether a container has yet to end, so that its logs may grow.
    pub async fn is_active(&mut self, container: ContainerId) -> Result<bool, InspectError> {
        if self.application.is_some() && self.client.container(container).await?.is_some() {
            return Ok(true);
        }
        // The ResourceManager drops a container that it kills at once, and all when it restarts.
        let Some(address) = self.web_addresses.get(&container) else { return Ok(false) };
        Ok(self.nodes.is_active(address, container).await.unwrap_or(false))
    }

    /// The outer error is the ResourceManager's, and the inner one leaves aggregated logs to try.
    async fn web_address(
        &mut self,
        source: &mut Source,
    ) -> Result<Result<String, LogError>, ClientError> {
        if self.application.is_none() {
            return Ok(Err(LogError::NotOnNode));
        }
        if let Some(address) = self.web_addresses.get(&source.container) {
            return Ok(Ok(address.clone()));
        }
        let address = match self.client.container(source.container).await? {
            Some(live) => Ok(live.web_address),
            None => self.nodes.locate(source).await,
        };
        self.web_addresses.extend(address.iter().map(|it| (source.container, it.clone())));
        Ok(address)
    }

    fn explain(&self, container: ContainerId, file: &str, cause: LogError) -> InspectError {
        let is_awaited =
            |attempt: &Attempt| attempt.master == Some(container) && !attempt.has_ended;
        match cause {
            LogError::Output(cause) => InspectError::Output(cause),
            LogError::NotStarted | LogError::NotOnNode | LogError::NoSuchFile
                if self.is_starting() && self.attempts.iter().any(is_awaited) =>
            {
                self.not_started()
            }
            LogError::NotOnNode if self.aggregation() == LogAggregation::Disabled => {
                InspectError::NothingKept(container)
            }
            cause => InspectError::Log { container, file: file.to_owned(), cause },
        }
    }

    fn not_started(&self) -> InspectError {
        match self.application.as_ref().filter(|it| !it.state.has_ended()) {
            Some(application) => InspectError::NotStarted(application.diagnostics.clone()),
            None => InspectError::NeverStarted,
        }
    }

    fn is_starting(&self) -> bool {
        // An attempt may have begun between the two calls that told of them.
        let latest = self.attempts.last().map(|attempt| attempt.number);
        self.application.as_ref().is_some_and(|it| it.state.is_starting() || it.attempt < latest)
    }

    fn has_ended(&self) -> bool {
        self.application.as_ref().is_none_or(|application| application.state.has_ended())
    }

    fn aggregation(&self) -> LogAggregation {
        match self.application.as_ref().map(|application| application.log_aggregation) {
            None => LogAggregation::Finished,
            Some(LogAggregation::Unknown) if !self.site_aggregates => LogAggregation::Disabled,
            Some(status) => status,
        }
    }
}

//! Finding the master of an application that `yarnmaster run` started, to call its API.

use std::error::Error;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::cluster::{self, ClusterError};
use crate::allocator::ApplicationId;
use crate::command::{APPLICATION_TYPE, staging_folder};
use crate::control::api::{self, Access, Endpoint};
use crate::control::record::printable;
use crate::hadoop::{Configuration, Credentials, Folder, Staging, StagingError};
use crate::yarn::client::{Application, Client, ClientError, State};

const POLL_PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub(super) enum RemoteError {
    #[error("{id} has ended: {outcome}")]
    Ended { id: ApplicationId, outcome: String },
    #[error("{0} is a Spark application, whose master takes commands only from Spark's driver")]
    Spark(ApplicationId),
    #[error("{id} is of type {kind}, and was not started by `yarnmaster run`")]
    Foreign { id: ApplicationId, kind: String },
    #[error("{id} belongs to {owner}, and only its owner has its secret")]
    NotOwner { id: ApplicationId, owner: String },
    #[error("cannot get the application's secret: {0}")]
    Secret(#[from] StagingError),
    #[error("the application's {} is damaged", Access::FILE)]
    DamagedSecret,
    #[error("{0} has no master yet; `yarnmaster status` may say why")]
    NoMaster(ApplicationId),
    #[error("cannot reach the master at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error(transparent)]
    ResourceManager(#[from] ClientError),
}

pub(super) struct Remote {
    pub id: ApplicationId,
    hadoop: Configuration,
    pub rm: Client,
    access: Option<Access>,
}

impl Remote {
    pub fn new(id: ApplicationId) -> Result<Self, ClusterError> {
        let (hadoop, rm) = cluster::find()?;
        Ok(Self { id, hadoop, rm, access: None })
    }

    /// Waits up to `patience` for a master that answers, be it the next attempt's.
    pub async fn connect(
        &mut self,
        patience: Duration,
    ) -> Result<(Endpoint, api::Client), RemoteError> {
        use RemoteError::{NoMaster, Unreachable};
        let started = Instant::now();
        loop {
            match self.connect_once().await {
                Err(NoMaster(_) | Unreachable { .. }) if started.elapsed() < patience => {}
                result => return result,
            }
            sleep(POLL_PAUSE.max(started.elapsed() / 20)).await;
        }
    }

    /// Where it is if the application is this user's.
    pub async fn staging_folder(&self) -> Result<Folder, StagingError> {
        let staging = Staging::new(&self.hadoop, self.rm.login().user()).with_ticket();
        staging.folder(&staging_folder(&staging, self.id)?, &Credentials::default()).await
    }

    async fn connect_once(&mut self) -> Result<(Endpoint, api::Client), RemoteError> {
        let Application { state: State::Running, host: Some(host), rpc_port: Some(port), .. } =
            self.report().await?
        else {
            return Err(RemoteError::NoMaster(self.id));
        };
        let access = match self.access().await {
            Ok(access) => access,
            // The secret is deleted when the application ends, which is then the better explanation.
            Err(error) => return Err(self.report().await.err().unwrap_or(error)),
        };
        let endpoint = Endpoint::new(&host, port, access);
        match endpoint.connect().await {
            Ok(client) => Ok((endpoint, client)),
            Err(error) => Err(RemoteError::Unreachable {
                address: printable(&endpoint.address),
                cause: root_cause(&error),
            }),
        }
    }

    /// Fails unless this user may command the application.
    async fn report(&mut self) -> Result<Application, RemoteError> {
        let (id, application) = (self.id, self.rm.application(self.id).await?);
        match application.kind.as_str() {
            _ if application.state.has_ended() => {
                Err(RemoteError::Ended { id, outcome: outcome(&application) })
            }
            APPLICATION_TYPE if application.user == self.rm.login().user() => Ok(application),
            APPLICATION_TYPE => {
                Err(RemoteError::NotOwner { id, owner: printable(&application.user) })
            }
            "SPARK" => Err(RemoteError::Spark(id)),
            kind => Err(RemoteError::Foreign { id, kind: printable(kind) }),
        }
    }

    async fn access(&mut self) -> Result<Access, RemoteError> {
        if self.access.is_none() {
            let file = self.staging_folder().await?.read(Access::FILE).await?;
            self.access = Access::from_json(&file);
        }
        self.access.clone().ok_or(RemoteError::DamagedSecret)
    }
}

/// The final status of an application that has ended, and the first line of its diagnostics.
pub(super) fn outcome(application: &Application) -> String {
    let status = format!("{:?}", application.final_status).to_uppercase();
    match application.diagnostics.lines().next() {
        Some(line) => format!("{status} ({})", printable(line)),
        None => status,
    }
}

/// The outer errors say no more than "transport error".
fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

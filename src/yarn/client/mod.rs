//! A user's side of the ResourceManager: submitting applications, asking about them, ending them.

mod reports;
mod submission;

use std::time::Duration;

use prost::Message;
use tokio::time::{Instant, sleep};

pub use reports::{Application, Attempt, LiveContainer, LogAggregation, State};
pub use submission::{NewApplication, Submission};

use super::addresses::rm_addresses;
use super::failover::Failover;
use super::ipc::{CallError, Identity};
use super::login::Login;
use super::protos::*;
use super::retry::{RetryPolicy, poll_pause};
use super::settings::{self, IpcSettings};
use crate::allocator::{ApplicationId, ContainerId};
use crate::hadoop::{ConfigError, Configuration};

const PROTOCOL: &str = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB";
const ADDRESS: &str = "yarn.resourcemanager.address";
const PORT: u16 = 8032;

/// Somebody waits at a terminal, for whom Hadoop's quarter of an hour is no use.
const BRIEF_RETRY: RetryPolicy =
    RetryPolicy { budget: Duration::from_secs(3), longest_pause: Duration::from_millis(500) };
const LONGEST_CONNECT: Duration = Duration::from_secs(3);
const LONGEST_CALL: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("the ResourceManager does not know {0}; it may have forgotten an old application")]
    Unknown(ApplicationId),
    #[error("YARN does not let {user} {action} {application}")]
    Denied { user: String, action: &'static str, application: ApplicationId },
    #[error("cannot reach the ResourceManager at {addresses}: {error}")]
    Unreachable { addresses: String, error: CallError },
    #[error("{method} failed at the ResourceManager at {address}: {error}")]
    Call { method: &'static str, address: String, error: CallError },
}

/// Each call connects and fails over by itself, and is safe to repeat.
pub struct Client {
    link: Failover,
    login: Login,
    site_retry: RetryPolicy,
}

impl Client {
    /// Reads the settings, and finds out who the user is. Nothing is connected yet.
    pub fn new(conf: &Configuration) -> Result<Self, ConfigError> {
        let addresses = rm_addresses(conf, ADDRESS, PORT)?;
        let addresses = addresses.iter().map(ToString::to_string).collect();
        let mut ipc = IpcSettings::read(conf)?;
        if ipc.connect_timeout.is_zero() || ipc.connect_timeout > LONGEST_CONNECT {
            ipc.connect_timeout = LONGEST_CONNECT;
        }
        ipc.call_timeout = ipc.call_timeout.min(LONGEST_CALL);
        let login = Login::read(conf)?;
        let identity = Identity::User(login.clone());
        Ok(Self {
            link: Failover::new(addresses, PROTOCOL, identity, ipc, BRIEF_RETRY),
            login,
            site_retry: settings::resource_manager_retry(conf)?,
        })
    }

    /// From now on waits out an outage for as long as the site's settings say, where a new client
    /// gives up within seconds. For commands that follow an application.
    pub fn be_patient(&mut self) {
        self.link.replace_retry(self.site_retry);
    }

    pub fn login(&self) -> &Login {
        &self.login
    }

    pub async fn new_application(&mut self) -> Result<NewApplication, ClientError> {
        let reply: GetNewApplicationResponseProto =
            self.call("getNewApplication", &GetNewApplicationRequestProto {}, None).await?;
        Ok(reply.into())
    }

    /// Returns once the ResourceManager has stored the application, or has rejected it: then the
    /// state is [`State::Failed`], and the diagnostics say why.
    pub async fn submit(&mut self, submission: Submission) -> Result<Application, ClientError> {
        let id = submission.id;
        let request = SubmitApplicationRequestProto {
            application_submission_context: Some(submission.into()),
        };
        let started = Instant::now();
        let mut is_known = false;
        loop {
            if !is_known {
                let SubmitApplicationResponseProto {} =
                    self.call("submitApplication", &request, None).await?;
            }
            is_known = match self.application(id).await {
                Ok(application) if application.state != State::New => return Ok(application),
                Ok(_) => true,
                // A ResourceManager that fails over forgets what it has not stored.
                Err(ClientError::Unknown(_)) => false,
                Err(error) => return Err(error),
            };
            sleep(poll_pause(started.elapsed())).await;
        }
    }

    /// YARN gives anybody an outline of any application. [`Self::attempts`] checks the view ACL.
    pub async fn application(&mut self, id: ApplicationId) -> Result<Application, ClientError> {
        let request = GetApplicationReportRequestProto { application_id: Some(id.into()) };
        let reply: GetApplicationReportResponseProto =
            self.call("getApplicationReport", &request, Some(id)).await?;
        Ok(reply.application_report.unwrap_or_default().into())
    }

    /// Those of one user's applications that this one may view, oldest first.
    pub async fn applications(&mut self, user: &str) -> Result<Vec<Application>, ClientError> {
        let request = GetApplicationsRequestProto {
            users: vec![user.to_owned()],
            scope: Some(ApplicationsRequestScopeProto::Viewable.into()),
        };
        let reply: GetApplicationsResponseProto =
            self.call("getApplications", &request, None).await?;
        let mut found: Vec<Application> = reply.applications.into_iter().map(Into::into).collect();
        found.sort_by_key(|application| application.id);
        Ok(found)
    }

    /// Oldest first.
    pub async fn attempts(&mut self, id: ApplicationId) -> Result<Vec<Attempt>, ClientError> {
        let request = GetApplicationAttemptsRequestProto { application_id: Some(id.into()) };
        let reply: GetApplicationAttemptsResponseProto =
            self.call("getApplicationAttempts", &request, Some(id)).await?;
        let mut found: Vec<Attempt> =
            reply.application_attempts.into_iter().map(Into::into).collect();
        found.sort_by_key(|attempt| attempt.number);
        Ok(found)
    }

    /// The containers that have not ended, the master's included, by id.
    pub async fn containers(
        &mut self,
        id: ApplicationId,
        attempt: i32,
    ) -> Result<Vec<LiveContainer>, ClientError> {
        let attempt = ApplicationAttemptIdProto {
            application_id: Some(id.into()),
            attempt_id: Some(attempt),
        };
        let request = GetContainersRequestProto { application_attempt_id: Some(attempt) };
        let reply: GetContainersResponseProto =
            self.call("getContainers", &request, Some(id)).await?;
        let mut found: Vec<LiveContainer> = reply.containers.into_iter().map(Into::into).collect();
        found.sort_by_key(|container| container.id);
        Ok(found)
    }

    /// `None` once the container has ended.
    pub async fn container(
        &mut self,
        id: ContainerId,
    ) -> Result<Option<LiveContainer>, ClientError> {
        let request = GetContainerReportRequestProto { container_id: Some(id.into()) };
        let reply: Result<GetContainerReportResponseProto, _> =
            self.call("getContainerReport", &request, Some(id.application)).await;
        match reply {
            Err(ClientError::Call { error, .. })
                if error.is("ContainerNotFoundException")
                    || error.is("ApplicationAttemptNotFoundException") =>
            {
                Ok(None)
            }
            reply => Ok(reply?.container_report.map(Into::into)),
        }
    }

    /// Returns once the ResourceManager has stored the application's end, whatever ended it.
    pub async fn kill(&mut self, id: ApplicationId, reason: &str) -> Result<(), ClientError> {
        let request = KillApplicationRequestProto {
            application_id: Some(id.into()),
            diagnostics: Some(reason.to_owned()),
        };
        let started = Instant::now();
        loop {
            let reply: KillApplicationResponseProto =
                self.call("forceKillApplication", &request, Some(id)).await?;
            if reply.is_kill_completed() {
                return Ok(());
            }
            sleep(poll_pause(started.elapsed())).await;
        }
    }

    async fn call<Reply: Message + Default>(
        &mut self,
        method: &'static str,
        request: &impl Message,
        about: Option<ApplicationId>,
    ) -> Result<Reply, ClientError> {
        let result = self.link.call(method, request).await;
        result.map_err(|error| self.explain(method, error, about))
    }

    fn explain(
        &self,
        method: &'static str,
        error: CallError,
        about: Option<ApplicationId>,
    ) -> ClientError {
        // Both refusals come as a plain YarnException.
        let says = |text| error.exception().is_some_and(|it| it.message().contains(text));
        let denied = |action, application| {
            let user = self.login.user().to_owned();
            ClientError::Denied { user, action, application }
        };
        match about {
            Some(id) if error.is("ApplicationNotFoundException") => ClientError::Unknown(id),
            Some(id) if says("does not have privilege to see") => denied("view", id),
            Some(id) if says("cannot perform operation MODIFY_APP") => denied("end", id),
            _ if error.is_temporary() => {
                ClientError::Unreachable { addresses: self.link.addresses().join(" or "), error }
            }
            _ => ClientError::Call { method, address: self.link.address().to_owned(), error },
        }
    }
}

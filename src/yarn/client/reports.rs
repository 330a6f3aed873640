//! What the ResourceManager tells a user about applications, attempts and containers.

use crate::allocator::{ApplicationId, ContainerId, NodeId};
use crate::yarn::FinalStatus;
use crate::yarn::protos::*;

/// Its texts are other people's, and may hold anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Application {
    pub id: ApplicationId,
    pub name: String,
    /// YARN's application type, such as `SPARK`.
    pub kind: String,
    pub user: String,
    pub queue: String,
    pub state: State,
    /// May be known a moment before the state shows the end.
    pub final_status: FinalStatus,
    /// Why it waits for its master's container, or why it ended.
    pub diagnostics: String,
    /// The number of the latest attempt, from 1.
    pub attempt: Option<i32>,
    /// What the master registered.
    pub host: Option<String>,
    pub rpc_port: Option<u16>,
    pub tracking_url: Option<String>,
    /// In milliseconds since 1970.
    pub started_ms: u64,
    pub finished_ms: Option<u64>,
    pub log_aggregation: LogAggregation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Not in the ResourceManager's state store yet.
    New,
    Submitted,
    /// No master has registered: the first is on its way, or the next one.
    Accepted,
    Running,
    /// The master has reported an outcome, which may be a failure.
    Finished,
    Failed,
    Killed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogAggregation {
    Disabled,
    Unfinished,
    /// With or without success.
    Finished,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub number: i32,
    /// `None` until it has been granted.
    pub master: Option<ContainerId>,
    pub has_ended: bool,
    pub diagnostics: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveContainer {
    pub id: ContainerId,
    pub node: NodeId,
    /// The `host:port` of the NodeManager's web service.
    pub web_address: String,
}

impl Application {
    /// YARN's name for the final status, once it has ended with one.
    pub fn outcome(&self) -> Option<&'static str> {
        match self.final_status {
            _ if !self.state.has_ended() => None,
            FinalStatus::Succeeded => Some("SUCCEEDED"),
            FinalStatus::Failed => Some("FAILED"),
            FinalStatus::Killed => Some("KILLED"),
            FinalStatus::Undefined => None,
        }
    }
}

impl State {
    /// As YARN spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "NEW",
            Self::Submitted => "SUBMITTED",
            Self::Accepted => "ACCEPTED",
            Self::Running => "RUNNING",
            Self::Finished => "FINISHED",
            Self::Failed => "FAILED",
            Self::Killed => "KILLED",
        }
    }

    pub fn is_starting(self) -> bool {
        matches!(self, Self::New | Self::Submitted | Self::Accepted)
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Failed | Self::Killed)
    }
}

impl From<ApplicationReportProto> for Application {
    fn from(report: ApplicationReportProto) -> Self {
        use {LogAggregationStatusProto as Logs, YarnApplicationStateProto as Yarn};
        let state = match report.yarn_application_state() {
            Yarn::New | Yarn::NewSaving => State::New,
            Yarn::Submitted => State::Submitted,
            Yarn::Accepted => State::Accepted,
            Yarn::Running => State::Running,
            Yarn::Finished => State::Finished,
            Yarn::Failed => State::Failed,
            Yarn::Killed => State::Killed,
        };
        let final_status = match report.final_application_status() {
            FinalApplicationStatusProto::AppUndefined => FinalStatus::Undefined,
            FinalApplicationStatusProto::AppSucceeded => FinalStatus::Succeeded,
            FinalApplicationStatusProto::AppFailed => FinalStatus::Failed,
            FinalApplicationStatusProto::AppKilled => FinalStatus::Killed,
        };
        let log_aggregation = match report.log_aggregation_status.map(Logs::try_from) {
            None | Some(Err(_)) => LogAggregation::Unknown,
            Some(Ok(Logs::LogDisabled)) => LogAggregation::Disabled,
            Some(Ok(Logs::LogSucceeded | Logs::LogFailed)) => LogAggregation::Finished,
            Some(Ok(_)) => LogAggregation::Unfinished,
        };
        let attempt = report.current_application_attempt_id.unwrap_or_default().attempt_id();
        Self {
            id: report.application_id.unwrap_or_default().into(),
            state,
            final_status,
            log_aggregation,
            attempt: (attempt > 0).then_some(attempt),
            rpc_port: report.rpc_port().try_into().ok().filter(|&port| port > 0),
            started_ms: report.start_time().try_into().unwrap_or(0),
            finished_ms: report.finish_time().try_into().ok().filter(|&time| time > 0),
            name: report.name.unwrap_or_default(),
            kind: report.application_type.unwrap_or_default(),
            user: report.user.unwrap_or_default(),
            queue: report.queue.unwrap_or_default(),
            diagnostics: given(report.diagnostics).unwrap_or_default(),
            host: given(report.host),
            tracking_url: given(report.tracking_url),
        }
    }
}

impl From<ApplicationAttemptReportProto> for Attempt {
    fn from(report: ApplicationAttemptReportProto) -> Self {
        use YarnApplicationAttemptStateProto::*;
        Self {
            number: report.application_attempt_id.unwrap_or_default().attempt_id(),
            master: report.am_container_id.map(Into::into),
            has_ended: matches!(
                report.yarn_application_attempt_state(),
                AppAttemptFinished | AppAttemptFailed | AppAttemptKilled
            ),
            diagnostics: given(report.diagnostics).unwrap_or_default(),
        }
    }
}

impl From<ContainerReportProto> for LiveContainer {
    fn from(report: ContainerReportProto) -> Self {
        let url = report.node_http_address();
        Self {
            id: report.container_id.unwrap_or_default().into(),
            web_address: url.split_once("://").map_or(url, |(_, address)| address).to_owned(),
            node: report.node_id.unwrap_or_default().into(),
        }
    }
}

fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty() && text != "N/A")
}

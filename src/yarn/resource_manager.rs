//! The master's side of its protocol with the ResourceManager.

use std::time::Duration;

use prost::Message;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::addresses::rm_addresses;
use super::failover::Failover;
use super::heartbeat;
use super::ipc::Identity;
use super::node_managers::NodeManagers;
use super::protos::*;
use super::retry::{is_worth_logging, poll_pause};
use super::rm_error::{Objection, RmError};
use super::settings::{self, IpcSettings};
use crate::allocator::{
    Heartbeat, HeartbeatError, HeartbeatReply, Mebibytes, Registration, Resources,
};
use crate::hadoop::{Configuration, Token};

/// The kind of the token that YARN gives a master for the ResourceManager.
pub const RM_TOKEN_KIND: &str = "YARN_AM_RM_TOKEN";

const PROTOCOL: &str = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB";
const SCHEDULER_ADDRESS: &str = "yarn.resourcemanager.scheduler.address";
const SCHEDULER_PORT: u16 = 8030;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinalStatus {
    Succeeded,
    Failed,
    Killed,
    Undefined,
}

/// Call [`register`](Self::register) once, [`allocate`](Self::allocate) for each heartbeat, and
/// [`unregister`](Self::unregister) at the end. Each of them reconnects and fails over by itself.
pub struct ResourceManager {
    link: Failover,
    node_managers: NodeManagers,
    unregister_budget: Duration,
    /// What was said and heard at the last registration.
    introduction: RegisterApplicationMasterRequestProto,
    registration: Option<Registration>,
    /// Set from when the ResourceManager says it has forgotten us until the allocator is told.
    forgotten: bool,
    response_id: i32,
}

impl ResourceManager {
    /// Reads the settings. Nothing is connected yet.
    pub fn new(conf: &Configuration, token: Token) -> Result<Self, RmError> {
        let addresses = rm_addresses(conf, SCHEDULER_ADDRESS, SCHEDULER_PORT)?;
        let addresses = addresses.iter().map(ToString::to_string).collect();
        let ipc = IpcSettings::read(conf)?;
        let retry = settings::resource_manager_retry(conf)?;
        Ok(Self {
            node_managers: NodeManagers::new(ipc.clone(), settings::node_manager_retry(conf)?),
            unregister_budget: retry.budget.saturating_add(ipc.call_timeout),
            link: Failover::new(addresses, PROTOCOL, Identity::Token(token), ipc, retry),
            introduction: RegisterApplicationMasterRequestProto::default(),
            registration: None,
            forgotten: false,
            response_id: 0,
        })
    }

    /// A client for the nodes, which keeps getting the tokens that heartbeats bring.
    pub fn node_managers(&self) -> NodeManagers {
        self.node_managers.clone()
    }

    /// Takes the handshake out of the first call's time. Optional.
    pub async fn connect(&mut self) {
        self.link.connect().await;
    }

    /// Has the registration name the port of the driver API.
    pub fn advertise_port(&mut self, port: u16) {
        self.introduction.rpc_port = Some(port.into());
    }

    pub async fn register(
        &mut self,
        host: &str,
        tracking_url: &str,
    ) -> Result<Registration, RmError> {
        self.introduction = RegisterApplicationMasterRequestProto {
            host: Some(host.to_owned()),
            rpc_port: self.introduction.rpc_port.or(Some(-1)),
            tracking_url: Some(tracking_url.to_owned()),
        };
        self.introduce().await
    }

    /// Sends one heartbeat. If the future is dropped halfway, `unregister` still works.
    pub async fn allocate(
        &mut self,
        heartbeat: &Heartbeat,
    ) -> Result<HeartbeatReply, HeartbeatError> {
        if !self.forgotten {
            match self.exchange(heartbeat).await {
                Err(error) if error.objection() == Some(Objection::NotRegistered) => {
                    warn!("The ResourceManager has restarted or failed over; registering again");
                    self.forgotten = true;
                }
                result => return result.map_err(heartbeat_error),
            }
        }
        let registration = self.introduce().await.map_err(heartbeat_error)?;
        self.forgotten = false;
        Err(HeartbeatError::Reregistered(registration))
    }

    /// Reports the outcome, and returns once the ResourceManager has stored it.
    pub async fn unregister(
        &mut self,
        status: FinalStatus,
        diagnostics: &str,
        history_url: &str,
    ) -> Result<(), RmError> {
        let status = match status {
            FinalStatus::Succeeded => FinalApplicationStatusProto::AppSucceeded,
            FinalStatus::Failed => FinalApplicationStatusProto::AppFailed,
            FinalStatus::Killed => FinalApplicationStatusProto::AppKilled,
            FinalStatus::Undefined => FinalApplicationStatusProto::AppUndefined,
        };
        let request = FinishApplicationMasterRequestProto {
            diagnostics: Some(diagnostics.to_owned()),
            tracking_url: Some(history_url.to_owned()),
            final_application_status: Some(status.into()),
        };
        let budget = self.unregister_budget;
        timeout(budget, self.finish(&request)).await.unwrap_or(Err(RmError::Unconfirmed(budget)))
    }

    async fn finish(
        &mut self,
        request: &FinishApplicationMasterRequestProto,
    ) -> Result<(), RmError> {
        let started = Instant::now();
        let mut failures = 0;
        loop {
            let reply: Result<FinishApplicationMasterResponseProto, _> =
                self.call("finishApplicationMaster", request).await;
            let confirmed = match reply {
                Err(error) if error.objection() == Some(Objection::NotRegistered) => {
                    self.introduce().await.map(|_| false)
                }
                reply => reply.map(|reply| reply.is_unregistered()),
            };
            match confirmed {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) if !error.may_pass() => return Err(error),
                Err(error) => {
                    failures += 1;
                    if is_worth_logging(failures) {
                        warn!("Will try to unregister again: {error}");
                    }
                }
            }
            sleep(poll_pause(started.elapsed())).await;
        }
    }

    async fn introduce(&mut self) -> Result<Registration, RmError> {
        self.response_id = 0;
        let request = self.introduction.clone();
        let reply: Result<RegisterApplicationMasterResponseProto, _> =
            self.call("registerApplicationMaster", &request).await;
        let registration = match reply {
            Ok(reply) => {
                self.node_managers.add_tokens(reply.nm_tokens_from_previous_attempts);
                self.node_managers.add_web_ports(&reply.containers_from_previous_attempts);
                let leftovers = &reply.containers_from_previous_attempts;
                let cores = SchedulerResourceTypes::Cpu.into();
                Registration {
                    schedules_cores: reply.scheduler_resource_types.contains(&cores),
                    max_container: reply.maximum_capability.unwrap_or_default().into(),
                    queue: reply.queue.unwrap_or_default(),
                    leftover_containers: heartbeat::container_ids(leftovers),
                }
            }
            Err(error) if error.objection() == Some(Objection::AlreadyRegistered) => {
                info!("The ResourceManager registered this master, but its reply was lost");
                match self.registration.clone() {
                    Some(earlier) => earlier,
                    None => self.registration_without_limits().await?,
                }
            }
            Err(error) => return Err(error),
        };
        Ok(self.registration.insert(registration).clone())
    }

    /// Stands in for a lost reply, which cannot be had again. The headroom names the cluster's
    /// resource types; refusing a container that is too large is left to the ResourceManager.
    async fn registration_without_limits(&mut self) -> Result<Registration, RmError> {
        let headroom = self.exchange(&Heartbeat::default()).await?.headroom.unwrap_or_default();
        let mut custom = headroom.custom;
        custom.values_mut().for_each(|quantity| quantity.value = u64::MAX);
        let max_container = Resources { memory: Mebibytes(u64::MAX), vcores: u32::MAX, custom };
        Ok(Registration { max_container, ..Registration::default() })
    }

    async fn exchange(&mut self, heartbeat: &Heartbeat) -> Result<HeartbeatReply, RmError> {
        let request = heartbeat::request(heartbeat, self.response_id);
        let mut response: AllocateResponseProto =
            self.call("allocate", &request).await.inspect_err(|error| {
                if let Some(Objection::WrongResponseId { expected }) = error.objection() {
                    // One step behind, the next call fetches the reply that we must have missed.
                    self.response_id = (expected - 1).max(0);
                }
            })?;
        self.response_id = response.response_id();
        if let Some(token) = response.am_rm_token.take() {
            self.link.replace_token(token.into());
        }
        // In this order, as one reply may tell of a node's loss and bring its token since its return.
        self.node_managers.forget_departed(&response.updated_nodes);
        self.node_managers.add_tokens(std::mem::take(&mut response.nm_tokens));
        self.node_managers.add_web_ports(&response.allocated_containers);
        Ok(heartbeat::reply(response))
    }

    async fn call<Reply: Message + Default>(
        &mut self,
        method: &'static str,
        request: &impl Message,
    ) -> Result<Reply, RmError> {
        let result = self.link.call(method, request).await;
        result.map_err(|error| RmError::of_call(method, self.link.address(), error))
    }
}

fn heartbeat_error(error: RmError) -> HeartbeatError {
    match (error.objection(), error) {
        (_, RmError::AttemptGone(cause)) => HeartbeatError::AttemptGone(cause.to_string()),
        (Some(Objection::InvalidRequest), RmError::Call { error, .. }) => {
            HeartbeatError::Refused(error.to_string())
        }
        (_, error) => HeartbeatError::Lost(error.to_string()),
    }
}

//! Starts containers on the nodes, and asks after them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, sleep, timeout};
use tracing::warn;

use super::exception::Exception;
use super::ipc::{CallError, Connection, Identity};
use super::launch_context::LaunchContext;
use super::protos::*;
use super::retry::RetryPolicy;
use super::settings::IpcSettings;
use crate::allocator::{ContainerId, Grant, LaunchError, NodeId};
use crate::hadoop::Token;

const PROTOCOL: &str = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB";
/// For a question whose answer nothing depends on.
const QUESTION_TIME: Duration = Duration::from_secs(10);

/// A client for every NodeManager. Clones share their tokens.
#[derive(Clone)]
pub struct NodeManagers(Arc<Shared>);

struct Shared {
    /// The newest token for each node. The ResourceManager sends each one only once.
    tokens: Mutex<HashMap<NodeId, Arc<Token>>>,
    web_ports: Mutex<HashMap<NodeId, u16>>,
    /// The starts that have no answer yet, oldest first.
    starts: Mutex<BTreeMap<(Instant, ContainerId), NodeId>>,
    ipc: IpcSettings,
    retry: RetryPolicy,
}

/// Takes an entry off `starts`, however its call ends.
struct UnderWay<'a>(&'a Shared, (Instant, ContainerId));

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.starts.lock().remove(&self.1);
    }
}

impl NodeManagers {
    pub(super) fn new(ipc: IpcSettings, retry: RetryPolicy) -> Self {
        let (tokens, web_ports, starts) = Default::default();
        Self(Arc::new(Shared { tokens, web_ports, starts, ipc, retry }))
    }

    pub(super) fn add_tokens(&self, tokens: Vec<NmTokenProto>) {
        let entry = |it: NmTokenProto| Some((it.node_id?.into(), Arc::new(it.token?.into())));
        self.0.tokens.lock().extend(tokens.into_iter().filter_map(entry));
    }

    /// Drops the tokens of nodes that have left. One that returns must register again, at which
    /// the ResourceManager forgets that it has sent the token.
    pub(super) fn forget_departed(&self, reports: &[NodeReportProto]) {
        use NodeStateProto::{NsDecommissioned, NsLost, NsRebooted, NsShutdown};
        let departed = reports.iter().filter(|report| {
            matches!(report.node_state(), NsDecommissioned | NsLost | NsRebooted | NsShutdown)
        });
        for node in departed.filter_map(|report| report.node_id.clone()) {
            let node = node.into();
            self.0.tokens.lock().remove(&node);
            self.0.web_ports.lock().remove(&node);
        }
    }

    pub(super) fn add_web_ports(&self, containers: &[ContainerProto]) {
        let entry = |it: &ContainerProto| {
            let port = it.node_http_address().rsplit_once(':')?.1.parse::<u16>().ok()?;
            Some((it.node_id.clone()?.into(), port))
        };
        self.0.web_ports.lock().extend(containers.iter().filter_map(entry));
    }

    /// Where a node that has granted a container serves its logs.
    pub fn web_port(&self, node: &NodeId) -> Option<u16> {
        self.0.web_ports.lock().get(node).copied()
    }

    /// The node that has left a start unanswered the longest, and since when.
    pub fn longest_start(&self) -> Option<(Instant, NodeId)> {
        self.0.starts.lock().first_key_value().map(|(&(since, _), node)| (since, node.clone()))
    }

    /// The names of the files that a container still waits for, in order, if its node says.
    pub async fn files_to_fetch(
        &self,
        node: &NodeId,
        container: ContainerId,
    ) -> Option<Vec<String>> {
        let request = GetLocalizationStatusesRequestProto { container_id: vec![container.into()] };
        let token = self.token(node).ok()?;
        let call = self.call(node, &token, "getLocalizationStatuses", &request);
        let response: GetLocalizationStatusesResponseProto =
            timeout(QUESTION_TIME, call).await.ok()?.ok()?;
        let files = response.cntn_localization_statuses.into_iter().next()?.localization_statuses;
        let pending = Some(LocalizationStateProto::LPending.into());
        let files = files.into_iter().filter(|file| file.localization_state == pending);
        let mut names: Vec<_> = files.filter_map(|file| file.resource_key).collect();
        names.sort();
        Some(names)
    }

    /// Has the grant's node start it, trying until the node answers or its time is up.
    pub async fn start(&self, grant: &Grant, context: LaunchContext) -> Result<(), LaunchError> {
        let request = StartContainersRequestProto {
            start_container_request: vec![StartContainerRequestProto {
                container_launch_context: Some(context.into()),
                container_token: TokenProto::decode(&*grant.ticket.0).ok(),
            }],
        };
        let (node, budget) = (&grant.node, self.0.retry.budget);
        let under_way = UnderWay(&self.0, (Instant::now(), grant.container));
        self.0.starts.lock().insert(under_way.1, node.clone());
        let mut last_failure = None;
        match timeout(budget, self.deliver(grant, &request, &mut last_failure)).await {
            Ok(result) => result.map_err(LaunchError::Refused),
            Err(_) => {
                let cause = last_failure.map(|error| format!(": {error}")).unwrap_or_default();
                Err(LaunchError::Unreachable(format!(
                    "the NodeManager at {node} did not answer within {budget:?}{cause}"
                )))
            }
        }
    }

    /// Whether the node answers in time, and has the container or its exit status.
    pub async fn has(&self, node: &NodeId, container: ContainerId) -> bool {
        let request = GetContainerStatusesRequestProto { container_id: vec![container.into()] };
        let started = Instant::now();
        let ask = async {
            while let Ok(token) = self.token(node) {
                match self.call(node, &token, "getContainerStatuses", &request).await {
                    Ok(GetContainerStatusesResponseProto { status }) => return !status.is_empty(),
                    Err(error) if !error.is_temporary() => break,
                    Err(_) => {
                        sleep(self.0.retry.pause(started.elapsed()).unwrap_or_default()).await
                    }
                }
            }
            false
        };
        timeout(self.0.retry.budget, ask).await.unwrap_or(false)
    }

    /// Runs until the node has answered. The error is its reason for refusing.
    async fn deliver(
        &self,
        grant: &Grant,
        request: &StartContainersRequestProto,
        last_failure: &mut Option<CallError>,
    ) -> Result<(), String> {
        let started = Instant::now();
        let node = &grant.node;
        loop {
            let token = self.token(node)?;
            let error = match self.call(node, &token, "startContainers", request).await {
                Ok(response) => return verdict(response, last_failure.is_some()),
                Err(error) => error,
            };
            let token_rolled = error.is_invalid_token() && !Arc::ptr_eq(&token, &self.token(node)?);
            if !error.is_temporary() && !token_rolled {
                return Err(error.to_string());
            }
            if last_failure.is_none() {
                warn!(
                    "Cannot reach the NodeManager at {node} to start {}: {error}",
                    grant.container
                );
            }
            *last_failure = Some(error);
            sleep(self.0.retry.pause(started.elapsed()).unwrap_or_default()).await;
        }
    }

    /// A connection takes about 2 ms to open, so none is kept.
    async fn call<Response: Message + Default>(
        &self,
        node: &NodeId,
        token: &Token,
        method: &'static str,
        request: &impl Message,
    ) -> Result<Response, CallError> {
        let identity = Identity::Token(token.clone());
        let connection =
            Connection::open(&node.to_string(), PROTOCOL, &identity, &self.0.ipc).await?;
        connection.call(method, request).await
    }

    fn token(&self, node: &NodeId) -> Result<Arc<Token>, String> {
        let token = self.0.tokens.lock().get(node).cloned();
        token.ok_or_else(|| format!("the ResourceManager has sent no token for {node}"))
    }
}

fn verdict(response: StartContainersResponseProto, retried: bool) -> Result<(), String> {
    if !response.succeeded_requests.is_empty() {
        return Ok(());
    }
    let failure = response.failed_requests.into_iter().find_map(|it| it.exception);
    let failure = failure.ok_or("the NodeManager neither started nor refused the container")?;
    let exception = Exception::new(failure.class_name(), failure.message());
    // An earlier try got through, and only its reply was lost.
    if retried && exception.message().contains("Attempt to relaunch the same container") {
        return Ok(());
    }
    Err(exception.to_string())
}

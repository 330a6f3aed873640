//! What the fake daemons know, and what a test can do to them.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Instant;

use yarnmaster::allocator::{ApplicationId, ContainerId, Mebibytes, NodeId, Resources};
use yarnmaster::hadoop::Token;
use yarnmaster::yarn::RM_TOKEN_KIND;
use yarnmaster::yarn::protos::*;

use super::script::Script;
use super::{Call, Daemon, Exception};

#[derive(Debug)]
pub struct Cluster {
    /// The container in which the master runs.
    pub master: ContainerId,
    pub nodes: Vec<Node>,
    /// Every container ever granted, but see `forget_the_past`.
    pub containers: BTreeMap<ContainerId, Container>,
    pub max_container: Resources,
    /// While set, nothing is granted, and heartbeats report no headroom.
    pub queue_is_full: bool,
    pub sasl_mechanism: String,
    /// The index of the ResourceManager that serves calls, if any does.
    pub active: Option<usize>,
    /// Turned off, the ResourceManager acts as after it has ended the attempt.
    pub knows_attempt: bool,
    /// Whether the whole application has been killed.
    pub(super) killed: bool,

    /// Each registration that was accepted.
    pub registrations: Vec<RegisterApplicationMasterRequestProto>,
    /// Each heartbeat that was acted on.
    pub heartbeats: Vec<AllocateRequestProto>,
    /// Open requests, by priority and place.
    pub asks: BTreeMap<(i32, String), i32>,
    pub excluded_hosts: BTreeSet<String>,
    /// How many containers the nodes have started.
    pub launches: usize,
    pub outcome: Option<Outcome>,
    /// What the next heartbeat will be told. A test can add to it.
    pub news: AllocateResponseProto,

    /// `None` until the master registers.
    pub(super) last_response: Option<AllocateResponseProto>,
    pub(super) rm_key: u32,
    pub(super) next_rm_key: Option<u32>,
    pub(super) next_node: usize,
    pub(super) last_container: i64,
    /// Goes up to close every connection.
    pub(super) cuts: u32,
    pub(super) script: Script,
}

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    /// How many more containers fit.
    pub room: u32,
    /// A NodeManager that is down closes each connection at once. It still gets grants.
    pub up: bool,
    /// Set to refuse every container.
    pub refusal: Option<Exception>,
    pub(super) key: u32,
    pub(super) key_sent: Option<u32>,
}

#[derive(Debug)]
pub struct Container {
    /// An index into `Cluster::nodes`.
    pub node: usize,
    pub phase: Phase,
    pub grant: ContainerProto,
    /// What it was started with, if it was.
    pub launch: Option<ContainerLaunchContextProto>,
    pub launched_at: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Granted,
    Running,
    Released,
    Exited,
}

/// What the master said when it unregistered.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: FinalApplicationStatusProto,
    pub diagnostics: String,
    pub history_url: String,
    /// Whether the master has been told that this is stored.
    pub confirmed: bool,
}

impl Default for Cluster {
    fn default() -> Self {
        let application = ApplicationId { cluster_timestamp: 1_700_000_000_000, number: 1 };
        Self {
            master: ContainerId { application, attempt: 1, number: 1 },
            nodes: Vec::new(),
            containers: BTreeMap::new(),
            max_container: Resources {
                memory: Mebibytes(8192),
                vcores: 4,
                custom: BTreeMap::new(),
            },
            queue_is_full: false,
            sasl_mechanism: "DIGEST-MD5".into(),
            active: Some(0),
            knows_attempt: true,
            killed: false,
            registrations: Vec::new(),
            heartbeats: Vec::new(),
            asks: BTreeMap::new(),
            excluded_hosts: BTreeSet::new(),
            launches: 0,
            outcome: None,
            news: AllocateResponseProto::default(),
            last_response: None,
            rm_key: 0,
            next_rm_key: None,
            next_node: 0,
            last_container: 1,
            cuts: 0,
            script: Script::default(),
        }
    }
}

impl Cluster {
    /// The token that a master would be started with now.
    pub fn rm_token(&self) -> Token {
        token(RM_TOKEN_KIND, self.rm_key).into()
    }

    /// How many calls of this kind have arrived, whatever became of them.
    pub fn calls(&self, call: Call) -> usize {
        self.script.arrivals(call)
    }

    pub fn has_played_every_fault(&self) -> bool {
        self.script.is_played_out()
    }

    pub fn in_phase(&self, phase: Phase) -> Vec<ContainerId> {
        self.containers.iter().filter(|(_, it)| it.phase == phase).map(|(id, _)| *id).collect()
    }

    /// Ends a container, and has the next heartbeat say so.
    pub fn exit(&mut self, container: ContainerId, status: i32, diagnostics: &str) {
        self.end(container, Phase::Exited, status, diagnostics);
    }

    pub fn kill_application(&mut self) {
        self.knows_attempt = false;
        self.killed = true;
    }

    pub fn cut_connections(&mut self) {
        self.cuts += 1;
    }

    /// A restart with recovery: containers live on, and all that the master said is forgotten.
    pub fn restart_resource_manager(&mut self) {
        self.cut_connections();
        self.last_response = None;
        self.asks.clear();
        self.excluded_hosts.clear();
        self.nodes.iter_mut().for_each(|node| node.key_sent = None);
    }

    pub fn fail_over(&mut self) {
        self.restart_resource_manager();
        self.active = self.active.map(|index| 1 - index);
    }

    /// From now on heartbeats bring a token made with the next key.
    pub fn announce_rm_key(&mut self) {
        self.next_rm_key = Some(self.rm_key + 1);
    }

    /// From now on a new connection needs a token made with the next key.
    pub fn activate_rm_key(&mut self) {
        self.next_rm_key = None;
        self.rm_key += 1;
    }

    /// Makes every node token invalid. A new one comes with a node's next grant.
    pub fn roll_node_keys(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.key += 1);
    }

    pub(super) fn end(&mut self, id: ContainerId, phase: Phase, status: i32, diagnostics: &str) {
        let Some(container) = self.containers.get_mut(&id) else { return };
        if matches!(container.phase, Phase::Granted | Phase::Running) {
            container.phase = phase;
            self.nodes[container.node].room += 1;
            self.news.completed_container_statuses.push(ContainerStatusProto {
                container_id: Some(id.into()),
                diagnostics: Some(diagnostics.to_owned()),
                exit_status: Some(status),
            });
        }
    }

    pub(super) fn is_up(&self, daemon: Daemon) -> bool {
        match daemon {
            Daemon::ResourceManager(index) => self.active == Some(index),
            Daemon::NodeManager(index) => self.nodes[index].up,
        }
    }

    /// The password of the token with this identifier, if the daemon accepts that token.
    pub(super) fn password(&self, daemon: Daemon, identifier: &[u8]) -> Result<Vec<u8>, Exception> {
        let valid = match daemon {
            Daemon::ResourceManager(_) if !self.knows_attempt => {
                return Err(Exception::invalid_token(
                    "attempt not found in AMRMTokenSecretManager.",
                ));
            }
            Daemon::ResourceManager(_) => {
                let keys = self.next_rm_key.into_iter().chain([self.rm_key]);
                keys.map(|key| token(RM_TOKEN_KIND, key)).collect()
            }
            Daemon::NodeManager(index) => vec![self.nodes[index].token()],
        };
        let token = valid.into_iter().find(|token| token.identifier == identifier);
        token.map(|it| it.password).ok_or_else(|| Exception::invalid_token("unknown key"))
    }
}

impl Node {
    pub(super) fn new(address: SocketAddr) -> Self {
        let id = NodeId { host: address.ip().to_string().into(), port: address.port() };
        Self { id, room: 100, up: true, refusal: None, key: 0, key_sent: None }
    }

    pub fn id_message(&self) -> NodeIdProto {
        NodeIdProto { host: Some(self.id.host.to_string()), port: Some(self.id.port.into()) }
    }

    pub(super) fn token(&self) -> TokenProto {
        token("NMToken", format!("{} {}", self.id, self.key))
    }
}

pub(super) fn token(kind: &str, identifier: impl ToString) -> TokenProto {
    let identifier = identifier.to_string();
    TokenProto {
        password: format!("secret of {kind} {identifier}").into(),
        identifier: identifier.into(),
        kind: kind.to_owned(),
        service: String::new(),
    }
}

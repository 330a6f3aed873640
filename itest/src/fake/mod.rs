//! A fake YARN on loopback, for faults that real daemons cannot be made to show and for scale.
//!
//! It speaks Hadoop IPC with token authentication, to our clients and to Hadoop's, and starts no
//! process.

mod churn;
mod cluster;
mod digest;
mod ipc;
mod node_manager;
mod resource_manager;
mod script;

use std::mem;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};

pub use cluster::{Cluster, Container, Node, Outcome, Phase};
pub use script::{Call, Exception, Fault, Gate};

/// Far more than any test needs on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// Two ResourceManagers, of which the first is active, and some NodeManagers, each with a loopback
/// address of its own. They serve one attempt of one application, and stop when this is dropped.
pub struct FakeYarn {
    shared: Arc<Shared>,
    resource_managers: Vec<SocketAddr>,
    servers: JoinSet<()>,
    /// By the node's index.
    node_servers: Vec<AbortHandle>,
    /// The address of the next node to join.
    next_host: Ipv4Addr,
}

#[derive(Default)]
struct Shared {
    cluster: Mutex<Cluster>,
    changed: watch::Sender<()>,
    /// Only a test's changes can close a connection, so connections need not wake for each call.
    changed_by_test: watch::Sender<()>,
}

#[derive(Clone, Copy, Debug)]
enum Daemon {
    ResourceManager(usize),
    NodeManager(usize),
}

impl FakeYarn {
    pub async fn start(nodes: u32) -> Self {
        let mut yarn = Self {
            shared: Arc::default(),
            resource_managers: Vec::new(),
            servers: JoinSet::new(),
            node_servers: Vec::new(),
            next_host: Ipv4Addr::LOCALHOST,
        };
        for index in 0..2 {
            let (address, _) =
                yarn.listen(Ipv4Addr::LOCALHOST, Daemon::ResourceManager(index)).await;
            yarn.resource_managers.push(address);
        }
        for index in 0..nodes as usize {
            let (node, server) = yarn.start_node(index).await;
            yarn.node_servers.push(server);
            yarn.shared.cluster.lock().nodes.push(node);
        }
        yarn
    }

    /// The node is lost with its containers, and one with a new address takes its index.
    pub async fn replace_node(&mut self, index: usize) {
        let (node, server) = self.start_node(index).await;
        mem::replace(&mut self.node_servers[index], server).abort();
        while self.servers.try_join_next().is_some() {}
        self.with(|cluster| cluster.replace_node(index, node));
    }

    /// The Hadoop settings that lead a master here.
    pub fn settings(&self) -> Vec<(String, String)> {
        let key = |name: &str| format!("yarn.resourcemanager.{name}");
        vec![
            (key("ha.enabled"), "true".into()),
            (key("ha.rm-ids"), "rm0,rm1".into()),
            (key("scheduler.address.rm0"), self.resource_managers[0].to_string()),
            (key("scheduler.address.rm1"), self.resource_managers[1].to_string()),
        ]
    }

    /// Reads or changes the cluster, with no call served meanwhile.
    pub fn with<T>(&self, action: impl FnOnce(&mut Cluster) -> T) -> T {
        let result = self.shared.update(action);
        self.shared.changed_by_test.send_replace(());
        result
    }

    /// Has the next calls of this kind go wrong, one fault for each.
    pub fn script(&self, call: Call, faults: impl IntoIterator<Item = Fault>) {
        self.with(|cluster| cluster.script.add(call, faults));
    }

    /// Waits until the cluster is in the described state, and panics if that takes too long.
    pub async fn until(&self, description: &str, holds: impl Fn(&Cluster) -> bool) {
        let reached = self.shared.until(&self.shared.changed, holds);
        let reached = tokio::time::timeout(PATIENCE, reached).await;
        assert!(
            reached.is_ok(),
            "never came true: {description}\n{:#?}",
            self.shared.cluster.lock()
        );
    }

    async fn start_node(&mut self, index: usize) -> (Node, AbortHandle) {
        let host = self.next_host;
        assert!(host.is_loopback(), "every loopback address has been used");
        self.next_host = Ipv4Addr::from_bits(host.to_bits() + 1);
        let (address, server) = self.listen(host, Daemon::NodeManager(index)).await;
        (Node::new(address), server)
    }

    async fn listen(&mut self, ip: Ipv4Addr, daemon: Daemon) -> (SocketAddr, AbortHandle) {
        let listener = TcpListener::bind((ip, 0)).await.expect("cannot listen on loopback");
        let address = listener.local_addr().expect("a listener has an address");
        (address, self.servers.spawn(ipc::serve(listener, daemon, self.shared.clone())))
    }
}

impl Shared {
    fn update<T>(&self, action: impl FnOnce(&mut Cluster) -> T) -> T {
        let result = action(&mut self.cluster.lock());
        self.changed.send_replace(());
        result
    }

    async fn until(&self, changes: &watch::Sender<()>, holds: impl Fn(&Cluster) -> bool) {
        let mut changes = changes.subscribe();
        changes.wait_for(|()| holds(&self.cluster.lock())).await.expect("the sender is ours");
    }
}

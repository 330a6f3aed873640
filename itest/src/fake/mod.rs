//! A fake YARN on loopback, for faults that real daemons cannot be made to show and for scale.
//!
//! It speaks Hadoop IPC with token authentication, and starts no process.

mod cluster;
mod digest;
mod ipc;
mod node_manager;
mod resource_manager;
mod script;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use yarnmaster::allocator::NodeId;

pub use cluster::{Cluster, Container, Node, Outcome, Phase};
pub use script::{Call, Exception, Fault, Gate};

/// Far more than any test needs on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// Two ResourceManagers, of which the first is active, and some NodeManagers, each with a loopback
/// address of its own. They serve one attempt of one application, and stop when this is dropped.
pub struct FakeYarn {
    shared: Arc<Shared>,
    resource_managers: Vec<SocketAddr>,
    _servers: JoinSet<()>,
}

struct Shared {
    cluster: Mutex<Cluster>,
    changed: watch::Sender<()>,
}

#[derive(Clone, Copy, Debug)]
enum Daemon {
    ResourceManager(usize),
    NodeManager(usize),
}

impl FakeYarn {
    pub async fn start(nodes: u32) -> Self {
        let shared =
            Arc::new(Shared { cluster: Mutex::default(), changed: watch::Sender::new(()) });
        let mut servers = JoinSet::new();
        let mut listen = async |ip: Ipv4Addr, daemon| {
            let listener = TcpListener::bind((ip, 0)).await.expect("cannot listen on loopback");
            let address = listener.local_addr().expect("a listener has an address");
            servers.spawn(ipc::serve(listener, daemon, shared.clone()));
            address
        };
        let mut resource_managers = Vec::new();
        for index in 0..2 {
            resource_managers
                .push(listen(Ipv4Addr::LOCALHOST, Daemon::ResourceManager(index)).await);
        }
        for index in 0..nodes {
            let ip = Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + index);
            let address = listen(ip, Daemon::NodeManager(index as usize)).await;
            let id = NodeId { host: ip.to_string().into(), port: address.port() };
            shared.cluster.lock().nodes.push(Node::new(id));
        }
        Self { shared, resource_managers, _servers: servers }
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
        self.shared.update(action)
    }

    /// Has the next calls of this kind go wrong, one fault for each.
    pub fn script(&self, call: Call, faults: impl IntoIterator<Item = Fault>) {
        self.with(|cluster| cluster.script.add(call, faults));
    }

    /// Waits until the cluster is in the described state, and panics if that takes too long.
    pub async fn until(&self, description: &str, holds: impl Fn(&Cluster) -> bool) {
        let reached = tokio::time::timeout(PATIENCE, self.shared.until(holds)).await;
        assert!(
            reached.is_ok(),
            "never came true: {description}\n{:#?}",
            self.shared.cluster.lock()
        );
    }
}

impl Shared {
    fn update<T>(&self, action: impl FnOnce(&mut Cluster) -> T) -> T {
        let result = action(&mut self.cluster.lock());
        self.changed.send_replace(());
        result
    }

    async fn until(&self, holds: impl Fn(&Cluster) -> bool) {
        let mut changes = self.changed.subscribe();
        changes.wait_for(|()| holds(&self.cluster.lock())).await.expect("the sender is ours");
    }
}

//! Connections that have not shown the secret yet.
//!
//! They are few and short-lived. A newcomer is never turned away: it pushes out the oldest
//! connection of the address that has the most, so those who stall cannot keep the owner out.

use std::collections::VecDeque;
use std::io;
use std::net::{self, Shutdown, SocketAddr};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::time::Instant;

pub(super) const CAPACITY: usize = 64;
/// From connecting to the first call with the right secret.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub(super) struct Lobby {
    /// Oldest first.
    visitors: Arc<Mutex<VecDeque<Visitor>>>,
}

struct Visitor {
    peer: SocketAddr,
    /// A second handle, since the server has the first. It also keeps `peer` from being reused.
    socket: net::TcpStream,
    deadline: Instant,
}

impl Lobby {
    pub fn enter(&self, peer: SocketAddr, socket: &TcpStream) -> io::Result<()> {
        let socket = socket.as_fd().try_clone_to_owned()?.into();
        let mut visitors = self.visitors.lock();
        if visitors.len() >= CAPACITY {
            let crowd = |one: &Visitor| {
                visitors.iter().filter(|other| other.peer.ip() == one.peer.ip()).count()
            };
            // Of equals, the last is taken.
            let oldest = visitors.iter().rev().max_by_key(|visitor| crowd(visitor));
            if let Some(visitor) = oldest.map(|it| it.peer).and_then(|it| take(&mut visitors, it)) {
                visitor.hang_up();
            }
        }
        visitors.push_back(Visitor { peer, socket, deadline: Instant::now() + PATIENCE });
        Ok(())
    }

    /// The connection has shown the secret, and may stay.
    pub fn admit(&self, peer: SocketAddr) {
        take(&mut self.visitors.lock(), peer);
    }

    pub fn expel(&self, peer: SocketAddr) {
        take(&mut self.visitors.lock(), peer).inspect(Visitor::hang_up);
    }

    /// Returns when to call again.
    pub fn expel_overdue(&self) -> Option<Instant> {
        let mut visitors = self.visitors.lock();
        while visitors.front()?.deadline <= Instant::now() {
            visitors.pop_front().inspect(Visitor::hang_up);
        }
        visitors.front().map(|visitor| visitor.deadline)
    }
}

impl Visitor {
    fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn take(visitors: &mut VecDeque<Visitor>, peer: SocketAddr) -> Option<Visitor> {
    visitors.remove(visitors.iter().position(|visitor| visitor.peer == peer)?)
}

//! Hadoop gives scripts and tables IP addresses, and a name only where it has none.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::allocator::Host;
use crate::yarn::dns;

const MAX_THREADS: usize = 4;

pub struct HostAddresses {
    /// Outlives a call that runs out of time, so that slow DNS still makes progress.
    found: Arc<Mutex<HashMap<Host, IpAddr>>>,
    threads: Arc<Semaphore>,
}

impl Default for HostAddresses {
    fn default() -> Self {
        Self { found: Arc::default(), threads: Arc::new(Semaphore::new(MAX_THREADS)) }
    }
}

impl HostAddresses {
    pub async fn of(&self, hosts: &[Host]) -> Vec<String> {
        let text = |host| async move {
            self.address(host).await.map_or_else(|| host.to_string(), as_java_prints)
        };
        futures::future::join_all(hosts.iter().map(text)).await
    }

    async fn address(&self, host: &Host) -> Option<IpAddr> {
        if let Some(address) = host.parse().ok().or_else(|| self.found.lock().get(host).copied()) {
            return Some(address);
        }
        // A look-up cannot be cancelled, so its thread keeps the permit for as long as it runs.
        let permit = self.threads.clone().acquire_owned().await.ok()?;
        let (host, found) = (host.clone(), self.found.clone());
        let look_up = move || {
            let _permit = permit;
            let address = dns::address_of(&host)?;
            found.lock().insert(host, address);
            Some(address)
        };
        tokio::task::spawn_blocking(look_up).await.ok()?
    }
}

/// Java never shortens an IPv6 address with `::`, and sites' tables are written to match.
fn as_java_prints(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => address.segments().map(|segment| format!("{segment:x}")).join(":"),
    }
}

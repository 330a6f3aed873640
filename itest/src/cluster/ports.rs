//! Ports that stay free while a daemon starts or restarts.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Result, bail};

use crate::cache;

/// Below Linux's ephemeral range, so that no outgoing connection takes one meanwhile.
const RANGE: std::ops::Range<u16> = 20_000..32_000;
const BLOCK: u16 = 40;

/// A block of ports that no other cluster of this user takes until it is dropped.
#[derive(Debug)]
pub struct Ports {
    first: u16,
    _lock: File,
}

/// What listens on a port. NodeManagers share numbers, since each has its own address.
#[derive(Clone, Copy, Debug)]
pub enum Port {
    NameNode,
    NameNodeWeb,
    DataNode,
    DataNodeIpc,
    DataNodeWeb,
    NodeManager,
    NodeManagerWeb,
    Localizer,
    Kdc,
    RmClient(usize),
    RmScheduler(usize),
    RmTracker(usize),
    RmAdmin(usize),
    RmWeb(usize),
    /// One of 20 that the cluster leaves to the test, such as for a proxy.
    Spare(usize),
}

impl Ports {
    pub fn reserve() -> Result<Self> {
        for first in RANGE.step_by(BLOCK.into()) {
            let lock = cache::lock_file(&format!("ports-{first}"))?;
            let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
            if lock.try_lock().is_ok() && (first..first + BLOCK).all(is_free) {
                return Ok(Self { first, _lock: lock });
            }
        }
        bail!("no {BLOCK} ports in a row are free in {RANGE:?}")
    }

    pub fn number(&self, port: Port) -> u16 {
        let offset = match port {
            Port::NameNode => 0,
            Port::NameNodeWeb => 1,
            Port::DataNode => 2,
            Port::DataNodeIpc => 3,
            Port::DataNodeWeb => 4,
            Port::NodeManager => 5,
            Port::NodeManagerWeb => 6,
            Port::Localizer => 7,
            Port::Kdc => 8,
            Port::RmClient(rm) => 10 + rm,
            Port::RmScheduler(rm) => 12 + rm,
            Port::RmTracker(rm) => 14 + rm,
            Port::RmAdmin(rm) => 16 + rm,
            Port::RmWeb(rm) => 18 + rm,
            Port::Spare(index) => 20 + index,
        };
        assert!(offset < BLOCK.into(), "{port:?} is outside the block");
        self.first + offset as u16
    }

    /// `127.0.0.1:port`.
    pub fn address(&self, port: Port) -> String {
        format!("{}:{}", Ipv4Addr::LOCALHOST, self.number(port))
    }
}

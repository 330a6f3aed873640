//! This program and its script, as a folder from which applications can run.

use std::{env, fs, io};

use nix::unistd::{Uid, User};
use ring::digest::{Context, SHA256};

use crate::spark::switch::{self, BINARY_LINK, Delivery, SCRIPT_LINK};

pub(super) struct Release {
    binary: Vec<u8>,
}

impl Release {
    pub(super) fn of_this_program() -> io::Result<Self> {
        Ok(Self { binary: fs::read("/proc/self/exe")? })
    }

    pub(super) fn files(&self) -> [(&str, &[u8]); 2] {
        [(BINARY_LINK, &self.binary), (SCRIPT_LINK, switch::SCRIPT.as_bytes())]
    }

    /// Other content gets another folder, so no file that an application relies on ever changes.
    pub(super) fn folder_in(&self, parent: &str) -> String {
        let mut digest = Context::new(&SHA256);
        self.files().iter().for_each(|(_, content)| digest.update(content));
        let start: String =
            digest.finish().as_ref()[..6].iter().map(|b| format!("{b:02x}")).collect();
        format!("{parent}/{}-{start}", env!("CARGO_PKG_VERSION"))
    }

    pub(super) fn shipped_from(&self, folder: &str) -> Delivery {
        Delivery::Shipped(self.files().map(|(name, _)| format!("{folder}/{name}")))
    }
}

/// Whom Hadoop's own commands act as without Kerberos.
pub(super) fn hadoop_user() -> String {
    let own_name = || Some(User::from_uid(Uid::current()).ok()??.name);
    env::var("HADOOP_USER_NAME").ok().or_else(own_name).unwrap_or_default()
}

/// Whether a path means the same to a properties file, a list, a URI and two shells.
pub(super) fn is_plain(path: &str) -> bool {
    !path.is_empty() && path.chars().all(|c| c.is_ascii_alphanumeric() || PUNCTUATION.contains(c))
}

pub(super) const PUNCTUATION: &str = "/._-+=@:";

//! This program and its script, as a folder from which applications can run.

use std::{env, fs, io};

use futures::future::try_join_all;
use nix::unistd::{Uid, User};
use ring::digest::{Context, SHA256};

use crate::hadoop::Staging;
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

    /// The folder of a copy in the user's `home`, which is made if there is none. It will run as
    /// the user, so a copy that somebody else could have written or could replace is of no use.
    pub(super) async fn keep(&self, staging: &Staging, home: &str) -> Option<String> {
        let parent = format!("{home}/.yarnmaster");
        let folder = self.folder_in(&parent);
        staging.publish(&folder, &self.files()).await.ok()?;
        let files = self.files().map(|(name, _)| format!("{folder}/{name}"));
        let checks = files.iter().chain([&folder, &parent]).map(|uri| staging.is_own(uri));
        let are_own = try_join_all(checks).await.ok()?;
        (!are_own.contains(&false)).then_some(folder)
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

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use super::*;
    use crate::hadoop::Configuration;

    #[tokio::test]
    async fn a_kept_copy_is_not_used_if_others_may_write_any_part_of_it() {
        let (dir, release) = (tempfile::tempdir().unwrap(), Release { binary: b"ELF".into() });
        let home = format!("file:{}", dir.path().display());
        let staging = Staging::new(&Configuration::from_pairs([("a", "b")]), "ann");
        let kept = release.keep(&staging, &home).await.unwrap();
        let folder = Path::new(kept.strip_prefix("file:").unwrap());
        for name in [BINARY_LINK, SCRIPT_LINK, ".", ".."] {
            for (mode, expected) in [(0o775, None), (0o755, Some(&kept))] {
                fs::set_permissions(folder.join(name), Permissions::from_mode(mode)).unwrap();
                assert_eq!(release.keep(&staging, &home).await.as_ref(), expected, "{name}");
            }
        }
    }
}

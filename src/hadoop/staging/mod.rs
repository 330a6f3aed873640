//! The few things that a master and its submitter do on the staging file system.

mod folder;
mod hdfs;
mod location;
mod publish;
mod store;
#[cfg(test)]
mod tests;
mod token_file;

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{ConfigError, Configuration, Credentials, Token};
pub use folder::Folder;
use location::{FileSystem, Location};
use store::Store;

pub const HDFS_TOKEN_KIND: &str = "HDFS_DELEGATION_TOKEN";

const READABLE: u32 = 0o644;

/// For one call, retries included. Long enough to sit out a NameNode failover.
const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum StagingError {
    /// Nothing was tried. Hadoop's own client may well know this file system.
    #[error("this {0}: file system can be reached only with Hadoop's Java client")]
    UnsupportedScheme(String),
    #[error("cannot use the staging path {uri}: {problem}")]
    BadPath { uri: String, problem: &'static str },
    #[error("cannot {action} {uri}: {cause}")]
    Failed { action: &'static str, uri: String, cause: io::Error },
    #[error(transparent)]
    Settings(#[from] ConfigError),
}

impl StagingError {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Failed { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

/// What a NodeManager compares before it localizes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub size: u64,
    pub modified_ms: i64,
}

/// Where a path leads once the default file system and ViewFs have had their say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The authority of an `hdfs:` URI. A `file:` one has none.
    pub name_service: Option<String>,
    pub path: String,
}

/// A client of `hdfs:`, `viewfs:` and `file:`. Each call makes its own connection.
///
/// A `uri` is text as Hadoop's `Path` prints it: nothing in it is percent-encoded, and `#` and `?`
/// are ordinary characters. Spark passes its staging directory and its settings archive that way.
#[derive(Clone, Debug)]
pub struct Staging {
    conf: Configuration,
    user: String,
    uses_ticket: bool,
}

impl Staging {
    /// `user` is whom to act as without Kerberos. With it, the delegation token says who we are.
    pub fn new(conf: &Configuration, user: &str) -> Self {
        Self { conf: conf.clone(), user: user.to_owned(), uses_ticket: false }
    }

    /// For a user's own command, which with Kerberos acts on their ticket. A master never does.
    pub fn with_ticket(self) -> Self {
        Self { uses_ticket: true, ..self }
    }

    /// The user's home folder on the default file system.
    pub fn home(&self) -> Result<String, StagingError> {
        let file_system = self.conf.get("fs.defaultFS")?.unwrap_or_default();
        if file_system.is_empty() || file_system.starts_with("file:") {
            return Ok(format!("file:{}", std::env::home_dir().unwrap_or_default().display()));
        }
        let homes = self.conf.get("dfs.user.home.dir.prefix")?.unwrap_or_else(|| "/user".into());
        let file_system = file_system.strip_suffix('/').unwrap_or(&file_system);
        Ok(format!("{file_system}{homes}/{}", self.user))
    }

    pub fn locate(&self, uri: &str) -> Result<Place, StagingError> {
        let Location { file_system, path, .. } = Location::resolve(uri, &self.conf)?;
        let name_service = match file_system {
            FileSystem::Local => None,
            FileSystem::Hdfs { authority } => Some(authority),
        };
        Ok(Place { name_service, path })
    }

    /// Whether this client can reach `uri`.
    pub fn is_native(uri: &str, conf: &Configuration) -> bool {
        Location::resolve(uri, conf).is_ok()
    }

    pub async fn stat(
        &self,
        uri: &str,
        credentials: &Credentials,
    ) -> Result<FileStamp, StagingError> {
        let (store, place) = self.connect(uri, credentials).await?;
        Ok(bounded("stat", uri, store.stat(&place.path)).await?.stamp)
    }

    /// Whether nobody but the user can have written a file or a folder.
    pub async fn is_own(&self, uri: &str) -> Result<bool, StagingError> {
        let (store, place) = self.connect(uri, &Credentials::default()).await?;
        bounded("stat", uri, store.is_own(&place.path, &self.user)).await
    }

    /// The whole of a small file.
    pub async fn read(
        &self,
        uri: &str,
        credentials: &Credentials,
    ) -> Result<Vec<u8>, StagingError> {
        let (store, place) = self.connect(uri, credentials).await?;
        bounded("read", uri, store.read(&place.path)).await
    }

    /// Creates or replaces a file in a directory that exists.
    pub async fn write(
        &self,
        uri: &str,
        content: &[u8],
        credentials: &Credentials,
    ) -> Result<(), StagingError> {
        let (store, place) = self.connect(uri, credentials).await?;
        let write = async {
            let mut file = store.create(&place.path, READABLE).await?;
            file.write(content).await?;
            file.close().await
        };
        bounded("write", uri, write).await
    }

    /// Deletes a file or a whole directory, if it exists. Refuses a root or a mount point.
    pub async fn delete(&self, uri: &str, credentials: &Credentials) -> Result<(), StagingError> {
        if Location::resolve(uri, &self.conf)?.is_root {
            let problem = "a root or a mount point is never deleted";
            return Err(StagingError::BadPath { uri: uri.to_owned(), problem });
        }
        let (store, place) = self.connect(uri, credentials).await?;
        bounded("delete", uri, store.delete(&place.path)).await
    }

    /// What lets containers reach the file system of `uri` as this user. It takes a ticket.
    pub async fn delegation_tokens(
        &self,
        uri: &str,
        renewer: &str,
    ) -> Result<Vec<Token>, StagingError> {
        let (store, _) = self.connect(uri, &Credentials::default()).await?;
        bounded("get a delegation token for", uri, store.delegation_tokens(renewer)).await
    }

    async fn connect(
        &self,
        uri: &str,
        credentials: &Credentials,
    ) -> Result<(Store, Place), StagingError> {
        let place = self.locate(uri)?;
        let Some(authority) = &place.name_service else { return Ok((Store::Local, place)) };
        let mut service = hdfs::NameService::new(authority, &self.conf, &self.user)?;
        if self.uses_ticket {
            service = service.with_ticket(&self.conf)?;
        }
        Ok((Store::Hdfs(bounded("reach", uri, service.client(credentials)).await?), place))
    }
}

/// Gives a call on a file system its time limit, and its error a subject.
pub async fn bounded<T>(
    action: &'static str,
    uri: &str,
    call: impl Future<Output = io::Result<T>>,
) -> Result<T, StagingError> {
    let result = tokio::time::timeout(TIME_LIMIT, call).await.unwrap_or_else(|_| {
        let message = format!("no answer within {} s", TIME_LIMIT.as_secs());
        Err(io::Error::new(io::ErrorKind::TimedOut, message))
    });
    result.map_err(|cause| StagingError::Failed { action, uri: uri.to_owned(), cause })
}

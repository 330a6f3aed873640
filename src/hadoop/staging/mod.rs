//! The few things that an ApplicationMaster does on the staging file system.

mod hdfs;
mod location;
mod publish;
#[cfg(test)]
mod tests;
mod token_file;

use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use tokio::fs;

use super::{ConfigError, Configuration, Credentials};
use location::{FileSystem, Location};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    pub size: u64,
    pub modified_ms: i64,
}

/// A client of `hdfs:`, `viewfs:` and `file:`. Each call makes its own connection.
///
/// A `uri` is text as Hadoop's `Path` prints it: nothing in it is percent-encoded, and `#` and `?`
/// are ordinary characters. Spark passes its staging directory and its settings archive that way.
#[derive(Clone, Debug)]
pub struct Staging {
    conf: Configuration,
    user: String,
}

impl Staging {
    /// `user` is whom to act as without Kerberos. With it, the delegation token says who we are.
    pub fn new(conf: &Configuration, user: &str) -> Self {
        Self { conf: conf.clone(), user: user.to_owned() }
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
        let Location { file_system, path, .. } = Location::resolve(uri, &self.conf)?;
        match file_system {
            FileSystem::Local => bounded("stat", uri, stat_local(&path)).await,
            FileSystem::Hdfs { authority } => {
                let name_service = hdfs::NameService::new(&authority, &self.conf, &self.user)?;
                bounded("stat", uri, name_service.stat(&path, credentials)).await
            }
        }
    }

    /// The whole of a small file.
    pub async fn read(
        &self,
        uri: &str,
        credentials: &Credentials,
    ) -> Result<Vec<u8>, StagingError> {
        let Location { file_system, path, .. } = Location::resolve(uri, &self.conf)?;
        match file_system {
            FileSystem::Local => bounded("read", uri, fs::read(&path)).await,
            FileSystem::Hdfs { authority } => {
                let name_service = hdfs::NameService::new(&authority, &self.conf, &self.user)?;
                bounded("read", uri, name_service.read(&path, credentials)).await
            }
        }
    }

    /// Creates or replaces a file in a directory that exists.
    pub async fn write(
        &self,
        uri: &str,
        content: &[u8],
        credentials: &Credentials,
    ) -> Result<(), StagingError> {
        let Location { file_system, path, .. } = Location::resolve(uri, &self.conf)?;
        match file_system {
            FileSystem::Local => bounded("write", uri, fs::write(&path, content)).await,
            FileSystem::Hdfs { authority } => {
                let name_service = hdfs::NameService::new(&authority, &self.conf, &self.user)?;
                bounded("write", uri, name_service.write(&path, content, credentials)).await
            }
        }
    }

    /// Deletes a file or a whole directory, if it exists. Refuses a root or a mount point.
    pub async fn delete(&self, uri: &str, credentials: &Credentials) -> Result<(), StagingError> {
        let Location { file_system, path, is_root } = Location::resolve(uri, &self.conf)?;
        if is_root {
            let problem = "a root or a mount point is never deleted";
            return Err(StagingError::BadPath { uri: uri.to_owned(), problem });
        }
        match file_system {
            FileSystem::Local => bounded("delete", uri, delete_local(&path)).await,
            FileSystem::Hdfs { authority } => {
                let name_service = hdfs::NameService::new(&authority, &self.conf, &self.user)?;
                bounded("delete", uri, name_service.delete(&path, credentials)).await
            }
        }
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

async fn stat_local(path: &str) -> io::Result<FileStamp> {
    let file = fs::metadata(path).await?;
    let modified_ms = file.mtime() * 1000 + file.mtime_nsec() / 1_000_000;
    Ok(FileStamp { size: file.len(), modified_ms })
}

async fn delete_local(path: &str) -> io::Result<()> {
    match fs::symlink_metadata(path).await {
        Ok(file) if file.is_dir() => fs::remove_dir_all(path).await,
        Ok(_) => fs::remove_file(path).await,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

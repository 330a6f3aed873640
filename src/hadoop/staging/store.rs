//! The same operations on HDFS and on a local disk.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::Duration;

use bytes::Bytes;
use hdfs_native::file::FileWriter;
use hdfs_native::{Client, WriteOptions};
use nix::unistd::Uid;
use tokio::fs;
use tokio::io::AsyncWriteExt;
use tokio::time::sleep;

use super::FileStamp;
use super::hdfs::explain;
use crate::hadoop::Token;

const RECOVERY_POLL: Duration = Duration::from_millis(100);
const OTHERS_MAY_WRITE: u32 = 0o022;

#[derive(Clone)]
pub(super) enum Store {
    Local,
    Hdfs(Client),
}

pub(super) struct Entry {
    pub mode: u32,
    pub stamp: FileStamp,
}

pub(super) enum Writer {
    Local(fs::File),
    Hdfs(Box<FileWriter>),
}

impl Store {
    pub async fn stat(&self, path: &str) -> io::Result<Entry> {
        let (mode, size, modified_ms) = match self {
            Self::Local => {
                let file = fs::metadata(path).await?;
                (file.mode(), file.len(), file.mtime() * 1000 + file.mtime_nsec() / 1_000_000)
            }
            Self::Hdfs(client) => {
                let file = client.get_file_info(path).await.map_err(explain)?;
                (file.permission.into(), file.length as u64, file.modification_time as i64)
            }
        };
        Ok(Entry { mode, stamp: FileStamp { size, modified_ms } })
    }

    pub async fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        match self.stat(path).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    pub async fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        match self {
            Self::Local => std::fs::read_dir(folder)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect(),
            Self::Hdfs(client) => {
                let files = client.list_status(folder, false).await.map_err(explain)?;
                Ok(files.iter().map(|file| name(&file.path)).collect())
            }
        }
    }

    pub async fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Local => fs::read(path).await,
            Self::Hdfs(client) => {
                let file = client.read(path).await.map_err(explain)?;
                Ok(file.read_range(0, file.file_length()).await.map_err(explain)?.into())
            }
        }
    }

    /// Has HDFS close a file whose writer died, which until then reads as empty. That takes up to
    /// a heartbeat of its DataNode.
    pub async fn recover(&self, path: &str) -> io::Result<()> {
        let Self::Hdfs(client) = self else { return Ok(()) };
        let synced = self.stat(path).await?.stamp.size;
        if !client.recover_lease(path).await.map_err(explain)? {
            while (client.read(path).await.map_err(explain)?.file_length() as u64) < synced {
                sleep(RECOVERY_POLL).await;
            }
        }
        Ok(())
    }

    /// Whether only `user` can have written it. On a local disk that is whom we run as.
    pub async fn is_own(&self, path: &str, user: &str) -> io::Result<bool> {
        let (is_owner, mode) = match self {
            Self::Local => {
                let file = fs::metadata(path).await?;
                (file.uid() == Uid::current().as_raw(), file.mode())
            }
            Self::Hdfs(client) => {
                let file = client.get_file_info(path).await.map_err(explain)?;
                (file.owner == user, file.permission.into())
            }
        };
        Ok(is_owner && mode & OTHERS_MAY_WRITE == 0)
    }

    /// Folders on the way are made too. `mode` holds whatever the umask and a default ACL say.
    pub async fn make_folder(&self, path: &str, mode: u32) -> io::Result<()> {
        match self {
            Self::Local => fs::create_dir_all(path).await?,
            Self::Hdfs(client) => client.mkdirs(path, mode, true).await.map_err(explain)?,
        }
        self.set_mode(path, mode).await
    }

    /// Replaces a file that exists. Its folder must exist.
    pub async fn create(&self, path: &str, mode: u32) -> io::Result<Writer> {
        let writer = match self {
            Self::Local => Writer::Local(fs::File::create(path).await?),
            Self::Hdfs(client) => {
                let options = WriteOptions::default().overwrite(true).create_parent(false);
                let file = client.create(path, options.permission(mode)).await;
                Writer::Hdfs(Box::new(file.map_err(explain)?))
            }
        };
        self.set_mode(path, mode).await.map(|()| writer)
    }

    /// Fails if `to` is a folder with files.
    pub async fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        match self {
            Self::Local => fs::rename(from, to).await,
            Self::Hdfs(client) => client.rename(from, to, false).await.map_err(explain),
        }
    }

    /// A file or a whole folder, if it exists.
    pub async fn delete(&self, path: &str) -> io::Result<()> {
        match self {
            Self::Local => match fs::symlink_metadata(path).await {
                Ok(file) if file.is_dir() => fs::remove_dir_all(path).await,
                Ok(_) => fs::remove_file(path).await,
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                Err(error) => Err(error),
            },
            // The answer says only whether there was something to delete.
            Self::Hdfs(client) => client.delete(path, true).await.map(drop).map_err(explain),
        }
    }

    pub async fn delegation_tokens(&self, renewer: &str) -> io::Result<Vec<Token>> {
        let Self::Hdfs(client) = self else { return Ok(Vec::new()) };
        let tokens = client.get_delegation_tokens(renewer).await.map_err(explain)?;
        Ok(tokens.iter().map(Token::from).collect())
    }

    async fn set_mode(&self, path: &str, mode: u32) -> io::Result<()> {
        match self {
            Self::Local => fs::set_permissions(path, Permissions::from_mode(mode)).await,
            Self::Hdfs(client) => client.set_permission(path, mode).await.map_err(explain),
        }
    }
}

impl Writer {
    pub async fn write(&mut self, content: &[u8]) -> io::Result<()> {
        match self {
            Self::Local(file) => file.write_all(content).await,
            Self::Hdfs(file) => {
                file.write_bytes(Bytes::copy_from_slice(content)).await.map(drop).map_err(explain)
            }
        }
    }

    /// All that has been written is kept, even if the file is never closed.
    pub async fn sync(&mut self) -> io::Result<()> {
        match self {
            Self::Local(file) => file.flush().await,
            Self::Hdfs(file) => file.hsync().await.map_err(explain),
        }
    }

    /// On HDFS this often sleeps for half a second, until the NameNode has heard of the last block.
    pub async fn close(self) -> io::Result<()> {
        match self {
            Self::Local(mut file) => file.flush().await,
            Self::Hdfs(mut file) => file.close().await.map_err(explain),
        }
    }
}

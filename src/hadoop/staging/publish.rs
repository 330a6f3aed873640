//! Putting a folder of files where every user can read it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use hdfs_native::{Client, WriteOptions};

use super::hdfs::{NameService, explain};
use super::location::{FileSystem, Location};
use super::{Staging, StagingError, bounded};
use crate::hadoop::Credentials;

const PUBLIC: u32 = 0o755;
const OTHERS_MAY_ENTER: u32 = 0o001;

impl Staging {
    /// Makes the folder `uri` with these files, whole or not at all. One that exists is not
    /// touched, since YARN refuses a file whose time has changed since the submission.
    ///
    /// Returns the folders on the way that other users cannot enter.
    pub async fn publish(
        &self,
        uri: &str,
        files: &[(&str, &[u8])],
    ) -> Result<Vec<String>, StagingError> {
        let Location { file_system, path, .. } = Location::resolve(uri, &self.conf)?;
        let name_service = match file_system {
            FileSystem::Local => None,
            FileSystem::Hdfs { authority } => {
                Some(NameService::new(&authority, &self.conf, &self.user)?)
            }
        };
        let work = async {
            let store = match name_service {
                None => Store::Local,
                Some(service) => Store::Hdfs(service.client(&Credentials::default()).await?),
            };
            store.publish(&path, files).await
        };
        bounded("write", uri, work).await
    }
}

enum Store {
    Local,
    Hdfs(Client),
}

struct Entry {
    mode: u32,
    size: u64,
}

impl Store {
    async fn publish(&self, folder: &str, files: &[(&str, &[u8])]) -> io::Result<Vec<String>> {
        let mut closed = Vec::new();
        let from_root = Vec::from_iter(Path::new(folder).ancestors().filter_map(Path::to_str));
        for &path in from_root.iter().rev() {
            match self.entry(path).await? {
                Some(entry) if entry.mode & OTHERS_MAY_ENTER == 0 => closed.push(path.to_owned()),
                Some(_) => {}
                None if path == folder => self.fill(folder, files).await?,
                None => self.make_folder(path).await?,
            }
        }
        for (name, content) in files {
            let entry = self.entry(&format!("{folder}/{name}")).await?;
            if entry.is_none_or(|entry| entry.size != content.len() as u64) {
                let problem = format!("it exists, but its {name} is missing or damaged; delete it");
                return Err(io::Error::other(problem));
            }
        }
        Ok(closed)
    }

    async fn fill(&self, folder: &str, files: &[(&str, &[u8])]) -> io::Result<()> {
        let partial = format!("{folder}.partial-{:08x}", rand::random::<u32>());
        self.make_folder(&partial).await?;
        let result = async {
            for (name, content) in files {
                self.create(&format!("{partial}/{name}"), content).await?;
            }
            self.rename(&partial, folder).await
        };
        let Err(cause) = result.await else { return Ok(()) };
        self.discard(&partial).await;
        // Someone else may have finished first, as when all nodes install to one shared disk.
        self.entry(folder).await.ok().flatten().map(drop).ok_or(cause)
    }

    async fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let entry = match self {
            Self::Local => fs::metadata(path).map(|it| Entry { mode: it.mode(), size: it.len() }),
            Self::Hdfs(client) => (client.get_file_info(path).await.map_err(explain))
                .map(|it| Entry { mode: it.permission.into(), size: it.length as u64 }),
        };
        match entry {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    async fn make_folder(&self, path: &str) -> io::Result<()> {
        match self {
            Self::Local => fs::create_dir_all(path)?,
            Self::Hdfs(client) => client.mkdirs(path, PUBLIC, false).await.map_err(explain)?,
        }
        self.open_to_all(path).await
    }

    async fn create(&self, path: &str, content: &[u8]) -> io::Result<()> {
        match self {
            Self::Local => fs::write(path, content)?,
            Self::Hdfs(client) => {
                let mut file =
                    client.create(path, WriteOptions::default()).await.map_err(explain)?;
                file.write_bytes(content.to_vec().into()).await.map_err(explain)?;
                file.close().await.map_err(explain)?;
            }
        }
        self.open_to_all(path).await
    }

    /// Whatever the umask and the parent's default ACL say.
    async fn open_to_all(&self, path: &str) -> io::Result<()> {
        match self {
            Self::Local => fs::set_permissions(path, Permissions::from_mode(PUBLIC)),
            Self::Hdfs(client) => client.set_permission(path, PUBLIC).await.map_err(explain),
        }
    }

    /// Fails if `to` is a folder with files.
    async fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        match self {
            Self::Local => fs::rename(from, to),
            Self::Hdfs(client) => client.rename(from, to, false).await.map_err(explain),
        }
    }

    /// What stays does no harm, and the error that led here is the one to report.
    async fn discard(&self, folder: &str) {
        match self {
            Self::Local => drop(fs::remove_dir_all(folder)),
            Self::Hdfs(client) => drop(client.delete(folder, true).await),
        }
    }
}

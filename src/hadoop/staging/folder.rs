//! A folder that only its owner can enter, worked on over one connection.

use std::io;
use std::path::Path;

use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio::task::JoinHandle;

use super::store::Store;
use super::{FileStamp, Staging, StagingError, bounded};
use crate::hadoop::Credentials;

const PRIVATE_FOLDER: u32 = 0o700;
const PRIVATE_FILE: u32 = 0o600;
const SHARED_FOLDER: u32 = 0o755;
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Folder {
    store: Store,
    uri: String,
    path: String,
}

impl Staging {
    /// The folder need not exist. Nothing is connected until it is used.
    pub async fn folder(
        &self,
        uri: &str,
        credentials: &Credentials,
    ) -> Result<Folder, StagingError> {
        let (store, place) = self.connect(uri, credentials).await?;
        Ok(Folder { store, uri: uri.to_owned(), path: place.path })
    }
}

impl Folder {
    pub fn uri(&self) -> &str {
        &self.uri
    }

    pub fn child(&self, name: &str) -> Self {
        let (uri, path) = (format!("{}/{name}", self.uri), format!("{}/{name}", self.path));
        Self { store: self.store.clone(), uri, path }
    }

    /// Folders on the way that are missing get the usual mode.
    pub async fn create(&self) -> Result<(), StagingError> {
        let create = async {
            let (parent, _) = self.path.rsplit_once('/').unwrap_or_default();
            if self.store.entry(parent).await?.is_none() {
                self.store.make_folder(parent, SHARED_FOLDER).await?;
            }
            self.store.make_folder(&self.path, PRIVATE_FOLDER).await
        };
        bounded("create", &self.uri, create).await
    }

    pub async fn names(&self) -> Result<Vec<String>, StagingError> {
        bounded("list", &self.uri, self.store.names(&self.path)).await
    }

    /// For a file that nobody should be writing any more: a writer that still has it loses it.
    pub async fn read(&self, name: &str) -> Result<Vec<u8>, StagingError> {
        let Self { store, uri, path } = self.child(name);
        bounded("read", &uri, store.recover(&path)).await?;
        bounded("read", &uri, store.read(&path)).await
    }

    /// Returns as soon as [`read`](Self::read) would get the content. Closing the file is slow, and
    /// goes on in the background.
    pub async fn save(
        &self,
        name: &str,
        content: &[u8],
    ) -> Result<JoinHandle<io::Result<()>>, StagingError> {
        let Self { store, uri, path } = self.child(name);
        let write = async {
            let mut file = store.create(&path, PRIVATE_FILE).await?;
            file.write(content).await?;
            file.sync().await?;
            Ok(tokio::spawn(file.close()))
        };
        bounded("write", &uri, write).await
    }

    /// Copies a local file of any size. The time limit is for each piece of it.
    pub async fn upload(&self, name: &str, source: &Path) -> Result<FileStamp, StagingError> {
        let Self { store, uri, path } = self.child(name);
        let source_name = source.display().to_string();
        let mut source = bounded("read", &source_name, File::open(source)).await?;
        let mut file = bounded("write", &uri, store.create(&path, PRIVATE_FILE)).await?;
        let mut chunk = vec![0; CHUNK_BYTES];
        while let length @ 1.. = bounded("read", &source_name, source.read(&mut chunk)).await? {
            bounded("write", &uri, file.write(&chunk[..length])).await?;
        }
        bounded("write", &uri, file.close()).await?;
        Ok(bounded("stat", &uri, store.stat(&path)).await?.stamp)
    }

    /// With all that is in it, if it exists.
    pub async fn delete(&self) -> Result<(), StagingError> {
        bounded("delete", &self.uri, self.store.delete(&self.path)).await
    }
}

//! Putting a folder of files where every user can read it.

use std::io;
use std::path::Path;

use futures::future::try_join_all;

use super::store::Store;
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
        let (store, place) = self.connect(uri, &Credentials::default()).await?;
        bounded("write", uri, store.publish(&place.path, files)).await
    }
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
                None => self.make_folder(path, PUBLIC).await?,
            }
        }
        for (name, content) in files {
            let entry = self.entry(&format!("{folder}/{name}")).await?;
            if entry.is_none_or(|entry| entry.stamp.size != content.len() as u64) {
                let problem = format!("it exists, but its {name} is missing or damaged; delete it");
                return Err(io::Error::other(problem));
            }
        }
        Ok(closed)
    }

    async fn fill(&self, folder: &str, files: &[(&str, &[u8])]) -> io::Result<()> {
        let partial = format!("{folder}.partial-{:08x}", rand::random::<u32>());
        self.make_folder(&partial, PUBLIC).await?;
        let result = async {
            // Side by side, because HDFS may keep each of them waiting at its end.
            try_join_all(files.iter().map(async |(name, content)| {
                let mut file = self.create(&format!("{partial}/{name}"), PUBLIC).await?;
                file.write(content).await?;
                file.close().await
            }))
            .await?;
            self.rename(&partial, folder).await
        };
        let Err(cause) = result.await else { return Ok(()) };
        // What stays does no harm, and the error that led here is the one to report.
        let _ = self.delete(&partial).await;
        // Someone else may have finished first, as when all nodes install to one shared disk.
        self.entry(folder).await.ok().flatten().map(drop).ok_or(cause)
    }
}

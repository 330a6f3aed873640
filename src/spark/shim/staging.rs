//! Staging on any file system: natively where we can, else through the site's Java classes.

use std::io;

use futures::StreamExt;
use tracing::info;

use super::{Jvm, Message, text};
use crate::hadoop::{FileStamp, Staging, StagingError, bounded};
use crate::master::StagingDirectory;
use crate::spark::attempt::Attempt;

/// By default a JVM reserves over a gigabyte for classes and code, which YARN's check of virtual
/// memory counts against the container.
const TOOL: [&str; 6] = [
    "-Xmx128m",
    "-XX:CompressedClassSpaceSize=64m",
    "-XX:ReservedCodeCacheSize=32m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "yarnmaster.StagingTool",
];

/// Each call uses the attempt's newest credentials.
pub struct AnyStaging<'a>(pub &'a Attempt);

impl StagingDirectory for AnyStaging<'_> {
    fn uri(&self) -> &str {
        &self.0.container.staging_directory
    }

    async fn read_file(&self, name: &str) -> Result<Vec<u8>, StagingError> {
        let uri = &format!("{}/{name}", self.uri());
        let native = self.native().read(uri, &self.0.current_credentials()).await;
        self.or_java(native, "read", uri, &[], |mut reply| reply.pop()).await
    }

    async fn write_file(&self, name: &str, content: &[u8]) -> Result<(), StagingError> {
        let uri = &format!("{}/{name}", self.uri());
        let native = self.native().write(uri, content, &self.0.current_credentials()).await;
        self.or_java(native, "write", uri, content, |_| Some(())).await
    }

    async fn remove(&self) -> Result<(), StagingError> {
        let native = self.native().delete(self.uri(), &self.0.current_credentials()).await;
        self.or_java(native, "delete", self.uri(), &[], |_| Some(())).await
    }
}

impl AnyStaging<'_> {
    pub async fn stat(&self, uri: &str) -> Result<FileStamp, StagingError> {
        let native = self.native().stat(uri, &self.0.current_credentials()).await;
        self.or_java(native, "stat", uri, &[], |reply| {
            let [size, time] = &reply[..] else { return None };
            Some(FileStamp {
                size: text(size).parse().ok()?,
                modified_ms: text(time).parse().ok()?,
            })
        })
        .await
    }

    fn native(&self) -> Staging {
        Staging::new(&self.0.hadoop, &self.0.container.spark_user)
    }

    async fn or_java<T>(
        &self,
        native: Result<T, StagingError>,
        action: &'static str,
        uri: &str,
        content: &[u8],
        decode: impl FnOnce(Message) -> Option<T>,
    ) -> Result<T, StagingError> {
        if !matches!(native, Err(StagingError::UnsupportedScheme(_))) {
            return native;
        }
        info!("Starting a JVM to {action} {uri}, which needs Hadoop's Java client");
        let call = async {
            let reply = self.run_tool(action, uri, content).await?;
            decode(reply).ok_or_else(|| io::Error::other("the JVM's reply is malformed"))
        };
        bounded(action, uri, call).await
    }

    async fn run_tool(&self, action: &str, uri: &str, content: &[u8]) -> io::Result<Message> {
        let attempt = self.0;
        // The other options may be a driver's: its heap, its agents and the ports that they open.
        let options = attempt.command.java_options.iter().filter_map(|word| word.to_str());
        let options = options.filter(|word| {
            word.starts_with("--add-")
                || *word == "-XX:+IgnoreUnrecognizedVMOptions"
                || (word.starts_with("-D") && !word.starts_with("-Dcom.sun.management"))
        });
        let mut jvm = Jvm::spawn(attempt, options.chain(TOOL))?;
        jvm.send_system_properties(attempt.conf.with_prefix("")).await;
        let credentials = attempt.current_credentials().to_bytes();
        jvm.send([action.as_bytes(), uri.as_bytes(), &credentials, content]).await;

        let Some(reply) = jvm.reports.next().await else {
            let status = jvm.process.wait().await?;
            return Err(io::Error::other(format!("the JVM for this file system ended ({status})")));
        };
        match reply.split_first().map(|(kind, rest)| (&kind[..], rest)) {
            Some((b"done", rest)) => Ok(rest.to_vec()),
            Some((b"missing", _)) => Err(io::ErrorKind::NotFound.into()),
            _ => Err(io::Error::other(reply.last().map(|cause| text(cause)).unwrap_or_default())),
        }
    }
}

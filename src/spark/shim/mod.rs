//! Child JVMs that run the Java classes in `shim/`, and the pipes to them.

mod staging;

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use futures::stream::{self, BoxStream, StreamExt};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::Child;

pub(super) use staging::AnyStaging;

use super::attempt::Attempt;
use crate::master::child::{TOKEN_FILE, write_tokens};

const CLASSES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shim_classes.rs"));
const CLASS_DIRECTORY: &str = "__yarnmaster_shim__";

/// The largest message holds a SparkContext's settings.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// A list of fields, the first of which usually names the kind.
pub(super) type Message = Vec<Vec<u8>>;

pub(super) struct Jvm {
    /// Killed when dropped. It stays in our process group, so that YARN's signals reach it and
    /// whatever it starts.
    pub process: Child,
    /// Ends when the JVM does.
    pub reports: BoxStream<'static, Message>,
    /// A driver halts when this closes.
    orders: pipe::Sender,
}

impl Jvm {
    /// Runs the node's `java` with the container's class path, behind the shim's classes.
    pub fn spawn(
        attempt: &Attempt,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> io::Result<Self> {
        let directory = env::current_dir()?.join(CLASS_DIRECTORY);
        let tokens = directory.with_file_name(TOKEN_FILE);
        if !directory.exists() {
            write_tokens(&attempt.current_credentials(), &tokens)?;
            write_classes(&directory)?;
        }
        let (orders, their_orders) = pipe::pipe()?;
        let (their_reports, reports) = pipe::pipe()?;
        let their_ends = [their_orders.into_blocking_fd()?, their_reports.into_blocking_fd()?];

        let mut command = Command::new(&attempt.command.java);
        command
            .args(arguments)
            .envs(attempt.command.environment.iter().cloned())
            .env("CLASSPATH", format!("{}:{}", directory.display(), attempt.container.class_path))
            .env("HADOOP_TOKEN_FILE_LOCATION", tokens)
            .env("YARNMASTER_ORDERS", inherit(&their_ends[0])?)
            .env("YARNMASTER_REPORTS", inherit(&their_ends[1])?);
        let process = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;

        let reports = stream::unfold(BufReader::new(reports), async |mut pipe| {
            Some((read_message(&mut pipe).await.ok()?, pipe))
        });
        Ok(Self { process, reports: reports.fuse().boxed(), orders })
    }

    /// A JVM that has died gets no message, and tells why by its exit.
    pub async fn send(&mut self, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        let fields: Vec<_> = fields.into_iter().collect();
        let mut bytes = (fields.len() as u32).to_be_bytes().to_vec();
        for field in fields.iter().map(AsRef::as_ref) {
            bytes.extend((field.len() as u32).to_be_bytes());
            bytes.extend(field);
        }
        let _ = self.orders.write_all(&bytes).await;
    }

    /// Every JVM's first message. A later value of a name wins.
    pub async fn send_system_properties(&mut self, properties: impl Iterator<Item = (&str, &str)>) {
        self.send(properties.flat_map(|(name, value)| [name, value])).await;
    }
}

pub(super) fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(field).into_owned()
}

fn write_classes(directory: &Path) -> io::Result<()> {
    for (name, bytes) in CLASSES {
        let path = directory.join(name);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

/// The path at which the next child finds this pipe.
fn inherit(pipe: &OwnedFd) -> io::Result<String> {
    fcntl(pipe, FcntlArg::F_SETFD(FdFlag::empty()))?;
    Ok(format!("/proc/self/fd/{}", pipe.as_raw_fd()))
}

async fn read_message(pipe: impl AsyncRead + Unpin) -> io::Result<Message> {
    let mut pipe = pipe.take(MAX_MESSAGE_BYTES);
    let mut fields = Vec::new();
    for _ in 0..pipe.read_u32().await? {
        let length = pipe.read_u32().await?;
        if u64::from(length) > pipe.limit() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut field = vec![0; length as usize];
        pipe.read_exact(&mut field).await?;
        fields.push(field);
    }
    Ok(fields)
}

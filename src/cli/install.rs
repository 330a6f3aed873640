//! `yarnmaster install`: puts this program where all jobs of a site find it.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs, path};

use nix::unistd::{Uid, User};
use ring::digest::{Context, SHA256};

use super::site::{self, Site, SiteError};
use crate::hadoop::{Staging, StagingError};
use crate::spark::conf::SparkConf;
use crate::spark::switch::{self, BINARY_LINK, Delivery, SCRIPT_LINK};

/// The path goes through a properties file, a list, a URI and two shells, and must mean the same
/// to each.
const PUNCTUATION: &str = "/._-+=@:";

#[derive(Debug, thiserror::Error)]
enum InstallError {
    #[error("DEST is {0:?}, but it may hold only ASCII letters, digits and {PUNCTUATION}")]
    Characters(String),
    #[error("cannot install to {0}: DEST must be on HDFS, or a folder on the nodes")]
    Scheme(String),
    #[error("cannot read this program: {0}")]
    Binary(io::Error),
}

pub(super) fn run(destination: &str) -> Result<ExitCode, Box<dyn Error>> {
    let destination = Destination::parse(destination)?;
    let site = match Site::find() {
        Err(SiteError::NoSpark) => Site::default(),
        found => found?,
    };
    let defaults = site::settings_in(site.defaults_file().as_slice());
    let conf = SparkConf::from_pairs(defaults.clone());
    let hadoop = match site.hadoop(&conf) {
        Err(cause @ SiteError::NoHadoop) if destination.is_on_nodes => {
            eprintln!("yarnmaster: warning: the master's container keeps its size: {cause}");
            None
        }
        found => Some(found?),
    };

    let binary = fs::read("/proc/self/exe").map_err(InstallError::Binary)?;
    let files = [(BINARY_LINK, &*binary), (SCRIPT_LINK, switch::SCRIPT.as_bytes())];
    let folder = format!("{}/{}", destination.parent, release_name(&files));
    let (uri, delivery) = if destination.is_on_nodes {
        (format!("file:{folder}"), Delivery::Folder(folder.clone()))
    } else {
        (folder.clone(), Delivery::Shipped(files.map(|(name, _)| format!("{folder}/{name}"))))
    };
    let staging = Staging::new(&hadoop.clone().unwrap_or_default(), &hadoop_user());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let closed_folders = match runtime.block_on(staging.publish(&uri, &files)) {
        Err(StagingError::UnsupportedScheme(_)) => Err(InstallError::Scheme(destination.parent))?,
        published => published?,
    };
    for closed in closed_folders {
        eprintln!("yarnmaster: warning: other users cannot enter {closed}; give it o+x");
    }

    let on = switch::on(&conf, hadoop.as_ref(), delivery);
    let added = on.iter().map(|(key, value)| ((*key).to_owned(), value.clone()));
    let off = switch::off(&SparkConf::from_pairs(defaults.into_iter().chain(added)));
    print_lines(&folder, on, off)?;
    Ok(ExitCode::SUCCESS)
}

struct Destination {
    /// A URI or an absolute path, with no slash at its end.
    parent: String,
    is_on_nodes: bool,
}

impl Destination {
    fn parse(text: &str) -> Result<Self, InstallError> {
        let text = text.strip_prefix("file://").or(text.strip_prefix("file:")).unwrap_or(text);
        let is_on_nodes = !text.contains(":/");
        let full = match path::absolute(text) {
            Ok(path) if is_on_nodes => path.display().to_string(),
            _ => text.to_owned(),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || PUNCTUATION.contains(c);
        if full.is_empty() || !full.chars().all(is_plain) {
            return Err(InstallError::Characters(full));
        }
        Ok(Self { parent: full.strip_suffix('/').unwrap_or(&full).to_owned(), is_on_nodes })
    }
}

/// Other content gets another folder, so no file that an application relies on ever changes.
fn release_name(files: &[(&str, &[u8])]) -> String {
    let mut digest = Context::new(&SHA256);
    files.iter().for_each(|(_, content)| digest.update(content));
    let start: String = digest.finish().as_ref()[..6].iter().map(|b| format!("{b:02x}")).collect();
    format!("{}-{start}", env!("CARGO_PKG_VERSION"))
}

/// Whom Hadoop's own commands act as without Kerberos.
fn hadoop_user() -> String {
    let own_name = || Some(User::from_uid(Uid::current()).ok()??.name);
    env::var("HADOOP_USER_NAME").ok().or_else(own_name).unwrap_or_default()
}

/// All of it is fit to append to the file, in which the last line for a key wins.
fn print_lines(folder: &str, on: switch::Settings, off: switch::Settings) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "# yarnmaster is in {folder}. These lines for spark-defaults.conf switch it on."
    )?;
    for (key, value) in on {
        writeln!(out, "{key} {}", value.replace('\\', r"\\"))?;
    }
    let options: String = off.iter().map(|(key, value)| format!(" --conf {key}={value}")).collect();
    writeln!(out, "# A job gets Spark's own master with:{options}")
}

//! `yarnmaster install`: puts this program where all jobs of a site find it.

use std::error::Error;
use std::io::{self, Write};
use std::path;
use std::process::ExitCode;

use super::release::{PUNCTUATION, Release, hadoop_user, is_plain};
use super::site::{self, Site, SiteError};
use crate::hadoop::{Staging, StagingError};
use crate::spark::conf::SparkConf;
use crate::spark::switch::{self, Delivery};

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

    let release = Release::of_this_program().map_err(InstallError::Binary)?;
    let folder = release.folder_in(&destination.parent);
    let (uri, delivery) = if destination.is_on_nodes {
        (format!("file:{folder}"), Delivery::Folder(folder.clone()))
    } else {
        (folder.clone(), release.shipped_from(&folder))
    };
    let staging = Staging::new(&hadoop.clone().unwrap_or_default(), &hadoop_user());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let closed_folders = match runtime.block_on(staging.publish(&uri, &release.files())) {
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
        if !is_plain(&full) {
            return Err(InstallError::Characters(full));
        }
        Ok(Self { parent: full.strip_suffix('/').unwrap_or(&full).to_owned(), is_on_nodes })
    }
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

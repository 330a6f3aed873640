//! How this program takes the place of Spark's own master.
//!
//! Spark hard-codes the master's command line, and the NodeManager runs it with `bash -c`. Bash
//! first reads the script that `BASH_ENV` names, and ours runs this program instead.

mod size;
#[cfg(test)]
mod tests;

use super::conf::SparkConf;
use crate::hadoop::Configuration;

/// The names of the two files in the master's container, and in an installation. The script finds
/// the binary by its own name. Executors get neither.
pub const BINARY_LINK: &str = "__yarnmaster__";
pub const SCRIPT_LINK: &str = "__yarnmaster__.sh";

pub const SCRIPT: &str = include_str!("switch.sh");

/// The one list of shipped files that jobs do not replace: `--py-files` and `spark.submit.pyFiles`
/// add to it. PySpark's manual has programs set `spark.yarn.dist.files` and `.archives` in code,
/// which would drop our files and start a JVM in a container that is sized for us.
const FILES: &str = "spark.yarn.dist.pyFiles";
const SCRIPT_PATH: &str = "spark.yarn.appMasterEnv.BASH_ENV";
/// Where the script finds the `BASH_ENV` that the user had set.
const USER_SCRIPT_PATH: &str = "spark.yarn.appMasterEnv.YARNMASTER_USER_BASH_ENV";

/// Whether `submit` may keep the two files on HDFS for later jobs.
pub const KEEP_COPY: &str = "spark.yarnmaster.submit.keepCopy";

pub type Settings = Vec<(&'static str, String)>;

/// How the binary and the script reach the master's node.
pub enum Delivery {
    /// URIs for YARN to fetch, whose link names are [`BINARY_LINK`] and [`SCRIPT_LINK`].
    Shipped([String; 2]),
    /// A folder that every node has.
    Folder(String),
}

/// What to lay over the settings `present` to switch yarnmaster on. It replaces any earlier
/// switch, and keeps what else those settings ship and run. Without the `hadoop` settings the
/// container keeps its size.
pub fn on(present: &SparkConf, hadoop: Option<&Configuration>, delivery: Delivery) -> Settings {
    let (shipped, folder) = match delivery {
        Delivery::Shipped(uris) => (uris.into(), ".".to_owned()),
        Delivery::Folder(folder) => (Vec::new(), folder),
    };
    let mut settings = Vec::from_iter(files(present, shipped));
    settings.push((SCRIPT_PATH, format!("{folder}/{SCRIPT_LINK}")));
    settings.extend(user_script(present).map(|path| (USER_SCRIPT_PATH, path.to_owned())));
    settings.extend(hadoop.into_iter().flat_map(|hadoop| size::smallest(present, hadoop)));
    settings
}

/// What to lay over the settings `present`, which switch yarnmaster on, to get Spark's own master.
pub fn off(present: &SparkConf) -> Settings {
    let mut settings = Vec::from_iter(files(present, Vec::new()));
    settings.push((SCRIPT_PATH, present.raw(USER_SCRIPT_PATH).unwrap_or_default().to_owned()));
    settings.extend(size::restored(present));
    settings
}

/// Spark's client puts each of [`FILES`] on the executors' `PYTHONPATH`. This takes ours off.
pub(super) fn python_path_without_ours(conf: &SparkConf, path: &str) -> String {
    let entry = |uri: &str| {
        let location = uri.split_once('#').map_or(uri, |(location, _)| location);
        let name = percent_encoding::percent_decode_str(last_name(location)).decode_utf8_lossy();
        format!("{{{{PWD}}}}/{name}")
    };
    let ours: Vec<_> = listed(conf).filter(|uri| is_ours(uri)).map(entry).collect();
    let others = path.split("<CPS>").filter(|entry| !ours.iter().any(|our| our == entry));
    others.collect::<Vec<_>>().join("<CPS>")
}

/// The list with these as our only files, unless that is how it is.
fn files(present: &SparkConf, ours: Vec<String>) -> Option<(&'static str, String)> {
    if ours.is_empty() && !listed(present).any(is_ours) {
        return None;
    }
    let others = listed(present).filter(|uri| !is_ours(uri)).map(str::to_owned);
    Some((FILES, others.chain(ours).collect::<Vec<_>>().join(",")))
}

fn listed(conf: &SparkConf) -> impl Iterator<Item = &str> {
    conf.raw(FILES).unwrap_or_default().split(',').map(str::trim).filter(|uri| !uri.is_empty())
}

fn user_script(present: &SparkConf) -> Option<&str> {
    present.raw(SCRIPT_PATH).filter(|path| !path.is_empty() && !is_ours(path))
}

fn is_ours(uri: &str) -> bool {
    [BINARY_LINK, SCRIPT_LINK].contains(&last_name(uri))
}

fn last_name(uri: &str) -> &str {
    uri.rsplit(['/', '#']).next().unwrap_or(uri)
}

//! The files and archives that an application takes along.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use super::reader::{Given, Reader};
use crate::command::MASTER_LINK;

/// A NodeManager knows an archive's format by these endings alone.
const ARCHIVE_ENDINGS: [&str; 5] = [".zip", ".jar", ".tar", ".tar.gz", ".tgz"];
/// A NodeManager writes names into a script between double quotes, and HDFS takes no colon.
const FORBIDDEN: &str = "\"$`\\/:";
/// What the NodeManager itself puts into a container's directory, and we do.
const RESERVED: [&str; 6] =
    [".", "..", "tmp", "container_tokens", "launch_container.sh", MASTER_LINK];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shipment {
    /// Its name in a container's working directory.
    pub link: String,
    pub source: Source,
    /// The ending of an archive, which is unpacked.
    pub archive_ending: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Local(PathBuf),
    /// The URI of a file that is on the cluster already.
    Remote(String),
}

pub(super) fn read(reader: &mut Reader) -> Vec<Shipment> {
    let mut by_link = BTreeMap::<String, (Shipment, String)>::new();
    for (key, is_archive) in [("files", false), ("archives", true)] {
        for given in reader.list(key) {
            let problem = match shipment(&given, is_archive) {
                Err(problem) => problem,
                Ok(new) => {
                    match by_link.insert(new.link.clone(), (new.clone(), given.origin.clone())) {
                        // A flag replaces the file's entry of the same name.
                        Some((old, origin))
                            if old != new
                                && (origin == given.origin
                                    || old.archive_ending.is_some() != is_archive) =>
                        {
                            format!("another file is named {:?} too; add #NAME", new.link)
                        }
                        _ => continue,
                    }
                }
            };
            reader.reject(format_args!("{} {:?}: {problem}", given.origin, given.value));
        }
    }
    by_link.into_values().map(|(shipment, _)| shipment).collect()
}

fn shipment(given: &Given<String>, is_archive: bool) -> Result<Shipment, String> {
    let (path, link) = given.value.rsplit_once('#').unwrap_or((&given.value, ""));
    let name = path.rsplit('/').next().unwrap_or_default();
    let link = if link.is_empty() { name } else { link };
    let local = path.strip_prefix("file://").unwrap_or(path);
    let source = match local.contains("://") {
        true => Source::Remote(path.to_owned()),
        false => Source::Local(readable(given.base.join(local))?),
    };
    if !is_plain_name(link) {
        return Err(format!("YARN cannot give a file the name {link:?}; add another as #NAME"));
    }
    if matches!(source, Source::Remote(_)) && !is_plain_name(name) {
        return Err(format!("YARN cannot fetch a file whose name holds one of {FORBIDDEN}"));
    }
    let ending = ARCHIVE_ENDINGS.into_iter().find(|ending| name.to_lowercase().ends_with(ending));
    if is_archive && ending.is_none() {
        return Err(format!("an archive's name must end in {}", ARCHIVE_ENDINGS.join(", ")));
    }
    Ok(Shipment { link: link.to_owned(), source, archive_ending: ending.filter(|_| is_archive) })
}

fn readable(path: PathBuf) -> Result<PathBuf, String> {
    // Opening a named pipe would block.
    if !fs::metadata(&path).map_err(|cause| cause.to_string())?.is_file() {
        return Err("it is not a file; pack a folder, and give it as an archive".into());
    }
    File::open(&path).map(|_| path).map_err(|cause| cause.to_string())
}

fn is_plain_name(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && !RESERVED.contains(&name)
        && !name.contains(|c: char| c.is_control() || FORBIDDEN.contains(c))
}

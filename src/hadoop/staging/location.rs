//! From a Hadoop path to the file system that holds it.
//!
//! ViewFs is resolved here, because hdfs-native takes only mount tables that have a fallback and
//! whose every link leads to HDFS.

use super::StagingError;
use crate::hadoop::Configuration;

/// The schemes served here, each with the class that Hadoop uses for it unless told otherwise.
const SCHEMES: [(&str, &str); 3] = [
    ("file", "org.apache.hadoop.fs.LocalFileSystem"),
    ("hdfs", "org.apache.hadoop.hdfs.DistributedFileSystem"),
    ("viewfs", "org.apache.hadoop.fs.viewfs.ViewFileSystem"),
];

/// Failover classes that take the NameNodes from `dfs.ha.namenodes.*`, as we do.
const USUAL_FAILOVER: [&str; 3] =
    ["ConfiguredFailoverProxyProvider", "ObserverReadProxyProvider", "RequestHedgingProxyProvider"];

/// Kinds of ViewFs link that are left to Hadoop's own client.
const UNSUPPORTED_LINKS: [&str; 3] = ["linkMerge.", "linkNfly", "linkRegex"];

#[derive(Debug, PartialEq, Eq)]
pub enum FileSystem {
    Local,
    Hdfs { authority: String },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Location {
    pub file_system: FileSystem,
    pub path: String,
    /// The root of a file system, or a mount point.
    pub is_root: bool,
}

impl Location {
    pub fn resolve(uri: &str, conf: &Configuration) -> Result<Self, StagingError> {
        let path = HadoopPath::qualified(uri, conf)?;
        if path.scheme != "viewfs" {
            return path.into_location(uri);
        }
        let (target, below) = find_link(&path, conf)?;
        let mut mounted = HadoopPath::qualified(&target, conf)?;
        mounted.names.extend_from_slice(below);
        Ok(Self { is_root: below.is_empty(), ..mounted.into_location(&target)? })
    }
}

/// A path on one of [`SCHEMES`].
struct HadoopPath {
    scheme: String,
    authority: String,
    names: Vec<String>,
}

impl HadoopPath {
    /// Fills in a missing scheme or authority from the default file system.
    fn qualified(uri: &str, conf: &Configuration) -> Result<Self, StagingError> {
        let default = conf.get("fs.defaultFS")?.unwrap_or_else(|| "file:///".to_owned());
        let (default_scheme, default_authority, _) = split(&default);
        let (scheme, mut authority, path) = split(uri);
        let scheme = if scheme.is_empty() { default_scheme } else { scheme };
        if authority.is_empty() && scheme == default_scheme {
            authority = default_authority;
        }

        let class = conf.get(&format!("fs.{scheme}.impl"))?;
        let is_usual = |usual| class.as_deref().is_none_or(|class| class == usual);
        if !SCHEMES.iter().any(|&(known, usual)| known == scheme && is_usual(usual))
            || (scheme == "hdfs" && has_custom_failover(authority, conf)?)
        {
            return Err(StagingError::UnsupportedScheme(scheme.to_owned()));
        }

        let is_absolute = path.starts_with('/') || (path.is_empty() && uri.contains("//"));
        if !is_absolute || names(path).any(|name| name == "..") {
            let problem = "it must be absolute and free of \"..\"";
            return Err(StagingError::BadPath { uri: uri.to_owned(), problem });
        }
        let names = names(path).map(str::to_owned).collect();
        Ok(Self { scheme: scheme.to_owned(), authority: authority.to_owned(), names })
    }

    fn into_location(self, uri: &str) -> Result<Location, StagingError> {
        let refuse = |problem| Err(StagingError::BadPath { uri: uri.to_owned(), problem });
        let file_system = match (self.scheme.as_str(), self.authority.is_empty()) {
            ("file", true) => FileSystem::Local,
            ("file", false) => return refuse("a local path cannot name a host"),
            ("hdfs", false) => FileSystem::Hdfs { authority: self.authority },
            ("hdfs", true) => return refuse("neither it nor fs.defaultFS names a NameNode"),
            _ => return Err(StagingError::UnsupportedScheme(self.scheme)),
        };
        let path = format!("/{}", self.names.join("/"));
        Ok(Location { file_system, path, is_root: self.names.is_empty() })
    }
}

fn has_custom_failover(name_service: &str, conf: &Configuration) -> Result<bool, StagingError> {
    let class = conf.get(&format!("dfs.client.failover.proxy.provider.{name_service}"))?;
    let package = "org.apache.hadoop.hdfs.server.namenode.ha.";
    Ok(class.is_some_and(|class| !USUAL_FAILOVER.contains(&class.trim_start_matches(package))))
}

/// The target of the deepest link above a ViewFs path, and the rest of the path below that link.
fn find_link<'a>(
    path: &'a HadoopPath,
    conf: &Configuration,
) -> Result<(String, &'a [String]), StagingError> {
    let table = match path.authority.as_str() {
        "" => conf.get("fs.viewfs.mounttable.default.name.key")?,
        name => Some(name.to_owned()),
    };
    let prefix = format!("fs.viewfs.mounttable.{}.", table.as_deref().unwrap_or("default"));
    let unsupported = || StagingError::UnsupportedScheme(path.scheme.clone());

    let mut links = Vec::new();
    for (key, entry) in conf.keys().filter_map(|key| Some((key, key.strip_prefix(&prefix)?))) {
        if UNSUPPORTED_LINKS.iter().any(|kind| entry.starts_with(kind)) {
            return Err(unsupported());
        }
        let mount_point = match entry {
            "linkFallback" | "linkMergeSlash" => Some("/"),
            _ => entry.strip_prefix("link."),
        };
        let mount_point = mount_point.map(|at| names(at).map(str::to_owned).collect::<Vec<_>>());
        links.extend(mount_point.filter(|at| path.names.starts_with(at)).map(|at| (at.len(), key)));
    }
    // With no link here, Hadoop may still find the mount table in a jar or in a file of its own.
    let (depth, key) = links.into_iter().max().ok_or_else(unsupported)?;
    Ok((conf.get(key)?.unwrap_or_default(), &path.names[depth..]))
}

/// Scheme, authority and path, each of which may be empty.
fn split(uri: &str) -> (&str, &str, &str) {
    let (scheme, rest) =
        uri.split_once(':').filter(|(scheme, _)| !scheme.contains('/')).unwrap_or(("", uri));
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    (scheme, authority, path)
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

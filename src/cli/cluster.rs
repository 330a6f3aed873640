//! Finding the cluster for commands that need no Spark.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use crate::hadoop::{ConfigError, Configuration};
use crate::yarn::client::Client;

/// Where Hadoop's packages put the settings.
const PACKAGED_FOLDER: &str = "/etc/hadoop/conf";

#[derive(Debug, thiserror::Error)]
pub(super) enum ClusterError {
    #[error(
        "cannot find Hadoop's settings: {0} has no yarn-site.xml or core-site.xml; \
         set HADOOP_CONF_DIR"
    )]
    NoSettings(String),
    #[error(transparent)]
    Settings(#[from] ConfigError),
}

/// The site's Hadoop settings, and a client of its ResourceManager. Nothing is connected yet.
pub(super) fn find() -> Result<(Configuration, Client), ClusterError> {
    let folders = folders(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    let has = |file| folders.split(':').any(|folder| PathBuf::from(folder).join(file).is_file());
    if !has("yarn-site.xml") && !has("core-site.xml") {
        return Err(ClusterError::NoSettings(folders));
    }
    let conf = Configuration::for_container(&folders, BTreeMap::new())?;
    let client = Client::new(&conf)?;
    Ok((conf, client))
}

/// As a class path.
fn folders(variable: impl Fn(&str) -> Option<String>) -> String {
    let named =
        Vec::from_iter(["HADOOP_CONF_DIR", "YARN_CONF_DIR"].into_iter().flat_map(&variable));
    if !named.is_empty() {
        return named.join(":");
    }
    variable("HADOOP_HOME").map_or(PACKAGED_FOLDER.into(), |home| format!("{home}/etc/hadoop"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_folders_come_before_hadoops_home_and_the_packaged_folder() {
        let all = [("HADOOP_CONF_DIR", "/a"), ("YARN_CONF_DIR", "/b"), ("HADOOP_HOME", "/c")];
        for (skipped, expected) in
            ["/a:/b", "/b", "/c/etc/hadoop", PACKAGED_FOLDER].iter().enumerate()
        {
            let set = BTreeMap::from_iter(all[skipped..].iter().copied());
            assert_eq!(folders(|name| set.get(name).map(|value| value.to_string())), *expected);
        }
    }
}

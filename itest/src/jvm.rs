//! Options that make the many short-lived JVMs of a test run cheap.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::tools::{self, jdk, output_of};
use crate::{Tuning, cache, logs, must};

/// `JAVA_TOOL_OPTIONS` for every JVM of a cluster. Options on a command line win over these.
pub fn tool_options(tuning: Tuning, hosts: &Path) -> String {
    // With a hosts file of its own a JVM never asks DNS, such as for the name of a node's address.
    let loopback_only = format!("-Djdk.net.hosts.file={}", hosts.display());
    match tuning {
        Tuning::Defaults => loopback_only,
        // The first option picks the serial collector without forbidding another. The two sizes
        // keep the address space within YARN's virtual memory check.
        Tuning::Quick => format!(
            "{loopback_only} -XX:+NeverActAsServerClassMachine -XX:TieredStopAtLevel=1 \
             -XX:CompressedClassSpaceSize=128m -XX:ReservedCodeCacheSize=64m -XX:-UsePerfData"
        ),
    }
}

/// Makes the hosts file for `tool_options`.
pub fn write_hosts(hosts: &Path) -> Result<()> {
    let own_name = nix::unistd::gethostname()?;
    Ok(fs::write(hosts, format!("127.0.0.1 localhost\n127.0.0.1 {}\n", own_name.display()))?)
}

/// Class-data sharing, which halves the start of JVMs whose class path begins with one folder of
/// jars. Until the cache has an archive, those JVMs list the classes to put in it.
#[derive(Debug)]
pub struct ClassArchive {
    class_path: PathBuf,
    entry: String,
}

impl ClassArchive {
    const FILE: &str = "classes.jsa";

    pub fn of(jars: &Path) -> Self {
        let jdk_build = logs::read(&tools::java_home().join("release"));
        let inputs = cache::fingerprint((jars, tools::java_home(), jdk_build));
        Self { class_path: jars.join("*"), entry: format!("classes-{inputs}") }
    }

    /// The JVM option that uses the archive, or that writes `list` if there is none yet.
    pub fn option(&self, list: &Path) -> String {
        let archive = must(cache::root()).join(&self.entry).join(Self::FILE);
        if archive.exists() {
            format!("-XX:SharedArchiveFile={}", archive.display())
        } else {
            format!("-XX:DumpLoadedClassList={}", list.display())
        }
    }

    /// Makes the archive, if JVMs have written any of these lists and no one has made it since.
    pub fn learn(&self, lists: &[PathBuf]) -> Result<()> {
        let names = class_names(lists);
        if names.is_empty() {
            return Ok(());
        }
        cache::entry(&self.entry, |dir| {
            fs::write(dir.join("list"), &names)?;
            let mut java = jdk("java");
            java.args(["-Xshare:dump", "-Xmx512m", "-XX:SharedClassListFile=list"]);
            java.arg(format!("-XX:SharedArchiveFile={}", Self::FILE));
            output_of(java.arg("-cp").arg(&self.class_path).current_dir(dir)).map(drop)
        })?;
        Ok(())
    }
}

/// One list for `-Xshare:dump`, of those that JVMs have written.
pub fn class_names(lists: &[PathBuf]) -> String {
    let listed: String = lists.iter().map(|list| logs::read(list) + "\n").collect();
    // Ids would clash between lists. Lines with `@` describe lambdas, and a JVM that still runs may
    // have written half of one.
    let mut seen = HashSet::new();
    let names = listed.lines().filter_map(|line| line.split_whitespace().next());
    let names = names.filter(|name| !name.starts_with('@') && seen.insert(*name));
    names.flat_map(|name| [name, "\n"]).collect()
}

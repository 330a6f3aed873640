//! Unmodified Spark and Hadoop, fetched into the cache on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::tools::{self, output_of};
use crate::{cache, must, source_path};

/// A whole Spark distribution, from the `pyspark` package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spark {
    version: String,
}

impl Spark {
    /// The Scala 2.12 line: `$ITEST_SPARK3`, else 3.5.10.
    pub fn v3() -> Self {
        Self::new(&env::var("ITEST_SPARK3").unwrap_or_else(|_| "3.5.10".into()))
    }

    /// The Scala 2.13 line: `$ITEST_SPARK4`, else 4.3.0.
    pub fn v4() -> Self {
        Self::new(&env::var("ITEST_SPARK4").unwrap_or_else(|_| "4.3.0".into()))
    }

    pub fn both() -> [Self; 2] {
        [Self::v3(), Self::v4()]
    }

    pub fn new(version: &str) -> Self {
        Self { version: version.into() }
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// What `SPARK_HOME` would be.
    pub fn home(&self) -> PathBuf {
        let name = format!("spark-{}", self.version);
        must(cache::entry(&name, |dir| self.fetch(dir))).join("pyspark")
    }

    /// The folder that holds Spark's jars.
    pub fn jars(&self) -> PathBuf {
        self.home().join("jars")
    }

    /// The version of the Hadoop client among Spark's jars.
    pub fn hadoop_version(&self) -> String {
        let version = |jar: fs::DirEntry| {
            let name = jar.file_name().into_string().ok()?;
            Some(name.strip_prefix("hadoop-client-api-")?.strip_suffix(".jar")?.to_owned())
        };
        let jars = fs::read_dir(self.jars()).expect("listing Spark's jars");
        jars.flatten().find_map(version).expect("Spark has no Hadoop client")
    }

    fn fetch(&self, dir: &Path) -> Result<()> {
        tools::require_all()?;
        eprintln!("Fetching Spark {} with pip", self.version);
        output_of(
            Command::new(tools::python())
                .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"])
                .arg(dir)
                .arg(format!("pyspark=={}", self.version)),
        )?;
        Ok(())
    }
}

/// Hadoop's daemons and clients, from their Maven artifacts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hadoop {
    version: String,
}

impl Default for Hadoop {
    /// `$ITEST_HADOOP`, else 3.4.2.
    fn default() -> Self {
        Self::new(&env::var("ITEST_HADOOP").unwrap_or_else(|_| "3.4.2".into()))
    }
}

impl Hadoop {
    pub fn new(version: &str) -> Self {
        Self { version: version.into() }
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// The folder that holds Hadoop's jars and those that they need.
    pub fn jars(&self) -> PathBuf {
        let version = format!("-Dhadoop.version={}", self.version);
        maven_jars(&format!("hadoop-{}", self.version), "assets/pom.xml", &[&version])
    }

    /// The jar of Hadoop's own way to run a command in containers.
    pub fn distributed_shell(&self) -> PathBuf {
        let version = format!("-Dhadoop.version={}", self.version);
        let folder =
            maven_jars(&format!("shell-{}", self.version), "assets/shell-pom.xml", &[&version]);
        folder.join(format!("hadoop-yarn-applications-distributedshell-{}.jar", self.version))
    }
}

pub(crate) fn kdc_jars() -> PathBuf {
    maven_jars("kdc", "assets/kdc-pom.xml", &[])
}

/// A folder with all that a POM depends on.
pub(crate) fn maven_jars(name: &str, pom: &str, options: &[&str]) -> PathBuf {
    let pom = source_path(pom);
    let artifacts = cache::fingerprint(fs::read(&pom).expect("reading a POM"));
    must(cache::entry(&format!("{name}-{artifacts}"), |dir| {
        tools::require_all()?;
        eprintln!("Fetching {name} with Maven");
        output_of(
            Command::new("mvn")
                .args(["--batch-mode", "--quiet", "--file"])
                .arg(&pom)
                .arg("org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies")
                .arg("-DincludeScope=runtime")
                .args(options)
                .arg(format!("-DoutputDirectory={}", dir.display())),
        )?;
        Ok(())
    }))
}

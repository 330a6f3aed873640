//! What the application's own Spark and Scala jars say about themselves.
//!
//! Serial ids and field names differ from build to build, so none is written down here.

use std::collections::{BTreeMap, BTreeSet};

use super::rpc::classes;
use crate::java::{Class, ClassError, ClassPathEntry, expand_class_path};

const VERSION_FILE: &str = "spark-version-info.properties";
const YARN_BUILD_FILE: &str = "org/apache/spark/deploy/yarn/config.properties";
/// Spark 4 has a filter of its own, because Hadoop's is for the older servlet API.
const SPARK_UI_FILTER: &str = "org.apache.spark.deploy.yarn.AmIpFilter";
const HADOOP_UI_FILTER: &str = "org.apache.hadoop.yarn.server.webproxy.amfilter.AmIpFilter";
const SSL_OPTIONS: &str = "org.apache.spark.SSLOptions";
const STOCK_MASTER: &str = "org.apache.spark.deploy.yarn.ApplicationMaster";
/// Older drivers stop without a word, and their executors need another command line.
const OLDEST: (u32, u32) = (3, 3);

#[derive(Debug)]
pub struct SparkJars {
    version: (u32, u32),
    ui_filter_class: &'static str,
    hadoop_provided: bool,
    has_rpc_tls: bool,
    classes: BTreeMap<&'static str, Class>,
}

#[derive(Debug, thiserror::Error)]
pub enum JarError {
    #[error("no {library} on the class path: nothing in {class_path:?} holds {file}{unreadable}")]
    NotFound { library: &'static str, file: String, class_path: String, unreadable: String },
    #[error("cannot read class {class}: {cause}")]
    BadClass { class: &'static str, cause: ClassError },
    #[error("{VERSION_FILE} in Spark's jars gives no version")]
    NoVersion,
    #[error("this is Spark {0}.{1}, and yarnmaster needs {major}.{minor} or later", major = OLDEST.0, minor = OLDEST.1)]
    TooOld(u32, u32),
}

impl SparkJars {
    /// Reads the jars of an expanded class path. It blocks for a few milliseconds.
    pub fn find(class_path: &str) -> Result<Self, JarError> {
        let mut search = Search::new();
        search.run(class_path)?;
        let property = |file: &str, key: &str| {
            java_properties::read(search.found.get(file)?.as_slice()).ok()?.remove(key)
        };
        let version = property(VERSION_FILE, "version").and_then(|text| {
            let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        });
        if let Some((major, minor)) = version.filter(|&version| version < OLDEST) {
            return Err(JarError::TooOld(major, minor));
        }
        let hadoop_provided = property(YARN_BUILD_FILE, "spark.yarn.isHadoopProvided");
        let has_own_filter = search.found.contains_key(&file_of(SPARK_UI_FILTER));
        let parse = |class: &'static str| {
            let parsed = Class::parse(search.found.get(&file_of(class))?);
            Some(parsed.map_err(|cause| JarError::BadClass { class, cause }))
        };
        let classes = classes::WRITTEN
            .iter()
            .filter_map(|&name| Some(parse(name)?.map(|class| (name, class))));
        // This option came with TLS for RPC, and serves nothing else.
        let ssl_options =
            parse(SSL_OPTIONS).transpose()?.map(|class| class.fields).unwrap_or_default();
        Ok(Self {
            version: version.ok_or(JarError::NoVersion)?,
            ui_filter_class: if has_own_filter { SPARK_UI_FILTER } else { HADOOP_UI_FILTER },
            hadoop_provided: hadoop_provided
                .is_some_and(|value| value.eq_ignore_ascii_case("true")),
            has_rpc_tls: ssl_options.iter().any(|field| field.name == "certChain"),
            classes: classes.collect::<Result<_, _>>()?,
        })
    }

    /// Spark's major and minor version.
    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    /// The servlet filter that sends the UI's visitors through YARN's proxy.
    pub fn ui_filter_class(&self) -> &str {
        self.ui_filter_class
    }

    /// Whether this Spark was built without Hadoop's jars.
    pub fn hadoop_provided(&self) -> bool {
        self.hadoop_provided
    }

    /// Whether this Spark heeds `spark.ssl.rpc.enabled`.
    pub fn has_rpc_tls(&self) -> bool {
        self.has_rpc_tls
    }

    /// One of the classes that the driver link writes, if this Spark has it.
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.get(name)
    }
}

fn file_of(class: &str) -> String {
    class.replace('.', "/") + ".class"
}

struct Search {
    wanted: BTreeSet<String>,
    found: BTreeMap<String, Vec<u8>>,
    /// How the jar of each library still to be found is usually named, and a file that marks it.
    missing: Vec<(&'static str, String)>,
    /// The JVM passes over a broken jar too. It matters only if the search fails.
    unreadable: String,
}

impl Search {
    fn new() -> Self {
        let classes = classes::WRITTEN.iter().chain(&[SPARK_UI_FILTER, SSL_OPTIONS, STOCK_MASTER]);
        let files = [VERSION_FILE, YARN_BUILD_FILE].map(str::to_owned);
        Self {
            wanted: classes.map(|class| file_of(class)).chain(files).collect(),
            found: BTreeMap::new(),
            missing: vec![
                ("spark-core", file_of(classes::REGISTER_CLUSTER_MANAGER)),
                ("spark-yarn", file_of(STOCK_MASTER)),
                ("scala-library", file_of(classes::FINITE_DURATION)),
                ("spark-common-utils", VERSION_FILE.to_owned()),
            ],
            unreadable: String::new(),
        }
    }

    /// Tries directories and jars with the usual names, and only then the hundreds of others.
    fn run(&mut self, class_path: &str) -> Result<(), JarError> {
        let mut others = Vec::new();
        for entry in expand_class_path(class_path) {
            if !self.is_likely(&entry) {
                others.push(entry);
            } else if self.finishes_with(&entry) {
                return Ok(());
            }
        }
        others.sort_by_cached_key(|jar| {
            !["spark", "scala"].iter().any(|word| name(jar).contains(word))
        });
        if others.iter().any(|jar| self.finishes_with(jar)) {
            return Ok(());
        }
        let (library, file) = self.missing.remove(0);
        let unreadable = std::mem::take(&mut self.unreadable);
        Err(JarError::NotFound { library, file, class_path: class_path.to_owned(), unreadable })
    }

    fn is_likely(&self, entry: &ClassPathEntry) -> bool {
        // A version follows the name, which tells spark-common-utils from spark-common-utils-java.
        let is_version =
            |rest: &str| !rest.trim_start_matches('-').starts_with(char::is_alphabetic);
        let is_named = |library| name(entry).strip_prefix(library).is_some_and(is_version);
        matches!(entry, ClassPathEntry::Directory(_))
            || self.missing.iter().any(|(library, _)| is_named(*library))
    }

    fn finishes_with(&mut self, entry: &ClassPathEntry) -> bool {
        match entry.read(&self.wanted) {
            Ok(files) => self.found.extend(files),
            Err(error) if self.unreadable.is_empty() => {
                self.unreadable = format!("; cannot read {}: {error}", entry.path().display());
            }
            Err(_) => {}
        }
        self.wanted.retain(|file| !self.found.contains_key(file));
        self.missing.retain(|(_, mark)| !self.found.contains_key(mark));
        self.missing.is_empty()
    }
}

fn name(entry: &ClassPathEntry) -> &str {
    entry.path().file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

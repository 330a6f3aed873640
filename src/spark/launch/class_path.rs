//! An executor's class path.

use super::resources::{CONF_ARCHIVE_LINK, decode, link_name};
use super::{Surroundings, default_and_extra, on_cluster};
use crate::spark::conf::Reader;

const YARN_DEFAULT: &[&str] = &[
    "$HADOOP_CONF_DIR",
    "$HADOOP_COMMON_HOME/share/hadoop/common/*",
    "$HADOOP_COMMON_HOME/share/hadoop/common/lib/*",
    "$HADOOP_HDFS_HOME/share/hadoop/hdfs/*",
    "$HADOOP_HDFS_HOME/share/hadoop/hdfs/lib/*",
    "$HADOOP_YARN_HOME/share/hadoop/yarn/*",
    "$HADOOP_YARN_HOME/share/hadoop/yarn/lib/*",
];
const MAPREDUCE_DEFAULT: &[&str] = &[
    "$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*",
    "$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/lib/*",
];

pub(super) fn entries(conf: &Reader<'_>, around: &Surroundings<'_>) -> Vec<String> {
    let mut extra_keys = vec!["spark.executor.extraClassPath"];
    if around.spark_version >= (4, 0) {
        extra_keys.insert(0, "spark.executor.defaultExtraClassPath");
    }
    let extra = default_and_extra(conf, &extra_keys, ":");
    let mut entries = Vec::from_iter(extra.map(|path| on_cluster(conf, &path)));
    entries.extend(["{{PWD}}".to_owned(), in_container(CONF_ARCHIVE_LINK)]);

    if conf.is_on("spark.yarn.user.classpath.first") {
        let main_jar = conf.text("spark.yarn.user.jar").and_then(|uri| on_node(conf, &uri));
        entries.push(main_jar.unwrap_or_else(|| in_container("__app__.jar")));
        entries.extend(
            conf.list("spark.yarn.secondary.jars")
                .iter()
                .map(|uri| on_node(conf, uri).unwrap_or_else(|| in_container(&link_name(uri)))),
        );
    }

    entries.push(in_container("__spark_libs__/*"));
    if conf.text("spark.yarn.archive").is_none() {
        entries.extend(conf.list("spark.yarn.jars").iter().filter_map(|uri| on_node(conf, uri)));
    }
    if conf.boolean("spark.yarn.populateHadoopClasspath").unwrap_or(around.hadoop_provided) {
        for (key, default) in [
            ("yarn.application.classpath", YARN_DEFAULT),
            ("mapreduce.application.classpath", MAPREDUCE_DEFAULT),
        ] {
            match around.hadoop.list(key) {
                Ok(list) if list.is_empty() => entries.extend(default.iter().map(|&it| it.into())),
                Ok(list) => entries.extend(list),
                Err(error) => conf.reject(key, error),
            }
        }
    }
    let distribution = around.container.spark_variables.get("SPARK_DIST_CLASSPATH");
    entries.extend(distribution.map(|path| on_cluster(conf, path)));
    entries.push(in_container(&format!("{CONF_ARCHIVE_LINK}/__hadoop_conf__")));
    entries
}

fn in_container(name: &str) -> String {
    format!("{{{{PWD}}}}/{name}")
}

/// The path of a `local:` file, which every node has.
fn on_node(conf: &Reader<'_>, uri: &str) -> Option<String> {
    // Not `Url::path`, which drops `..` by name alone although it may follow a link.
    let rest = uri.strip_prefix("local:")?;
    let rest = rest.split(['#', '?']).next()?;
    let path = match rest.strip_prefix("//") {
        Some(authority_and_path) => &authority_and_path[authority_and_path.find('/')?..],
        None => rest,
    };
    Some(on_cluster(conf, &decode(path)))
}

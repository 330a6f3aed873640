//! Finding Spark on a class path.

use std::fs;
use std::os::unix::fs::symlink;

use itest::Spark;
use yarnmaster::spark::jars::SparkJars;

fn version_of(spark: &Spark) -> (u32, u32) {
    let mut numbers = spark.version().split('.').map(|number| number.parse().unwrap());
    (numbers.next().unwrap(), numbers.next().unwrap())
}

#[test]
fn the_first_spark_on_the_class_path_gives_the_facts() {
    let (old, new) = (Spark::v3(), Spark::v4());
    for (first, second, filter) in
        [(&old, &new, "org.apache.hadoop."), (&new, &old, "org.apache.spark.")]
    {
        let class_path =
            format!("missing:missing/*:{}/*:{}/*", first.jars().display(), second.jars().display());
        let jars = SparkJars::find(&class_path).unwrap();
        assert_eq!(jars.version(), version_of(first));
        assert!(jars.ui_filter_class().starts_with(filter));
        assert_eq!(jars.has_rpc_tls(), *first == new);
        assert!(!jars.hadoop_provided());
    }
}

#[test]
fn jars_are_found_under_any_names_and_past_broken_ones() {
    let (spark, dir) = (Spark::v4(), tempfile::tempdir().unwrap());
    for (number, jar) in fs::read_dir(spark.jars()).unwrap().enumerate() {
        symlink(jar.unwrap().path(), dir.path().join(format!("vendor-{number}.jar"))).unwrap();
    }
    fs::write(dir.path().join("spark-core_2.13-broken.jar"), "not a jar").unwrap();
    let jars = SparkJars::find(&format!("{}/*", dir.path().display())).unwrap();
    assert_eq!(jars.version(), version_of(&spark));
}

#[test]
fn a_directory_before_the_jars_overrides_them() {
    let dir = tempfile::tempdir().unwrap();
    let package = dir.path().join("org/apache/spark/deploy/yarn");
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("config.properties"), "spark.yarn.isHadoopProvided = true\n").unwrap();
    let class_path = format!("{}:{}/*", dir.path().display(), Spark::v3().jars().display());
    assert!(SparkJars::find(&class_path).unwrap().hadoop_provided());
}

#[test]
fn a_class_path_without_spark_says_what_is_missing_and_what_is_unreadable() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("broken.jar"), "not a jar").unwrap();
    let error = SparkJars::find(&format!("{}/*", dir.path().display())).unwrap_err().to_string();
    assert!(
        error.starts_with("no spark-core on the class path") && error.contains("broken.jar"),
        "{error}"
    );
}

#[test]
fn a_spark_that_is_too_old_is_refused_by_its_version() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("spark-version-info.properties"), "version=3.2.4\n").unwrap();
    let class_path = format!("{}:{}/*", dir.path().display(), Spark::v3().jars().display());
    let error = SparkJars::find(&class_path).unwrap_err().to_string();
    assert_eq!(error, "this is Spark 3.2, and yarnmaster needs 3.3 or later");
}

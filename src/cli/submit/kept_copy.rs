//! A copy of this program in the user's home folder on HDFS, which saves each job two uploads.
//!
//! They take most of a second: HDFS's client sleeps for 400 ms at the end of nearly every file.

use std::env;
use std::time::Duration;

use tokio::time::timeout;

use super::arguments::SubmitArguments;
use crate::cli::release::{self, Release};
use crate::hadoop::{Configuration, Credentials, Staging};
use crate::spark::conf::SparkConf;
use crate::spark::switch::{Delivery, KEEP_COPY};

/// A NameNode that takes longer is left to Spark, which reports on it properly.
const FIRST_ANSWER_LIMIT: Duration = Duration::from_secs(2);

/// Makes the copy if there is none. Without one, for whatever reason, Spark uploads the files.
pub(super) fn find(
    arguments: &SubmitArguments,
    conf: &SparkConf,
    hadoop: &Configuration,
) -> Option<Delivery> {
    let user = release::hadoop_user();
    let home = staging_home(arguments, conf, hadoop, &user)?;
    let release = Release::of_this_program().ok()?;
    let staging = Staging::new(hadoop, &user);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let folder = runtime.block_on(async {
        timeout(FIRST_ANSWER_LIMIT, staging.stat(&home, &Credentials::default()))
            .await
            .ok()?
            .ok()?;
        release.keep(&staging, &home).await
    });
    runtime.shutdown_background();
    Some(release.shipped_from(&folder?))
}

/// The home folder on HDFS in which Spark will stage this job, if that is known without Kerberos.
fn staging_home(
    arguments: &SubmitArguments,
    conf: &SparkConf,
    hadoop: &Configuration,
    user: &str,
) -> Option<String> {
    let setting = |key, default: &str| Some(hadoop.get(key).ok()?.unwrap_or(default.to_owned()));
    let applies = arguments.value("--master").or(conf.raw("spark.master")) == Some("yarn")
        && conf.reader().boolean(KEEP_COPY) != Some(false)
        && conf.raw("spark.yarn.stagingDir").is_none()
        && arguments.value("--proxy-user").is_none()
        && env::var_os("HADOOP_PROXY_USER").is_none()
        && setting("hadoop.security.authentication", "simple")?.eq_ignore_ascii_case("simple");
    let home = Staging::new(hadoop, user).home().ok()?;
    (applies && home.starts_with("hdfs://") && release::is_plain(&home)).then_some(home)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_kept_only_where_spark_will_stage_as_this_user() {
        let home = |line: &str, site: (&str, &str)| {
            let arguments = SubmitArguments::parse(line.split(' ').map(Into::into).collect());
            let hadoop = Configuration::from_pairs([("fs.defaultFS", "hdfs://nn/"), site]);
            staging_home(&arguments, &SparkConf::from_pairs(arguments.settings()), &hadoop, "ann")
        };
        let any = ("a", "b");
        assert_eq!(home("-c spark.master=yarn app", any).unwrap(), "hdfs://nn/user/ann");
        for (line, site) in [
            ("--master local -c spark.master=yarn app", any),
            ("--master yarn --proxy-user bob app", any),
            ("--master yarn -c spark.yarn.stagingDir=/s app", any),
            ("--master yarn -c spark.yarnmaster.submit.keepCopy=false app", any),
            ("--master yarn app", ("hadoop.security.authentication", "kerberos")),
            ("--master yarn app", ("fs.defaultFS", "s3a://bucket")),
        ] {
            assert_eq!(home(line, site), None, "{line} {site:?}");
        }
    }
}

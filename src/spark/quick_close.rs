//! Spares a cluster-mode submission the pause that HDFS's client takes at the end of a file.
//!
//! The NameNode usually hears of the last block just after the client has asked to close, and the
//! client then sleeps for 400 ms. The only way into the submitter's Hadoop settings is through the
//! job's, so the master puts the site's values back before the driver sees them.

use super::conf::SparkConf;
use crate::hadoop::{ConfigError, Configuration};

/// `submit` sets it where it has shortened the pause. A user sets it to false to prevent that.
pub const SETTING: &str = "spark.yarnmaster.submit.quickClose";

const FIRST_PAUSE: &str = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
const RETRIES: &str = "dfs.client.block.write.locateFollowingBlock.retries";
const USUAL_FIRST_PAUSE: i64 = 400;
const USUAL_RETRIES: i64 = 5;
/// Each pause doubles the last, so these come before the usual ones, and none of those is lost.
const SHORT_PAUSES: i64 = 4;

/// What `submit` adds. Nothing, if anybody has chosen a pause.
pub fn shorten(conf: &SparkConf, hadoop: &Configuration) -> Vec<(String, String)> {
    let is_wanted = conf.reader().boolean(SETTING) != Some(false)
        && matches!(hadoop.get(FIRST_PAUSE), Ok(None))
        && conf.raw(&in_spark(RETRIES)).is_none();
    match hadoop.integer(RETRIES, USUAL_RETRIES) {
        Ok(retries) if is_wanted => {
            let mut added =
                settings(USUAL_FIRST_PAUSE >> SHORT_PAUSES, retries.saturating_add(SHORT_PAUSES));
            added.push((SETTING.into(), true.to_string()));
            added
        }
        _ => Vec::new(),
    }
}

/// What to lay over the `submitted` settings for the driver. `site` reads the node's own files.
pub(super) fn restore(
    submitted: &SparkConf,
    site: impl FnOnce() -> Result<Configuration, ConfigError>,
) -> Result<Vec<(String, String)>, ConfigError> {
    let short = (USUAL_FIRST_PAUSE >> SHORT_PAUSES).to_string();
    if submitted.raw(SETTING) != Some("true")
        || submitted.raw(&in_spark(FIRST_PAUSE)) != Some(&short)
    {
        return Ok(Vec::new());
    }
    let site = site()?;
    Ok(settings(
        site.integer(FIRST_PAUSE, USUAL_FIRST_PAUSE)?,
        site.integer(RETRIES, USUAL_RETRIES)?,
    ))
}

fn settings(first_pause: i64, retries: i64) -> Vec<(String, String)> {
    let pairs = [(FIRST_PAUSE, first_pause), (RETRIES, retries)];
    pairs.map(|(key, value)| (in_spark(key), value.to_string())).into()
}

fn in_spark(key: &str) -> String {
    format!("spark.hadoop.{key}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_submitter_starts_with_short_pauses_and_the_driver_gets_the_sites_back() {
        let site = Configuration::from_pairs([(RETRIES, "10")]);
        let added = shorten(&SparkConf::default(), &site);
        assert_eq!(added[..2], settings(25, 14));
        let restored = restore(&SparkConf::from_pairs(added), || Ok(site));
        assert_eq!(restored.unwrap(), settings(400, 10));
    }

    #[test]
    fn a_pause_that_somebody_chose_stays() {
        let (no_conf, no_site) = (SparkConf::default(), Configuration::default());
        assert!(shorten(&no_conf, &Configuration::from_pairs([(FIRST_PAUSE, "900")])).is_empty());
        for (key, value) in [(SETTING.to_owned(), "false"), (in_spark(RETRIES), "8")] {
            assert!(shorten(&SparkConf::from_pairs([(key, value)]), &no_site).is_empty());
        }
        let own = SparkConf::from_pairs([(in_spark(FIRST_PAUSE), "25")]);
        assert!(restore(&own, || Ok(no_site)).unwrap().is_empty());
    }
}

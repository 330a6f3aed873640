//! Settings that Spark's own master acts on and this one cannot. Each gets a warning or a refusal.

mod rules;
#[cfg(test)]
mod tests;

use std::path::Path;

use tokio::fs;
use tracing::warn;

use super::conf::{self, SparkConf};
use crate::hadoop::Configuration;
use rules::{Answer, RULES, Rule, Sign};

/// Where files from `--files` and from Spark's conf folder are, within a container.
const SHIPPED_FOLDERS: [&str; 2] = [".", "__spark_conf__"];

/// What an application has been told.
#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub spark: &'a SparkConf,
    pub hadoop: &'a Configuration,
    pub is_client_mode: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{}. Remove that, or use Spark's own ApplicationMaster", .0.join(". "))]
pub struct Refusal(Vec<String>);

/// What the master would refuse, as far as the submitting host can tell.
pub fn check_submission(
    spark: &SparkConf,
    hadoop: Option<&Configuration>,
    is_cluster_mode: bool,
) -> Result<(), Refusal> {
    let hadoop = hadoop.cloned().unwrap_or_default();
    let is_client_mode = !is_cluster_mode;
    Survey { spark, hadoop: &hadoop, is_client_mode }.check()
}

impl<'a> Survey<'a> {
    /// Refuses what would give a wrong or unsafe result. It reads a few keys and no file.
    pub fn check(self) -> Result<(), Refusal> {
        let refusals = self.rules().filter(|rule| rule.answer == Answer::Refuse);
        let reason = |rule: &Rule| {
            let names = self.settings_that_show(rule);
            let text = format!("yarnmaster cannot follow {}: {}", names.join(", "), rule.reason);
            (!names.is_empty()).then_some(text)
        };
        let reasons: Vec<_> = refusals.filter_map(reason).collect();
        if reasons.is_empty() { Ok(()) } else { Err(Refusal(reasons)) }
    }

    /// Also covers what [`Self::check`] would refuse, had a program not set it in its code.
    pub async fn warn(self) {
        for warning in self.warnings(Path::new(".")).await {
            warn!("{warning}");
        }
    }

    /// They name settings and files, and never quote a value, which may be a secret.
    async fn warnings(self, container: &Path) -> Vec<String> {
        let mut warnings = Vec::new();
        for rule in self.rules() {
            let mut names = self.settings_that_show(rule);
            names.extend(self.files_that_show(rule, container).await);
            if !names.is_empty() {
                warnings.push(format!("The master ignores {}: {}", names.join(", "), rule.reason));
            }
        }
        warnings
    }

    fn rules(self) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().filter(move |rule| (rule.applies)(self))
    }

    fn settings_that_show(self, rule: &Rule) -> Vec<String> {
        let mut names = Vec::new();
        for sign in rule.signs {
            let (Sign::Setting(pattern, _) | Sign::SettingUnless(pattern, _)) = sign else {
                continue;
            };
            let settings = self.settings(pattern).into_iter();
            let showing = settings.filter(|(key, value)| sign.is_shown_by(key, value.trim()));
            names.extend(showing.map(|(key, _)| key.to_owned()));
        }
        names
    }

    async fn files_that_show(self, rule: &Rule, container: &Path) -> Vec<String> {
        let mut names = Vec::new();
        for sign in rule.signs {
            let (name, shows): (_, fn(&[u8]) -> bool) = match sign {
                Sign::File(name) => (*name, |_| true),
                Sign::MetricsFile => (
                    self.spark.raw("spark.metrics.conf").unwrap_or("metrics.properties"),
                    |bytes| conf::properties(bytes).flatten().any(|it| rules::is_our_metric(&it.0)),
                ),
                Sign::Setting(..) | Sign::SettingUnless(..) => continue,
            };
            for folder in SHIPPED_FOLDERS {
                if fs::read(container.join(folder).join(name)).await.is_ok_and(|it| shows(&it)) {
                    names.push(format!("the file {name}"));
                    break;
                }
            }
        }
        names
    }

    /// A pattern that ends in a dot stands for every key below it.
    fn settings(self, pattern: &str) -> Vec<(&'a str, String)> {
        let matches =
            |key: &str| key == pattern || (pattern.ends_with('.') && key.starts_with(pattern));
        if pattern.starts_with("spark.") {
            let found = self.spark.with_prefix("").filter(|(key, _)| matches(key));
            found.map(|(key, value)| (key, value.to_owned())).collect()
        } else {
            let found = self.hadoop.keys().filter(|key| matches(key));
            found.filter_map(|key| Some((key, self.hadoop.get(key).ok()??))).collect()
        }
    }
}

//! One attempt of a Spark application, from the master's start to its exit code.

use std::cell::RefCell;
use std::error::Error;
use std::ffi::OsString;

use futures::future::{FutureExt, OptionFuture, pending};
use tokio::sync::Notify;
use tracing::warn;

use super::am_command::{AmCommand, Mode};
use super::client_mode;
use super::cluster_mode::{self, ChildDriver};
use super::conf::SparkConf;
use super::container::Container;
use super::settings;
use super::shim::AnyStaging;
use super::unsupported::Survey;
use crate::control::metrics;
use crate::hadoop::{Configuration, Credentials};
use crate::logging;
use crate::master::{self, EarlierFailures, Journal, Outcome, Retry, Termination, bad_input};
use crate::yarn::{RM_TOKEN_KIND, ResourceManager};

/// What an attempt is given at its start.
pub(super) struct Attempt {
    pub command: AmCommand,
    pub container: Container,
    /// The settings as submitted.
    pub conf: SparkConf,
    pub hadoop: Configuration,
    /// What executors get: the newest that the driver has, and never the master's own token.
    pub credentials: RefCell<Credentials>,
    /// A driver in cluster mode may change it.
    pub history_url: RefCell<String>,
    /// Told once the staging directory has answered to the present credentials.
    pub staging_reached: Notify,
    pub journal: Journal,
}

/// Runs in place of the command line `words`, and returns the exit code.
pub async fn run(words: &[OsString], journal: Journal) -> Result<i32, Box<dyn Error>> {
    let mut termination = Termination::listen()?;
    let (attempt, mut rm) = Attempt::open(words, journal)?;
    let reader = attempt.conf.reader();
    let metrics = settings::metrics(&reader);
    // Its mistakes are reported with the others.
    settings::log(&reader);
    let ending = settings::ending(&reader, &attempt.hadoop, attempt.number())?;
    attempt.set_history_url(&attempt.conf);

    let mut driver = None;
    let work = async {
        reader.finish().map_err(bad_input)?;
        attempt.survey(&attempt.conf).check().map_err(bad_input)?;
        if let Some(metrics) = metrics {
            metrics::start(metrics, &attempt.container.yarn, &attempt.hadoop, &attempt.journal)
                .map_err(|cause| bad_input(format_args!("{}: {cause}", settings::METRICS_TOKEN)))?;
        }
        match &attempt.command.mode {
            Mode::Client { driver_host, driver_port } => {
                client_mode::run(&attempt, &mut rm, driver_host, *driver_port).await
            }
            Mode::Cluster => {
                let driver = driver.insert(ChildDriver::spawn(&attempt)?);
                cluster_mode::run(&attempt, &mut rm, driver).await
            }
        }
    };
    let staging = AnyStaging(&attempt);
    // Reading may take a JVM, and a success must not wait for that.
    let earlier = EarlierFailures::read(&staging, attempt.number()).shared();
    let read_ahead = async {
        attempt.staging_reached.notified().await;
        earlier.clone().await;
        pending().await
    };
    let mut outcome = tokio::select! {
        biased;
        outcome = termination.outcome() => outcome,
        result = work => result.err().unwrap_or_else(Outcome::success),
        never = read_ahead => never,
    };
    // A heartbeat may bring the news of a kill before the SIGTERM does.
    let is_hurried = outcome.retry == Retry::UpToYarn;
    // Whatever has happened since, a program that had come to its own end decides.
    if let Some(result) = driver.as_ref().and_then(ChildDriver::own_result) {
        outcome = result.err().unwrap_or_else(Outcome::success);
    }

    let code = outcome.exit_code;
    let stop_driver = OptionFuture::from(driver.map(ChildDriver::stop));
    let history_url = attempt.history_url.take();
    let end = master::conclude(
        &staging,
        &mut rm,
        outcome,
        ending,
        &history_url,
        earlier,
        &attempt.journal,
    );
    termination.wind_up(is_hurried, stop_driver, end).await;
    Ok(code)
}

impl Attempt {
    fn open(
        words: &[OsString],
        journal: Journal,
    ) -> Result<(Self, ResourceManager), Box<dyn Error>> {
        let command = AmCommand::parse(words)?;
        let container = Container::from_environment()?;
        let properties = command.system_properties();
        let conf = SparkConf::read_file(&command.properties_file)?
            .with_system_properties(properties.clone());
        conf.hide_secrets();
        logging::configure(settings::log(&conf.reader()));

        let mut hadoop = Configuration::for_container(&container.class_path, properties)?;
        hadoop.set_from_class_path("hive-site.xml")?;
        conf.with_prefix("spark.hadoop.").for_each(|(key, value)| hadoop.set(key, value));
        conf.with_prefix("spark.hive.")
            .for_each(|(key, value)| hadoop.set(format!("hive.{key}"), value));

        let mut credentials = container.yarn.credentials()?;
        let rm = master::claim_resource_manager(&hadoop, &mut credentials)?;

        let attempt = Self {
            credentials: credentials.into(),
            history_url: RefCell::default(),
            staging_reached: Notify::new(),
            command,
            container,
            conf,
            hadoop,
            journal,
        };
        Ok((attempt, rm))
    }

    pub fn number(&self) -> u32 {
        self.container.yarn.attempt()
    }

    pub fn survey<'a>(&'a self, spark: &'a SparkConf) -> Survey<'a> {
        Survey { spark, hadoop: &self.hadoop, is_client_mode: self.command.mode != Mode::Cluster }
    }

    pub fn set_history_url(&self, conf: &SparkConf) {
        let path = format!("{}/{}", self.container.yarn.id.application, self.number());
        self.history_url.replace(settings::history_url(&conf.reader(), &self.hadoop, &path));
    }

    pub fn current_credentials(&self) -> Credentials {
        self.credentials.borrow().clone()
    }

    /// Takes in credentials from the driver, in Hadoop's token storage format.
    pub fn update_credentials(&self, bytes: &[u8]) {
        match Credentials::parse(bytes) {
            Ok(mut update) => {
                update.remove_kind(RM_TOKEN_KIND);
                self.credentials.borrow_mut().merge(update);
            }
            Err(cause) => warn!("Keeping the old delegation tokens: {cause}"),
        }
    }
}

//! One attempt of a Spark application, from the master's start to its exit code.

use std::cell::RefCell;
use std::error::Error;
use std::ffi::OsString;

use futures::future::{FutureExt, OptionFuture, pending};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tracing::{error, info, warn};

use super::am_command::{AmCommand, Mode};
use super::cluster_mode::{self, ChildDriver};
use super::conf::SparkConf;
use super::container::Container;
use super::ending::EarlierFailures;
use super::settings::{self, EndingSettings};
use super::unsupported::Survey;
use super::{client_mode, ending};
use crate::hadoop::{Configuration, Credentials};
use crate::master::{Outcome, Retry, exit_code};
use crate::yarn::{RM_TOKEN_KIND, ResourceManager};

const TERMINATED: &str = "The master received SIGTERM. YARN sends it when the application is \
    killed, and when this container is preempted, uses too much memory or loses its node.";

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
}

/// Runs in place of the command line `words`, and returns the exit code.
pub async fn run(words: &[OsString]) -> i32 {
    info!("yarnmaster {} is this application's master", env!("CARGO_PKG_VERSION"));
    // Without these the ResourceManager cannot be told. YARN quotes the end of this log instead.
    conduct(words).await.unwrap_or_else(|cause| {
        error!("Cannot start: {cause}");
        exit_code::CANNOT_RUN
    })
}

async fn conduct(words: &[OsString]) -> Result<i32, Box<dyn Error>> {
    let mut terminate = signal(SignalKind::terminate())?;
    // YARN asks for a thread dump with a SIGQUIT to every process in the container.
    let _ignored = signal(SignalKind::quit())?;
    let (attempt, mut rm) = Attempt::open(words)?;
    let reader = attempt.conf.reader();
    let ending = EndingSettings::read(&reader, &attempt.hadoop, attempt.number())?;
    attempt.set_history_url(&attempt.conf);

    let mut driver = None;
    let work = async {
        reader.finish().map_err(bad_input)?;
        attempt.survey(&attempt.conf).check().map_err(bad_input)?;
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
    // Reading may take a JVM, and a success must not wait for that.
    let earlier = EarlierFailures::read(&attempt).shared();
    let read_ahead = async {
        attempt.staging_reached.notified().await;
        earlier.clone().await;
        pending().await
    };
    let mut outcome = tokio::select! {
        biased;
        _ = terminate.recv() => Outcome::ended_by_yarn(exit_code::STOPPED_EARLY, TERMINATED),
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
    let end = ending::end(&attempt, &mut rm, outcome, ending, earlier);
    let wind_up = async {
        // Whoever sees the application end may start its successor, so the driver goes first,
        // unless a SIGKILL is on its way.
        if is_hurried {
            tokio::join!(stop_driver, end);
        } else {
            stop_driver.await;
            end.await;
        }
    };
    tokio::select! {
        () = wind_up => {}
        _ = terminate.recv(), if !is_hurried => warn!("Received SIGTERM while ending"),
    }
    Ok(code)
}

/// A failure that every attempt would meet.
pub(super) fn bad_input(cause: impl ToString) -> Outcome {
    Outcome::final_failure(exit_code::CANNOT_RUN, sentence(cause))
}

/// A failure that may be this node's or this moment's.
pub(super) fn mishap(cause: impl ToString) -> Outcome {
    Outcome::failure(exit_code::CANNOT_RUN, sentence(cause))
}

fn sentence(cause: impl ToString) -> String {
    format!("The application master failed: {}", cause.to_string())
}

impl Attempt {
    fn open(words: &[OsString]) -> Result<(Self, ResourceManager), Box<dyn Error>> {
        let command = AmCommand::parse(words)?;
        let container = Container::from_environment()?;
        let properties = command.system_properties();
        let conf = SparkConf::read_file(&command.properties_file)?
            .with_system_properties(properties.clone());
        conf.hide_secrets();

        let mut hadoop = Configuration::for_container(&container.class_path, properties)?;
        hadoop.set_from_class_path("hive-site.xml")?;
        conf.with_prefix("spark.hadoop.").for_each(|(key, value)| hadoop.set(key, value));
        conf.with_prefix("spark.hive.")
            .for_each(|(key, value)| hadoop.set(format!("hive.{key}"), value));

        let mut credentials = Credentials::read_file(&container.token_file)?;
        let token = credentials.token_of_kind(RM_TOKEN_KIND).cloned();
        let token = token.ok_or("YARN gave this container no token for the ResourceManager")?;
        credentials.remove_kind(RM_TOKEN_KIND);
        let rm = ResourceManager::new(&hadoop, token)?;

        let attempt = Self {
            credentials: credentials.into(),
            history_url: RefCell::default(),
            staging_reached: Notify::new(),
            command,
            container,
            conf,
            hadoop,
        };
        Ok((attempt, rm))
    }

    pub fn number(&self) -> u32 {
        self.container.id.attempt.unsigned_abs()
    }

    pub fn survey<'a>(&'a self, spark: &'a SparkConf) -> Survey<'a> {
        Survey { spark, hadoop: &self.hadoop, is_client_mode: self.command.mode != Mode::Cluster }
    }

    pub fn set_history_url(&self, conf: &SparkConf) {
        let path = format!("{}/{}", self.container.id.application, self.number());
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

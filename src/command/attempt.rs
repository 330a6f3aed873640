//! One attempt of an application of commands, from the master's start to its exit code.

use std::env;
use std::error::Error;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use tracing::info;

use super::driver::Link;
use super::launch::LaunchTemplate;
use super::ledger::{Ledger, PROFILE};
use super::{Driver, Fleet, Plan, ledger_files, supply};
use crate::allocator::{self, Allocator, ExecutorId, Profile};
use crate::control::api::Keys;
use crate::control::metrics;
use crate::hadoop::{Configuration, Credentials, Folder, Staging, StagingError};
use crate::master::{
    self, Attempts, Container, EarlierFailures, EndingSettings, Journal, Outcome, Retry,
    StagingDirectory, Termination, bad_input, exit_code, mishap,
};
use crate::yarn::racks::RackResolver;
use crate::yarn::{ResourceManager, master_expiry};
use crate::{logging, redaction};

const LAUNCH_SLOTS: NonZeroUsize = NonZeroUsize::new(25).unwrap();
/// Only a heartbeat brings the news of a command's end. MapReduce's master calls as often.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// YARN keeps no more of the diagnostics.
const MESSAGE_LIMIT: usize = 64 << 10;

/// What an attempt is given at its start.
pub struct Attempt {
    pub plan: Plan,
    pub container: Container,
    pub hadoop: Configuration,
    /// As submitted, but for `keys`.
    pub credentials: Credentials,
    pub keys: Keys,
    pub staging: Folder,
    pub journal: Journal,
}

/// Returns the exit code.
pub async fn run(journal: Journal) -> Result<i32, Box<dyn Error>> {
    let mut termination = Termination::listen()?;
    let (attempt, mut rm) = Attempt::open(journal).await?;
    let ending = attempt.ending_settings()?;

    let mut link = None;
    let mut outcome = tokio::select! {
        biased;
        outcome = termination.outcome() => outcome,
        result = attempt.work(&mut rm, &mut link) => result.unwrap_or_else(|outcome| outcome),
    };
    // Another attempt would only run the failing command as often again.
    if outcome.exit_code == exit_code::EXECUTOR_FAILURES && outcome.retry != Retry::UpToYarn {
        outcome.retry = Retry::Never;
    }

    let (code, is_hurried) = (outcome.exit_code, outcome.retry == Retry::UpToYarn);
    let earlier = EarlierFailures::read(&attempt.staging, attempt.container.attempt());
    let end =
        master::conclude(&attempt.staging, &mut rm, outcome, ending, "", earlier, &attempt.journal);
    termination.wind_up(is_hurried, OptionFuture::from(link.map(Link::stop)), end).await;
    Ok(code)
}

impl Attempt {
    async fn open(journal: Journal) -> Result<(Self, ResourceManager), Box<dyn Error>> {
        let container = Container::from_environment()?;
        let mut credentials = container.credentials()?;
        let plan = Plan::found_in(&credentials)?;
        logging::configure(plan.application.log);
        let keys = Keys::take(&mut credentials).ok_or("the keys of the driver API are missing")?;
        redaction::watch(None, plan.application.environment.clone().into_iter().collect());
        // The working directory, which an empty name would mean, holds the user's files.
        let folder = env::var("HADOOP_CONF_DIR").ok().filter(|folder| !folder.is_empty());
        let hadoop = plan.hadoop(folder.as_deref().unwrap_or("/etc/hadoop/conf"))?;
        let rm = master::claim_resource_manager(&hadoop, &mut credentials)?;
        let staging = Staging::new(&hadoop, &plan.user);
        let staging = staging.folder(&plan.staging_folder, &credentials).await?;
        Ok((Self { plan, container, hadoop, credentials, keys, staging, journal }, rm))
    }

    /// The link is left in `link`, so that it can be stopped however this ends.
    async fn work(
        &self,
        rm: &mut ResourceManager,
        link: &mut Option<Link>,
    ) -> Result<Outcome, Outcome> {
        let application = &self.plan.application;
        if let Some(settings) = application.metrics.clone() {
            metrics::start(settings, &self.container, &self.hadoop, &self.journal)
                .map_err(|cause| bad_input(format_args!("metrics-token: {cause}")))?;
        }
        let link = link.insert(Link::open(self).await?);
        rm.advertise_port(link.port());
        let registration =
            (self.journal.registering(rm.register(&self.container.node_host, "")).await)
                // Unregistering would fail in the same way.
                .map_err(|cause| Outcome::ended_by_yarn(exit_code::CANNOT_RUN, cause))?;
        info!("Registered with the ResourceManager in queue {}", registration.queue);

        let racks = RackResolver::new(&self.hadoop).map_err(bad_input)?;
        let (settings, ledger) = (self.allocator_settings()?, self.ledger().await?);
        let allocator =
            Allocator::resume(settings, registration, ledger.inheritance(), Instant::now());
        let (master_end, driver_end) = master::driver_channel();
        let profile = Profile {
            id: PROFILE,
            resources: application.resources(),
            task_slots: application.task_slots,
        };
        let fleet = Fleet::new(ledger, profile, driver_end.events);
        let template = LaunchTemplate::new(&self.plan, &self.credentials);
        let has_no_driver = application.driver == Driver::None;
        Ok(tokio::select! {
            biased;
            () = supply::run(&fleet, driver_end.notices, &template, has_no_driver) => Outcome::success(),
            outcome = link.run(self, fleet.clone()) => outcome,
            outcome = master::run(rm, allocator, racks, LAUNCH_SLOTS, master_end, self.journal.clone()) => outcome,
            never = ledger_files::keep(&self.staging, self.container.attempt(), &fleet) => never,
        })
    }

    async fn ledger(&self) -> Result<Ledger, Outcome> {
        let application = &self.plan.application;
        let earlier = match self.container.attempt() {
            1 => None,
            _ => ledger_files::read(&self.staging).await.map_err(mishap)?,
        };
        Ok(match earlier {
            Some(ledger) if application.executors_outlive_master() => ledger,
            earlier => {
                let last_executor = earlier.map_or(ExecutorId(0), |ledger| ledger.last_executor);
                Ledger::after(last_executor, application.first_total())
            }
        })
    }

    fn allocator_settings(&self) -> Result<allocator::Settings, Outcome> {
        let application = &self.plan.application;
        let default = allocator::Settings::default();
        let expiry = master_expiry(&self.hadoop).map_err(bad_input)?;
        Ok(allocator::Settings {
            idle_interval: IDLE_INTERVAL.min(expiry / 2),
            max_executor_failures: application.max_failures,
            failure_window: application.failure_window,
            node_label: application.label.clone(),
            placement: Some(application.placement),
            placement_wait: application.placement_wait.unwrap_or(default.placement_wait),
            executors_are_commands: true,
            ..default
        })
    }

    fn ending_settings(&self) -> Result<EndingSettings, Box<dyn Error>> {
        let application = &self.plan.application;
        let (number, asked) = (self.container.attempt(), application.max_attempts.map(Into::into));
        let attempts = Attempts::new(&self.hadoop, number, asked, application.failure_window)?;
        Ok(EndingSettings { attempts, keeps_staging: false, message_limit: MESSAGE_LIMIT })
    }
}

impl StagingDirectory for Folder {
    fn uri(&self) -> &str {
        self.uri()
    }

    async fn read_file(&self, name: &str) -> Result<Vec<u8>, StagingError> {
        self.read(name).await
    }

    async fn write_file(&self, name: &str, content: &[u8]) -> Result<(), StagingError> {
        let _ = self.save(name, content).await?.await;
        Ok(())
    }

    async fn remove(&self) -> Result<(), StagingError> {
        self.delete().await
    }
}

//! Supplying a running driver with executors, in either deploy mode.

use std::env;
use std::num::NonZeroUsize;

use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::Instant;
use tracing::info;

use super::attempt::Attempt;
use super::conf::{Reader, SparkConf};
use super::conversation::Conversation;
use super::jars::SparkJars;
use super::launch::{LaunchTemplate, Resources, ShippedFiles, Surroundings};
use super::profiles::Profiles;
use super::rpc::{LinkSecurity, LinkSettings};
use super::settings;
use super::shim::AnyStaging;
use super::unsupported::Survey;
use crate::allocator::{self, Allocator, Demand, Event, ExecutorId, Locality, Target};
use crate::master::{self, Journal, MasterEnd, Outcome, bad_input, exit_code, mishap};
use crate::yarn::racks::RackResolver;
use crate::yarn::web_proxy::WebProxy;
use crate::yarn::{ResourceManager, master_expiry};

/// The alias under which the driver keeps the secret of `spark.authenticate`.
const SECRET_ALIAS: &str = "sparkCookie";

/// All that follows from a driver's settings. The parts run side by side.
pub(super) struct Supply<'a> {
    pub link: LinkSettings,
    pub conversation: Conversation<'a>,
    pub allocation: Allocation<'a>,
}

/// The side that faces YARN.
pub(super) struct Allocation<'a> {
    survey: Survey<'a>,
    host: String,
    tracking_url: String,
    settings: allocator::Settings,
    racks: RackResolver,
    launch_slots: NonZeroUsize,
    driver: MasterEnd,
    journal: Journal,
}

/// Where a driver listens.
pub(super) struct DriverAddress<'a> {
    pub host: &'a str,
    pub port: u16,
    pub ui: Option<&'a str>,
}

impl<'a> Supply<'a> {
    /// `conf` holds the driver's own settings.
    pub fn plan(
        attempt: &'a Attempt,
        jars: &SparkJars,
        conf: &'a SparkConf,
        driver: DriverAddress<'_>,
    ) -> Result<Self, Outcome> {
        let Attempt { container, hadoop, .. } = attempt;
        let (submitted, live) = (attempt.conf.reader(), conf.reader());

        let secret = secret(attempt, &live);
        let link = LinkSettings {
            host: driver.host.to_owned(),
            port: driver.port,
            connect_timeout: settings::connect_timeout(&live),
            ask_timeout: settings::ask_timeout(&live),
            security: LinkSecurity::from_settings(&live, secret.as_deref().map(str::as_bytes)),
        };
        let surroundings = Surroundings {
            container,
            hadoop,
            spark_version: jars.version(),
            hadoop_provided: jars.hadoop_provided(),
            driver_address: &format!("{}:{}", driver.host, driver.port),
            secret: secret.as_deref(),
        };
        let template = LaunchTemplate::read(&submitted, &live, &surroundings);
        let profiles = Profiles::read(&live, jars.version());

        let (master_end, driver_end) = master::driver_channel();
        let first_target = Target {
            profile: profiles.default_kind().profile,
            executors: settings::initial_executors(&live),
            locality: Locality::default(),
        };
        let first_demand = Demand { targets: vec![first_target], ..Demand::default() };
        let _ = driver_end.events.send(Event::Demand(first_demand));

        let history_url = (live.is_on("spark.yarn.historyServer.allowTracking"))
            .then(|| attempt.history_url.borrow().clone());
        let expiry = master_expiry(hadoop).map_err(bad_input)?;
        let allocation = Allocation {
            survey: attempt.survey(conf),
            host: container.yarn.node_host.clone(),
            tracking_url: driver.ui.map(Into::into).or(history_url).unwrap_or_default(),
            settings: allocator::Settings {
                optional_resources: profiles.implied_resources(),
                ..settings::allocator_settings(&submitted, &live, expiry)
            },
            racks: RackResolver::new(hadoop).map_err(bad_input)?,
            launch_slots: settings::launch_slots(&live),
            driver: master_end,
            journal: attempt.journal.clone(),
        };
        [live, submitted].into_iter().try_for_each(Reader::finish).map_err(bad_input)?;
        let conversation = Conversation::new(attempt, driver_end, profiles, template);
        Ok(Self { link, conversation, allocation })
    }
}

impl Allocation<'_> {
    /// Registers, and then allocates for as long as that can go on.
    pub async fn run(
        self,
        rm: &mut ResourceManager,
        last_executor: ExecutorId,
        on_registered: impl FnOnce(),
    ) -> Outcome {
        let registration =
            match self.journal.registering(rm.register(&self.host, &self.tracking_url)).await {
                Ok(registration) => registration,
                Err(cause) => {
                    // A warning may hold the reason.
                    self.survey.warn().await;
                    // Unregistering would fail in the same way.
                    return Outcome::ended_by_yarn(exit_code::CANNOT_RUN, cause);
                }
            };
        info!("Registered with the ResourceManager in queue {}", registration.queue);
        on_registered();
        let now = Instant::now().into_std();
        let allocator = Allocator::new(self.settings, registration, last_executor, now);
        let allocation =
            master::run(rm, allocator, self.racks, self.launch_slots, self.driver, self.journal);
        tokio::join!(allocation, self.survey.warn()).0
    }
}

pub(super) fn shipped_files(attempt: &Attempt) -> Result<ShippedFiles, Outcome> {
    let list = SparkConf::read_file(&attempt.command.cache_list_file).map_err(bad_input)?;
    let reader = list.reader();
    let files = ShippedFiles::read(&reader, &attempt.hadoop);
    reader.finish().map(|()| files).map_err(bad_input)
}

pub(super) async fn resources(
    attempt: &Attempt,
    files: &ShippedFiles,
) -> Result<Resources, Outcome> {
    let stamp = AnyStaging(attempt).stat(&files.conf_archive).await.map_err(mishap)?;
    attempt.staging_reached.notify_one();
    Ok(files.with_conf_archive(stamp))
}

/// Starts at once, on another thread, because it may ask DNS.
pub(super) fn ui_filter_params(
    attempt: &Attempt,
    proxy: WebProxy,
) -> JoinHandle<Vec<(String, String)>> {
    let proxy_base = attempt.container.yarn.proxy_base.clone();
    spawn_blocking(move || proxy.filter_params(&proxy_base))
}

fn secret(attempt: &Attempt, conf: &Reader<'_>) -> Option<String> {
    if !conf.is_on("spark.authenticate") {
        return None;
    }
    let credentials = attempt.credentials.borrow();
    (credentials.secret(SECRET_ALIAS))
        .map(|secret| String::from_utf8_lossy(secret).into_owned())
        .or_else(|| env::var("_SPARK_AUTH_SECRET").ok())
        .or_else(|| conf.conf().raw("spark.authenticate.secret").map(Into::into))
}

//! Cluster mode: the driver is a child JVM, and the application lasts as long as its program.

mod child;
mod output;
mod verdict;

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::{FutureExt, join, maybe_done};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::sleep;
use tracing::info;

pub(super) use child::ChildDriver;

use super::attempt::Attempt;
use super::conf::TimeUnit;
use super::conversation::Parting;
use super::jars::SparkJars;
use super::quick_close;
use super::rpc::{DriverLink, LinkSettings};
use super::supply::{self, DriverAddress, Supply};
use crate::allocator::{ExecutorId, WaitReason};
use crate::hadoop::Configuration;
use crate::master::child::start_watchdog;
use crate::master::{Outcome, bad_input, mishap};
use crate::yarn::ResourceManager;
use crate::yarn::web_proxy::WebProxy;
use child::{Context, Progress};

/// How long a stopping SparkContext may keep its port open after it has closed its links.
const STOP_ALLOWANCE: Duration = Duration::from_secs(10);

/// Returns when the program has ended, or when it must: the caller then stops `driver`.
pub(super) async fn run(
    attempt: &Attempt,
    rm: &mut ResourceManager,
    driver: &mut ChildDriver,
) -> Result<(), Outcome> {
    let reader = attempt.conf.reader();
    let wait_time = reader.duration("spark.yarn.am.waitTime", TimeUnit::Milliseconds);
    let wait_time = wait_time.unwrap_or(Duration::from_secs(100));
    reader.finish().map_err(bad_input)?;

    // All of this happens while the JVM boots.
    start_watchdog().map_err(|cause| mishap(format_args!("cannot run bash: {cause}")))?;
    let jars = Arc::new(SparkJars::find(&attempt.container.class_path).map_err(mishap)?);
    let properties = driver_properties(attempt, &jars).await?;
    driver.begin(&properties).await;
    let files = supply::shipped_files(attempt)?;
    let mut early_resources = pin!(maybe_done(supply::resources(attempt, &files)));
    let preparation = async {
        tokio::join!(early_resources.as_mut(), rm.connect());
        pending().await
    };
    let no_context = "The program has not created its SparkContext yet.";
    let context = tokio::select! {
        progress = attempt.journal.waiting_for(WaitReason::Driver, no_context, driver.progress()) => match progress {
            Progress::Ready(context) => context,
            Progress::Ended(result) => return result,
        },
        () = sleep(wait_time) => return Err(verdict::no_context_within(wait_time)),
        never = preparation => never,
    };

    let Context { created, ui, credentials, conf } = context;
    let delay = SystemTime::now().duration_since(created).unwrap_or_default();
    info!("The program created its SparkContext {} ms ago", delay.as_millis());
    conf.hide_secrets();
    attempt.update_credentials(&credentials);
    attempt.set_history_url(&conf);
    let host = conf.raw("spark.driver.host");
    let port = conf.raw("spark.driver.port").and_then(|port| port.parse().ok());
    let (host, port) = host.zip(port).ok_or_else(|| mishap("the driver has no address"))?;
    let address = DriverAddress { host, port, ui: ui.as_deref() };
    let supply = Supply::plan(attempt, &jars, &conf, address)?;

    let (with_driver, with_yarn) = (Notify::new(), Notify::new());
    let resources = async {
        with_driver.notify_one();
        early_resources.as_mut().await;
        match early_resources.as_mut().take_output() {
            Some(Ok(resources)) => Ok(resources),
            // A later attempt's tokens may have expired, and by now the driver has sent new ones.
            _ => supply::resources(attempt, &files).await,
        }
    };
    let conversation = async {
        let (link, incoming) = DriverLink::connect(&supply.link, jars).await.map_err(mishap)?;
        link.register_cluster_manager();
        let parting = supply.conversation.run(&link, incoming, resources).await?;
        check_context_has_stopped(parting, &supply.link).await
    };
    let program = async {
        // An attempt that YARN does not accept must not run jobs beside its successor.
        let mut registered = pin!(join(with_driver.notified(), with_yarn.notified()).fuse());
        loop {
            tokio::select! {
                _ = &mut registered => driver.resume().await,
                progress = driver.progress() => if let Progress::Ended(result) = progress {
                    return result;
                },
            }
        }
    };
    tokio::select! {
        biased;
        result = program => result,
        outcome = supply.allocation.run(rm, ExecutorId(0), || with_yarn.notify_one()) => Err(outcome),
        // A program may go on long after it has stopped its SparkContext.
        Err(outcome) = conversation => Err(outcome),
    }
}

/// The submitted settings, and those by which a driver knows that it runs inside YARN.
async fn driver_properties(
    attempt: &Attempt,
    jars: &SparkJars,
) -> Result<Vec<(String, String)>, Outcome> {
    let filter = jars.ui_filter_class();
    let proxy = WebProxy::new(&attempt.hadoop).map_err(bad_input)?;
    let params = supply::ui_filter_params(attempt, proxy).await.map_err(mishap)?;
    let application = attempt.container.yarn.id.application.to_string();
    // Drivers share nodes, so a fixed default port would only collide.
    let properties =
        [("spark.ui.port", "0")].into_iter().chain(attempt.conf.with_prefix("")).chain([
            ("spark.master", "yarn"),
            ("spark.submit.deployMode", "cluster"),
            ("spark.yarn.app.id", &application),
            ("spark.ui.filters", filter),
        ]);
    let params =
        params.into_iter().map(|(name, value)| (format!("spark.{filter}.param.{name}"), value));
    let site = || {
        let properties = attempt.command.system_properties();
        Configuration::for_container(&attempt.container.class_path, properties)
    };
    let pauses = quick_close::restore(&attempt.conf, site).map_err(bad_input)?;
    let properties = properties.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Ok(properties.chain(params).chain(pauses).collect())
}

/// A context that outlives its link would wait for executors for ever.
async fn check_context_has_stopped(parting: Parting, link: &LinkSettings) -> Result<(), Outcome> {
    if parting.exit_code.is_some() {
        return Ok(());
    }
    sleep(STOP_ALLOWANCE).await;
    match TcpStream::connect(format!("{}:{}", link.host, link.port)).await {
        Err(_) => Ok(()),
        Ok(_) => Err(mishap(match parting.fault {
            Some(fault) => fault.to_string(),
            None => "the driver closed its link to the master, but goes on running".to_owned(),
        })),
    }
}

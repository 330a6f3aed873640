//! Client mode: the driver runs outside the cluster, and the application lasts as long as its link.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use super::attempt::Attempt;
use super::conversation::Parting;
use super::jars::SparkJars;
use super::rpc::DriverLink;
use super::settings;
use super::supply::{self, DriverAddress, Supply};
use crate::allocator::{ExecutorId, WaitReason};
use crate::master::{Outcome, bad_input, exit_code, mishap};
use crate::yarn::ResourceManager;
use crate::yarn::web_proxy::WebProxy;

pub(super) async fn run(
    attempt: &Attempt,
    rm: &mut ResourceManager,
    host: &str,
    port: u16,
) -> Result<(), Outcome> {
    let Attempt { container, conf, journal, .. } = attempt;
    let reader = conf.reader();
    let cores = reader.count("spark.yarn.am.cores").unwrap_or(1);
    let silence_is_failure =
        reader.boolean("spark.yarn.am.clientModeTreatDisconnectAsFailed").unwrap_or(true);
    let driver_awaits_executors = settings::driver_awaits_executors(&reader);
    reader.finish().map_err(bad_input)?;

    let proxy = WebProxy::new(&attempt.hadoop).map_err(bad_input)?;
    let log_urls = container.log_urls(proxy.scheme());
    let filter_params = supply::ui_filter_params(attempt, proxy);

    let jars = Arc::new(SparkJars::find(&container.class_path).map_err(mishap)?);
    let driver = DriverAddress { host, port, ui: conf.raw("spark.driver.appUIAddress") };
    let supply = Supply::plan(attempt, &jars, conf, driver)?;
    let silence = &format!("The driver at {host}:{port} does not answer.");
    let connection = DriverLink::connect(&supply.link, jars.clone());
    let (link, incoming) =
        journal.waiting_for(WaitReason::Driver, silence, connection).await.map_err(mishap)?;
    let ask_last_executor = async || {
        journal
            .waiting_for(WaitReason::Driver, silence, link.last_executor_id())
            .await
            .map_err(mishap)
    };

    let filter_params = filter_params.await.map_err(mishap)?;
    link.add_web_ui_filter(jars.ui_filter_class(), &filter_params, &container.yarn.proxy_base);
    let last_executor = match attempt.number() {
        1 => ExecutorId(0),
        _ => ask_last_executor().await?,
    };
    link.register_cluster_manager();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    link.announce_process(
        now.as_millis() as i64,
        &container.yarn.node_http_address(),
        cores,
        &log_urls,
    );
    if races_with_us(jars.version(), driver_awaits_executors) {
        // Any answer shows that the driver has dealt with all that we sent before.
        ask_last_executor().await?;
    }

    let resources = async { supply::resources(attempt, &supply::shipped_files(attempt)?).await };
    let parting = tokio::select! {
        biased;
        parting = supply.conversation.run(&link, incoming, resources) => parting?,
        outcome = supply.allocation.run(rm, last_executor, || ()) => return Err(outcome),
    };
    judge(parting, &format!("{host}:{port}"), silence_is_failure)
}

/// Whether the driver could trip over the messages above once YARN shows it that we have registered.
///
/// Spark 4 dies if it starts its UI's handlers while it adds our filter; Spark 3's Jetty bears that.
/// From 4.3 on it starts them after its wait for executors, which we launch only once it has the
/// filter. And a driver that waits for none may even stop before it knows of us.
fn races_with_us(spark_version: (u32, u32), awaits_executors: bool) -> bool {
    !awaits_executors || ((4, 0)..(4, 3)).contains(&spark_version)
}

/// With the driver gone, another attempt would have nothing to do.
fn judge(parting: Parting, driver: &str, silence_is_failure: bool) -> Result<(), Outcome> {
    match parting.exit_code {
        Some(0) => Ok(()),
        Some(code) => Err(Outcome::final_failure(
            code,
            format!("The driver at {driver} stopped its SparkContext with exit code {code}."),
        )),
        None if silence_is_failure => {
            let how = parting.fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
            Err(Outcome::final_failure(
                exit_code::DRIVER_DISCONNECTED,
                format!(
                    "The driver at {driver} went away without stopping its SparkContext{how}. \
                     Its process was killed or crashed, or the network cut it off."
                ),
            ))
        }
        None => Ok(()),
    }
}

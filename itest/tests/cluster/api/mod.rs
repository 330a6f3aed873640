//! The driver API, and the commands that use it.

mod dask;
mod inside;
mod outside;

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use itest::{Cluster, ScriptExecutor, Spark, scratch_dir};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tonic::{Response, Status, Streaming};
use yarnmaster::control::api::v1::watch_executors_response::Event;
use yarnmaster::control::api::v1::*;
use yarnmaster::control::api::{Client, Endpoint};

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(300);

/// A connection to one attempt, with a watch open.
struct Driver {
    endpoint: Endpoint,
    client: Client,
    watch: Streaming<WatchExecutorsResponse>,
    runtime: Handle,
    /// Keeps the thread that answers the master's pings.
    _alive: oneshot::Sender<()>,
}

impl Driver {
    fn outside(cluster: &Cluster, application: &str) -> (Self, Snapshot) {
        let file = scratch_dir("driver").join("endpoint.json");
        said(cluster.yarnmaster(["endpoint", application]).arg(&file)).unwrap();
        Self::connect(&file)
    }

    fn connect(file: &Path) -> (Self, Snapshot) {
        let endpoint: Endpoint = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let owned = Builder::new_current_thread().enable_all().build().unwrap();
        let (runtime, (_alive, dropped)) = (owned.handle().clone(), oneshot::channel());
        thread::spawn(move || owned.block_on(dropped));
        let mut client = runtime.block_on(endpoint.connect()).unwrap();
        let watch = runtime.block_on(client.watch_executors(WatchExecutorsRequest {}));
        let watch = watch.unwrap().into_inner();
        let mut driver = Self { endpoint, client, watch, runtime, _alive };
        let Ok(Event::Snapshot(snapshot)) = driver.event() else {
            panic!("no snapshot came first")
        };
        (driver, snapshot)
    }

    fn call<T>(
        &mut self,
        call: impl AsyncFnOnce(&mut Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        self.runtime.block_on(call(&mut self.client)).map(Response::into_inner)
    }

    fn request(&mut self, total: u32, placement: Placement) {
        let (total, placement) = (Some(total), Some(placement));
        let request = RequestExecutorsRequest { total, placement, kill_surplus: true };
        self.call(async |api| api.request_executors(request).await).unwrap();
    }

    fn kill(&mut self, executors: &[u32], replace: bool) -> Vec<u32> {
        let request = KillExecutorsRequest { executor_ids: executors.into(), replace };
        self.call(async |api| api.kill_executors(request).await).unwrap().killed
    }

    fn finish(&mut self, status: FinalStatus, message: &str) {
        let request = FinishRequest { status: status.into(), message: message.into() };
        self.call(async |api| api.finish(request).await).unwrap();
    }

    fn event(&mut self) -> Result<Event, Status> {
        let next = async { tokio::time::timeout(PATIENCE, self.watch.message()).await };
        let message = self.runtime.block_on(next).expect("no event came")?;
        Ok(message.expect("the watch ended").event.unwrap())
    }

    #[track_caller]
    fn expect_total(&mut self, total: u32) {
        assert_eq!(self.event().unwrap(), Event::Total(total));
    }

    #[track_caller]
    fn expect_start(&mut self) -> Executor {
        match self.event().unwrap() {
            Event::Started(executor) => executor,
            other => panic!("{other:?} is not a start"),
        }
    }

    #[track_caller]
    fn expect_end(&mut self, id: u32, reason: EndReason) -> ExecutorEnd {
        let event = self.event().unwrap();
        let Event::Ended(end) = event else { panic!("{event:?} is not an end") };
        assert_eq!((end.executor.as_ref().unwrap().id, end.reason()), (id, reason));
        end
    }
}

/// What a command printed if it succeeded, or else its error.
pub fn said(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[track_caller]
pub fn check_refused(command: &mut Command, words: &str) {
    let error = said(command).unwrap_err();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_spark_application_cannot_be_scaled_and_is_killed_by_the_resource_manager() {
    let cluster = Cluster::shared();
    let submission = cluster.submit(&Spark::v4()).script_executors(ScriptExecutor::Sleep);
    let mut app = submission.start_interactive();
    app.expect_any_errors();
    app.wait_for_running_executors(1);
    check_refused(&mut cluster.yarnmaster(["scale", app.id(), "3"]), "is a Spark application");
    let answer = said(&mut cluster.yarnmaster(["kill", app.id()])).unwrap();
    assert!(answer.contains("has ended: KILLED"), "{answer}");
    assert_eq!(app.report().state, "KILLED");

    check_refused(&mut cluster.yarnmaster(["kill", "application_1_0001"]), "does not know");
    check_refused(&mut cluster.yarnmaster(["scale", "seven", "1"]), "APP_ID");
}

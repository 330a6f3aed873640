//! YARN's clients against real daemons, with the test acting as an application's master.
//!
//! The clients tell exceptions apart by their class and wording, and the fake cluster imitates
//! both. Here Hadoop has the last word.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use itest::{Cluster, ClusterSpec, Daemon, http, scratch_dir, wait_for, wait_until};
use serde_json::json;
use yarnmaster::allocator::*;
use yarnmaster::hadoop::{Configuration, Credentials};
use yarnmaster::yarn::{FinalStatus, LaunchContext, RM_TOKEN_KIND, ResourceManager};

/// An application whose own master only hands over its token and waits.
struct Application<'a> {
    cluster: &'a Cluster,
    id: String,
    dir: PathBuf,
}

impl<'a> Application<'a> {
    fn submit(cluster: &'a Cluster) -> Self {
        let dir = scratch_dir("yarn-clients");
        let post = |path: &str, body| {
            let (rm, user) = (cluster.rm_url(), cluster.user());
            http::post_json(&format!("{rm}/ws/v1/cluster/{path}?user.name={user}"), &body).unwrap()
        };
        let created: serde_json::Value =
            serde_json::from_str(&post("apps/new-application", json!({}))).unwrap();
        let id = created["application-id"].as_str().unwrap().to_owned();
        let command = format!(
            "cd '{}' && cp \"$HADOOP_TOKEN_FILE_LOCATION\" new && mv new tokens && sleep 600",
            dir.display()
        );
        let submission = json!({
            "application-id": id,
            "resource": {"memory": 128, "vCores": 1},
            "am-container-spec": {"commands": {"command": command}},
        });
        post("apps", submission);
        wait_until("the master's token", || dir.join("tokens").exists());
        Self { cluster, id, dir }
    }

    fn client(&self) -> ResourceManager {
        self.client_with(&[])
    }

    fn client_with(&self, settings: &[(&str, &str)]) -> ResourceManager {
        let class_path = self.cluster.conf_dir(None).display().to_string();
        let mut conf = Configuration::for_container(&class_path, Default::default()).unwrap();
        settings.iter().for_each(|(key, value)| conf.set(key, *value));
        let credentials = Credentials::read_file(self.dir.join("tokens")).unwrap();
        ResourceManager::new(&conf, credentials.token_of_kind(RM_TOKEN_KIND).unwrap().clone())
            .unwrap()
    }
}

impl Drop for Application<'_> {
    fn drop(&mut self) {
        let _ = self.cluster.kill_application(&self.id);
    }
}

fn asking_for(memory: u64, node_label: Option<&str>) -> Heartbeat {
    let custom = [("widgets".to_owned(), Quantity { value: 1, unit: String::new() })].into();
    let ask = Ask {
        is_confined: false,
        profile: ProfileId(3),
        place: Place::Anywhere,
        resources: Resources { memory: Mebibytes(memory), vcores: 1, custom },
        count: 1,
        node_label: node_label.map(str::to_owned),
    };
    Heartbeat { asks: vec![ask], ..Heartbeat::default() }
}

/// Sends `first`, then empty heartbeats, until a reply holds what `pick` looks for.
async fn poll<T>(
    rm: &mut ResourceManager,
    mut first: Heartbeat,
    pick: impl Fn(HeartbeatReply) -> Option<T>,
) -> T {
    for _ in 0..3000 {
        if let Some(found) = pick(rm.allocate(&std::mem::take(&mut first)).await.unwrap()) {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("no heartbeat brought what was awaited");
}

async fn obtain_grant(rm: &mut ResourceManager) -> Grant {
    poll(rm, asking_for(128, None), |mut reply| reply.granted.pop()).await
}

/// Has a launch context that takes several SASL messages run, and checks that it arrived whole.
async fn run_container(app: &Application<'_>, rm: &mut ResourceManager) {
    let (output, payload) = (app.dir.join("output"), "x".repeat(100_000));
    let context = LaunchContext {
        command: vec![format!("printenv PAYLOAD > '{}'; exit 7", output.display())],
        environment: [("PAYLOAD".to_owned(), payload.clone())].into(),
        ..LaunchContext::default()
    };
    let grant = obtain_grant(rm).await;
    assert_eq!(grant.profile, ProfileId(3));
    rm.node_managers().start(&grant, context).await.unwrap();
    let exit = poll(rm, Heartbeat::default(), |reply| {
        reply.completed.into_iter().find(|it| it.container == grant.container)
    });
    assert_eq!(exit.await.exit_status, 7);
    assert_eq!(fs::read_to_string(output).unwrap().trim(), payload);
}

#[tokio::test]
async fn each_exception_of_the_daemons_is_understood() {
    let app = Application::submit(Cluster::shared());
    let mut rm = app.client();
    let largest = rm.register("localhost", "").await.unwrap().max_container;
    assert_eq!(largest.custom.keys().collect::<Vec<_>>(), ["widgets"]);

    // To a second client, it is as if the reply to its registration had been lost.
    let mut rm = app.client();
    assert!(
        rm.register("localhost", "").await.unwrap().max_container.custom.contains_key("widgets")
    );

    for heartbeat in [asking_for(largest.memory.0 + 1, None), asking_for(128, Some("label"))] {
        let error = rm.allocate(&heartbeat).await.unwrap_err();
        let is_brief = |text: &str| text.contains("Invalid resource") && !text.contains(".java:");
        assert!(matches!(&error, HeartbeatError::Refused(it) if is_brief(it)), "{error:?}");
    }

    let (grant, nodes) = (obtain_grant(&mut rm).await, rm.node_managers());
    let sleeper = LaunchContext { command: vec!["sleep 600".into()], ..LaunchContext::default() };
    nodes.start(&grant, sleeper.clone()).await.unwrap();
    assert!(nodes.has(&grant.node, grant.container).await);
    assert!(!nodes.has(&grant.node, ContainerId { number: 999, ..grant.container }).await);
    let error = nodes.start(&grant, sleeper).await.unwrap_err();
    let relaunch = "Attempt to relaunch the same container";
    assert!(matches!(&error, LaunchError::Refused(it) if it.contains(relaunch)), "{error:?}");

    // A third has the wrong response id.
    let mut behind = app.client();
    assert!(matches!(behind.allocate(&Heartbeat::default()).await, Err(HeartbeatError::Lost(_))));
    let repeated = behind.allocate(&Heartbeat::default()).await.unwrap();
    assert_eq!(repeated.granted[0].container, grant.container);

    app.cluster.kill_application(&app.id).unwrap();
    wait_until("the end", || app.cluster.report(&app.id).unwrap().has_ended());
    for rm in [&mut rm, &mut app.client()] {
        let error = rm.allocate(&Heartbeat::default()).await.unwrap_err();
        assert!(matches!(error, HeartbeatError::AttemptGone(_)), "{error:?}");
    }
    // Only a connection that was open can still learn that the whole application has ended.
    rm.unregister(FinalStatus::Killed, "", "").await.unwrap();
    let error = app.client().unregister(FinalStatus::Killed, "", "").await.unwrap_err();
    assert!(error.is_attempt_gone(), "{error}");
}

#[tokio::test]
async fn the_clients_work_at_each_level_of_protection_and_across_a_restart() {
    const PROTECTION: &str = "hadoop.rpc.protection";
    // The daemons offer all three, and each client insists on one.
    let cluster = ClusterSpec::default()
        .nodes(1)
        .recovery()
        .set(PROTECTION, "privacy,integrity,authentication")
        .start();
    for level in ["authentication", "integrity", "privacy"] {
        let app = Application::submit(&cluster);
        let mut rm = app.client_with(&[(PROTECTION, level)]);
        rm.register("localhost", "").await.unwrap();
        run_container(&app, &mut rm).await;

        if level == "privacy" {
            cluster.kill(Daemon::ResourceManager(0));
            cluster.restart(Daemon::ResourceManager(0));
            let error = rm.allocate(&Heartbeat::default()).await.unwrap_err();
            assert!(matches!(error, HeartbeatError::Reregistered(_)), "{error:?}");
            run_container(&app, &mut rm).await;
        }

        rm.unregister(FinalStatus::Failed, "on purpose", "").await.unwrap();
        let report =
            wait_for("the end", || cluster.report(&app.id).ok().filter(|it| it.has_ended()));
        assert_eq!(report.final_status, "FAILED");
        assert!(report.diagnostics.ends_with("on purpose"), "{report:?}");
    }
}

//! On a cluster that aggregates logs, and whose NodeManager speaks only HTTPS.

use std::fs;
use std::path::Path;

use itest::tools::{jdk, output_of};
use itest::{Cluster, ClusterSpec, Daemon, Port, Run, scratch_dir, wait_for, wait_until};
use yarnmaster::allocator::{Mebibytes, Resources};
use yarnmaster::hadoop::Configuration;
use yarnmaster::yarn::client::{Client, State, Submission};

use super::{check_has, json, printed, refusal, running, status};

const NODE: Daemon = Daemon::NodeManager(0);
const PASSWORD: &str = "changeit";

#[test]
fn logs_come_by_https_then_from_aggregation_even_when_the_application_is_forgotten() {
    let dir = scratch_dir("https");
    let cluster = start_cluster(&dir);
    let script = "echo greeting; echo complaint >&2; exec sleep 86400";
    let run =
        Run::start(&cluster, &cluster.run_command(["--memory", "64m", "--", "sh", "-c", script]));
    let id = &run.id();
    let secure = |trusted, arguments: &[&str]| {
        let mut command = cluster.yarnmaster(arguments);
        command.env("HADOOP_CONF_DIR", write_secure_client(&cluster, &dir, trusted));
        command
    };

    run.wait_for("the greeting", || {
        run.executors().pop().filter(|it| it.stderr() == "complaint\n")
    });
    let show = ["status", id, "--json"];
    run.wait_for("an executor", || (running(&json(secure("node", &show))) == 1).then_some(()));
    let greeting = ["logs", id, "--executor", "1", "--file", "stdout"];
    assert_eq!(printed(secure("node", &greeting)), "greeting\n");
    check_has(&refusal(secure("other", &greeting)), "invalid peer certificate");
    let waiting = submit_too_large(&cluster);
    wait_until("YARN's reason", || {
        let text = printed(cluster.yarnmaster(["status", &waiting]));
        check_has(&text, "The master has not started yet");
        text.contains("AM resource limit exceeded")
    });
    check_has(&refusal(cluster.yarnmaster(["logs", &waiting])), "AM resource limit exceeded");
    assert_eq!(cluster.yarn_calls(), [""; 0]);

    printed(cluster.yarnmaster(["kill", &waiting]));
    assert_eq!(status(&cluster, &waiting)["unavailable"]["reason"], "never-started");
    cluster.kill_application(id).unwrap();
    wait_until("aggregation", || {
        cluster.rm_json(&format!("apps/{id}"))["app"]["logAggregationStatus"] == "SUCCEEDED"
    });
    let last = status(&cluster, id);
    assert_eq!(last["application"]["final_status"], "KILLED");
    assert_eq!(last["summary"]["profiles"][0]["target"], 1);
    check_has(&cluster.yarn_calls()[0], &format!("-nodeAddress {}:", cluster.node_host(0)));
    assert_eq!(printed(cluster.yarnmaster(greeting)), "greeting\n");
    check_has(&printed(cluster.yarnmaster(["report", id, "--output", "-"])), "127.0.1.11");

    printed(cluster.yarnmaster(["kill", &submit_too_large(&cluster)]));
    wait_until("the application to be forgotten", || cluster.report(id).is_err());
    check_has(&printed(cluster.yarnmaster(["logs", id])), "yarnmaster");
}

fn start_cluster(dir: &Path) -> Cluster {
    for (store, name) in [("node", "127.0.1.11"), ("other", "other")] {
        let mut keytool = jdk("keytool");
        keytool.args(["-genkeypair", "-keyalg", "EC", "-startdate", "-1d", "-storetype", "JKS"]);
        keytool.args([
            "-storepass",
            PASSWORD,
            "-keypass",
            PASSWORD,
            "-dname",
            &format!("CN={name}"),
        ]);
        output_of(keytool.arg("-keystore").arg(dir.join(store))).unwrap();
    }
    ClusterSpec::default()
        .nodes(1)
        .set("yarn.log-aggregation-enable", true)
        .set("yarn.resourcemanager.max-completed-applications", 1)
        .set_on(NODE, "yarn.http.policy", "HTTPS_ONLY")
        .set_on(NODE, "yarn.nodemanager.webapp.https.address", "127.0.1.11:${itest.spare-port}")
        .set_on(NODE, "ssl.server.keystore.location", dir.join("node").display())
        .set_on(NODE, "ssl.server.keystore.password", PASSWORD)
        .start()
}

/// Settings for HTTPS, in which the first of two ResourceManagers is down.
fn write_secure_client<'a>(cluster: &Cluster, dir: &'a Path, trusted: &str) -> &'a Path {
    let write = |file, settings: &[(&str, &str)]| {
        let property = |(name, value): &(&str, &str)| {
            format!("<property><name>{name}</name><value>{value}</value></property>")
        };
        let properties: String = settings.iter().map(property).collect();
        fs::write(dir.join(file), format!("<configuration>{properties}</configuration>")).unwrap();
    };
    let address = |port| format!("127.0.0.1:{}", cluster.port(port));
    let (down, up) = (address(Port::Spare(1)), address(Port::RmClient(0)));
    let yarn = [
        ("yarn.http.policy", "HTTPS_ONLY"),
        ("yarn.resourcemanager.ha.enabled", "true"),
        ("yarn.resourcemanager.ha.rm-ids", "down,up"),
        ("yarn.resourcemanager.address.down", &down),
        ("yarn.resourcemanager.address.up", &up),
        ("yarn.resourcemanager.webapp.https.address.down", &down),
        ("yarn.resourcemanager.webapp.https.address.up", &down),
    ];
    write("yarn-site.xml", &yarn);
    let store = dir.join(trusted).display().to_string();
    write("ssl-client.xml", &[("ssl.client.truststore.location", &store)]);
    dir
}

/// An application whose master the queue has no room for, beside another.
fn submit_too_large(cluster: &Cluster) -> String {
    let folder = cluster.conf_dir(None).display().to_string();
    let conf = Configuration::for_container(&folder, Default::default()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut client = Client::new(&conf).unwrap();
    client.be_patient();
    let id = runtime.block_on(client.new_application()).unwrap().id;
    let master_size = Resources { memory: Mebibytes(8192), vcores: 1, ..Resources::default() };
    runtime
        .block_on(client.submit(Submission { id, master_size, ..Submission::default() }))
        .unwrap();
    wait_for("YARN to accept it", || {
        let application = runtime.block_on(client.application(id)).unwrap();
        (application.state != State::Submitted).then(|| id.to_string())
    })
}

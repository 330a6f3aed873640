//! The harness's own promises, shown with Spark's AM so that they do not rest on ours.

use std::process::{Command, Stdio};

use itest::{
    Am, Cluster, ClusterSpec, Daemon, DeployMode, Descendant, Process, ScriptExecutor, Spark,
    scratch_dir, wait_for,
};

#[test]
fn a_process_in_its_own_session_ends_with_the_command_that_left_it_behind() {
    let dir = scratch_dir("orphan").canonicalize().unwrap();
    let mut command = Command::new("bash");
    command.args(["-c", "setsid sleep 600 & exit 3"]).current_dir(&dir);
    let log = dir.join("log");
    let process = Process::spawn(&command, Stdio::null(), &log, &log).unwrap();

    assert_eq!(wait_for("the command to end", || process.status()).code(), Some(3));
    let orphan = wait_for("the orphan", || {
        Descendant::all().into_iter().find(|process| {
            process.link("cwd").as_ref() == Some(&dir)
                && process.program().as_deref() == Some("sleep")
        })
    });
    drop(process);
    assert!(!orphan.is_alive());
}

#[test]
fn the_nodes_have_their_racks_and_a_custom_resource() {
    let cluster = Cluster::shared();
    let reply = cluster.rm_json("nodes");
    let nodes = reply["nodes"]["node"].as_array().unwrap();
    for index in cluster.nodes() {
        let host = cluster.node_host(index);
        let node = nodes.iter().find(|node| node["nodeHostName"] == host).unwrap();
        assert_eq!(node["rack"], cluster.node_rack(index));
        let resources = &node["totalResource"]["resourceInformations"]["resourceInformation"];
        let mut resources = resources.as_array().unwrap().iter();
        assert_eq!(resources.find(|resource| resource["name"] == "widgets").unwrap()["value"], 2);
    }
}

#[test]
fn an_application_runs_on_through_a_failover_and_restarted_daemons() {
    let cluster = ClusterSpec::default().nodes(1).high_availability().start();
    cluster.kill_host(0);
    cluster.restart(Daemon::NodeManager(0));
    let mut app = cluster
        .submit(&Spark::v3())
        .am(Am::Stock)
        .mode(DeployMode::Cluster)
        .script_executors(ScriptExecutor::Sleep)
        .start_interactive();
    let first = app.executor("1");
    let launch = app.wait_for("the script's record", || first.launch());
    assert!(launch.arguments.contains(&"-Xmx512m".into()), "{launch:#?}");

    cluster.kill(Daemon::ResourceManager(0));
    cluster.make_active(1);
    cluster.restart(Daemon::ResourceManager(0));
    assert_eq!(app.ask("total 2"), "true");
    app.executor("2");
    assert!(first.process().is_some());
    let absence = |id: &str| crate::inspecting::status(&cluster, id)["unavailable"].take();
    assert_eq!(absence(app.id())["reason"], "not-yarnmaster");
    app.succeed();
    // An ended master's node is known only on the web, where the standby redirects.
    itest::wait_until("the attempt to end", || absence(app.id())["reason"] == "no-record");
    cluster.kill_host(0);
    cluster.restart(Daemon::NodeManager(0));
    assert_eq!(absence(app.id())["reason"], "nothing-kept");
    cluster.stop(Daemon::NodeManager(0));
}

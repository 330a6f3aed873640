//! The master's container in client mode: how small it is, and what that is good for.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use itest::{
    Cluster, ClusterSpec, Daemon, Descendant, ScriptExecutor, Spark, http, scratch_dir, tools,
    wait_for,
};
use serde_json::{Value, json};

const SCRIPT_MAPPING: &str = "org.apache.hadoop.net.ScriptBasedMapping";
const STOCK_MEBIBYTES: u64 = 896;
/// Stands for the unoptimized binary under test, which is four times the size of a release's 11 MiB.
const RELEASE_BINARY_KIB: u64 = 16 << 10;

/// One test, because both halves need a cluster of their own.
#[test]
fn the_master_lives_in_64_mib_so_that_16_times_as_many_fit_a_queue() {
    let script = scratch_dir("racks").join("racks.py");
    let program = "import sys\nopen(__file__ + '.ran', 'w')\nprint('/rack0 ' * len(sys.argv[1:]))";
    fs::write(&script, format!("#!{}\n{program}\n", tools::python().display())).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let node = Daemon::NodeManager(0);
    let cluster = ClusterSpec::default()
        .nodes(1)
        .set("yarn.nodemanager.resource.cpu-vcores", 256)
        .set("yarn.scheduler.capacity.maximum-am-resource-percent", 0.25)
        .set("yarn.nodemanager.container-monitor.interval-ms", 250)
        // What glibc and tokio would choose on a node with 128 cores.
        .env_on(node, "MALLOC_ARENA_MAX", 1024)
        .env_on(node, "TOKIO_WORKER_THREADS", 128)
        // Known to the node alone, so that the submitter leaves no room for it.
        .set_on(node, "net.topology.node.switch.mapping.impl", SCRIPT_MAPPING)
        .set_on(node, "net.topology.script.file.name", script.display())
        .start();

    let mut app = (cluster.submit(&Spark::v3()).script_executors(ScriptExecutor::Sleep))
        .conf("spark.executor.instances", 8)
        // Puts the node's settings on the master's class path.
        .conf("spark.yarn.populateHadoopClasspath", true)
        .start_interactive();
    app.executor("8");
    app.ask(&format!("one-on {}", cluster.node_host(0)));
    app.wait_until("the rack script to run", || script.with_extension("py.ran").exists());
    let mebibytes = queue(&cluster)["usedAMResource"]["memory"].as_u64().unwrap();
    assert_eq!(mebibytes, 64);
    let master = app.am_containers()[0].process().unwrap();
    let status = |name| master.status_value(name).unwrap();
    assert!(status("Threads") <= 9, "{} threads", status("Threads"));
    let resident = status("VmHWM") - status("RssFile") + RELEASE_BINARY_KIB;
    assert!(resident < 32 << 10, "{resident} KiB resident");
    let mapped = status("VmPeak") - binary_kib(master) + RELEASE_BINARY_KIB;
    assert!(mapped < 64 << 10, "{mapped} KiB of address space");
    app.succeed();
    assert_eq!(app.attempts().len(), 1);

    assert_eq!([STOCK_MEBIBYTES, mebibytes].map(|size| masters_admitted(&cluster, size)), [2, 32]);
}

/// The address space that a process's own program takes.
fn binary_kib(process: Descendant) -> u64 {
    let binary = process.link("exe").unwrap();
    let maps = fs::read_to_string(format!("/proc/{}/maps", process.pid())).unwrap();
    let own = maps.lines().filter(|line| line.ends_with(binary.to_str().unwrap()));
    let size = |line: &str| {
        let mut ends = line.split(['-', ' ']).map(|it| u64::from_str_radix(it, 16).unwrap());
        let start = ends.next().unwrap();
        ends.next().unwrap() - start
    };
    own.map(size).sum::<u64>() >> 10
}

fn queue(cluster: &Cluster) -> Value {
    cluster.rm_json("scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"][0].clone()
}

/// Submits applications whose masters only sleep, until the queue's AM share holds one back.
fn masters_admitted(cluster: &Cluster, mebibytes: u64) -> u64 {
    let counts = || {
        let queue = queue(cluster);
        ["numActiveApplications", "numPendingApplications"].map(|it| queue[it].as_u64().unwrap())
    };
    let settled = |total: usize| {
        wait_for("the queue", || Some(counts()).filter(|it| it[0] + it[1] == total as u64))
    };
    let post = |path, body| {
        let url = format!("{}/ws/v1/cluster/{path}?user.name={}", cluster.rm_url(), cluster.user());
        http::post_json(&url, &body).unwrap()
    };
    let mut ids = Vec::new();
    loop {
        if let [active, 1] = settled(ids.len()) {
            ids.iter().rev().for_each(|id: &String| cluster.kill_application(id).unwrap());
            return active;
        }
        let reply: Value = serde_json::from_str(&post("apps/new-application", json!({}))).unwrap();
        let id = reply["application-id"].as_str().unwrap().to_owned();
        let application = json!({
            "application-id": id,
            "am-container-spec": {"commands": {"command": "exec sleep 3600"}},
            "resource": {"memory": mebibytes, "vCores": 1},
        });
        post("apps", application);
        ids.push(id);
    }
}

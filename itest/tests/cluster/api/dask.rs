//! `examples/dask`, as it stands.

use std::process::Command;
use std::{env, fs};

use itest::{
    Cluster, Profile, Run, Signal, scratch_dir, source_path, tools, wait_until, yarnmaster,
};

#[test]
fn dask_grows_and_shrinks_and_is_right_though_a_worker_and_the_master_are_killed() {
    let (cluster, gate) = (Cluster::shared(), scratch_dir("dask"));
    let requirements =
        fs::read_to_string(source_path("../examples/dask/requirements.txt")).unwrap();
    let packages = tools::python_packages("dask", &Vec::from_iter(requirements.lines()));
    std::os::unix::fs::symlink(yarnmaster(Profile::Dev), gate.join("yarnmaster")).unwrap();

    let mut driver = Command::new(tools::python());
    driver.envs(cluster.client_environment()).env("PYTHONPATH", &packages);
    driver.env("PATH", format!("{}:{}", gate.display(), env::var("PATH").unwrap()));
    driver.arg(source_path("../examples/dask/driver.py"));
    driver.args(["--host", "127.0.0.1", "--limit", "100000", "--max-workers", "3", "--"]);
    driver.args([
        format!("--env=PYTHONPATH={}", packages.display()),
        format!("--env=GATE_FOLDER={}", gate.display()),
        format!(
            "--env=DASK_DISTRIBUTED__WORKER__PRELOAD=[{:?}]",
            source_path("python/dask_gate.py")
        ),
    ]);
    let run = Run::start(cluster, &driver);
    let wait_for_report =
        |words: &str| run.wait_for(words, || run.stderr().contains(words).then_some(()));
    let stalled = |id: u32| {
        run.wait_for("a worker to stall", || {
            gate.join(format!("stalled-{id}")).exists().then_some(())
        });
        let id = id.to_string();
        run.executors().into_iter().find(|it| it.executor_id() == Some(&id)).unwrap()
    };

    // It holds results by now, which must be computed again.
    let [victim, second, third] = [1, 2, 3].map(stalled);
    victim.process().unwrap().signal(Signal::SIGKILL);
    wait_for_report("Executor 1 ended: END_REASON_FAILED");

    for worker in [second, third, stalled(4)] {
        wait_until("YARN to know that it runs", || cluster.has_seen_running(&worker.id));
    }
    run.masters()[0].process().unwrap().signal(Signal::SIGKILL);
    wait_for_report("Attempt 2 has executors [2, 3, 4]");

    fs::write(gate.join("open"), "").unwrap();
    assert_eq!(run.exit_code(), 0);
    assert!(run.stdout().ends_with("There are 9592 primes below 100000\n"), "{}", run.stdout());
    let report =
        itest::wait_for("the end", || cluster.report(&run.id()).ok().filter(|it| it.has_ended()));
    assert_eq!(report.final_status, "SUCCEEDED");

    let log = run.stderr();
    let totals = log.lines().filter_map(|line| line.strip_prefix("The master aims for "));
    let totals = Vec::from_iter(totals.map(|rest| rest.trim_end_matches(" executors")));
    assert!(totals.contains(&"3") && totals.ends_with(&["0"]), "{log}");
    for id in 2..=4 {
        assert!(log.contains(&format!("Executor {id} ended: END_REASON_IDLE")), "{log}");
    }
    assert_eq!(run.masters().len(), 2);
}

//! A driver in the master's container.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itest::{Cluster, Container, Run, Signal, scratch_dir, wait_until};
use tonic::Code;
use yarnmaster::control::api::v1::*;
use yarnmaster::hadoop::Credentials;

use super::{Driver, check_refused, said};

/// Prints the name of its endpoint file, and leaves the calls to the test. It takes longer to stop
/// than YARN would allow.
const DRIVER: &str = r#"trap 'sleep 0.5; echo stopped; exit 1' TERM
    echo "$YARNMASTER_API_FILE"
    until [ -s "$ORDER" ]; do sleep 0.1; done
    exit "$(cat "$ORDER")""#;

/// The driver exits with the code that is written to the returned file.
fn start(flags: &str) -> (Run<'static>, PathBuf) {
    let (cluster, order) = (Cluster::shared(), scratch_dir("driver").join("order"));
    let mut command = cluster.run_command(flags.split_whitespace());
    command.args(["--driver", DRIVER, "--env", &format!("ORDER={}", order.display())]);
    (Run::start(cluster, command.args(["--", "sleep", "infinity"])), order)
}

/// The master's container and the endpoint file, once that attempt's driver runs.
fn attempt(run: &Run<'_>, number: usize) -> (Container, PathBuf) {
    run.wait_for("the driver to run", || {
        let master = run.masters().into_iter().nth(number - 1)?;
        let file = Path::new(master.stdout().strip_suffix('\n')?).to_owned();
        Some((master, file))
    })
}

#[test]
fn a_driver_and_its_master_die_together_and_its_exit_code_is_the_outcome() {
    let (run, order) = start("-n 1 --max-attempts 4");
    let (first, file) = attempt(&run, 1);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let tokens = Credentials::read_file(file.with_file_name("__yarnmaster_tokens__")).unwrap();
    assert_eq!(tokens, Credentials::default());
    let executor = run.wait_for("an executor", || run.executors().first()?.process());

    first.process().unwrap().signal(Signal::SIGKILL);
    wait_until("all to end", || first.processes().is_empty() && !executor.is_alive());

    let (second, file) = attempt(&run, 2);
    let (_driver, snapshot) = Driver::connect(&file);
    assert_eq!((snapshot.attempt, snapshot.total), (2, 1));
    assert!(snapshot.running.iter().all(|executor| !executor.adopted && executor.id > 1));
    second.processes()[1].signal(Signal::SIGKILL);

    attempt(&run, 3);
    fs::write(order, "7").unwrap();
    assert_eq!((run.finish(), run.masters().len()), (1, 3));
    for words in ["The driver exited with code 7", "The driver was ended by signal 9"] {
        assert!(run.stderr().contains(words), "{}", run.stderr());
    }
}

#[test]
fn the_load_decides_the_total_and_cached_data_keeps_an_idle_executor() {
    let (run, order) = start("--dynamic --task-slots 2 --backlog-timeout 50ms --idle-timeout 50ms");
    let (mut driver, _) = Driver::connect(&attempt(&run, 1).1);
    let report = |driver: &mut Driver, load| {
        driver.call(async |api| api.report_load(load).await).unwrap();
    };
    report(&mut driver, ReportLoadRequest { pending_tasks: 3, ..Default::default() });
    // Two totals and two starts, in an order that depends on YARN's speed.
    let events = [(); 4].map(|()| driver.event().unwrap());
    let totals = events.iter().filter(|it| matches!(it, super::Event::Total(_)));
    assert!(totals.eq(&[1, 2].map(super::Event::Total)), "{events:?}");

    let request = RequestExecutorsRequest { total: Some(9), ..Default::default() };
    let refusal = driver.call(async |api| api.request_executors(request).await);
    assert_eq!(refusal.unwrap_err().code(), Code::FailedPrecondition);
    check_refused(&mut Cluster::shared().yarnmaster(["scale", &run.id(), "9"]), "dynamic");

    let idle = ReportLoadRequest { idle_executor_ids: vec![1, 2], ..Default::default() };
    report(&mut driver, ReportLoadRequest { caching_executor_ids: vec![1], ..idle.clone() });
    driver.expect_total(0);
    driver.expect_end(2, EndReason::Idle);
    assert_eq!(Driver::connect(&attempt(&run, 1).1).1.running.len(), 1);
    report(&mut driver, idle);
    driver.expect_end(1, EndReason::Idle);

    fs::write(order, "0").unwrap();
    assert_eq!(run.finish(), 0);
}

#[test]
fn kill_lets_the_driver_stop() {
    let (run, _) = start("");
    let (master, _) = attempt(&run, 1);
    // Until then `kill` finds no master to ask.
    wait_until("YARN to show it", || {
        Cluster::shared().report(&run.id()).unwrap().state == "RUNNING"
    });
    let answer = said(&mut Cluster::shared().yarnmaster(["kill", &run.id()])).unwrap();
    assert!(answer.contains("has ended: KILLED (Killed by "), "{answer}");
    assert!(master.stdout().ends_with("stopped\n"));
    assert_eq!(run.finish(), 3);
}

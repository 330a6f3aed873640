//! Spark's own ways of coping with failed and slow tasks work through this master.

use std::fs;

use itest::{App, Cluster, Signal, Spark, on_both_spark_lines};
use parking_lot::Mutex;

/// Two applications with an executor per node could each wait for the other's nodes.
static WHOLE_NODES: Mutex<()> = Mutex::new(());

on_both_spark_lines!(stage_retry_speculation_task_retry_and_exclusion_work);

fn stage_retry_speculation_task_retry_and_exclusion_work(spark: &Spark) {
    let _nodes = WHOLE_NODES.lock();
    let mut app = Cluster::shared()
        .submit(spark)
        .one_executor_per_node()
        .conf("spark.speculation", true)
        .conf("spark.speculation.quantile", 0.5)
        .conf("spark.speculation.efficiency.enabled", false)
        .conf("spark.excludeOnFailure.enabled", true)
        .conf("spark.excludeOnFailure.application.maxFailedExecutorsPerNode", 1)
        .start_interactive();
    a_stage_runs_again_after_its_shuffle_is_lost(&mut app);
    a_straggler_is_overtaken_on_another_host(&mut app);
    failed_tasks_run_elsewhere_and_their_host_gets_no_more_executors(&mut app);
    app.succeed();
}

fn a_stage_runs_again_after_its_shuffle_is_lost(app: &mut App) {
    app.expect_error("Lost executor 1 ");
    app.expect_error("Missing an output location for shuffle");
    let reply = app.ask(&format!("lose-shuffle {}", app.dir().join("halted").display()));
    assert_eq!(reply, format!("{} retried=true", App::right_sums()));
    let reason = app.loss_reason("1");
    assert!(reason.contains("exit status 7"), "{reason}");
}

fn a_straggler_is_overtaken_on_another_host(app: &mut App) {
    app.ask("total 2");
    assert_eq!(app.wait_for_executors(2), ["2", "3"]);
    assert_eq!(app.ask("straggle"), "1");
}

fn failed_tasks_run_elsewhere_and_their_host_gets_no_more_executors(app: &mut App) {
    let (failing, failures) = (app.executor("2"), app.dir().join("failures"));
    fs::create_dir(&failures).unwrap();
    app.expect_error("failing on purpose");
    assert_eq!(app.ask(&format!("fail-on 2 {}", failures.display())), "10");

    // Spark names its excluded hosts only along with a target. This one is unchanged.
    app.wait_for_driver_log(&format!("Excluding node {} ", failing.host));
    itest::wait_until("YARN to hear of the excluded host", || {
        app.ask(&format!("total-near 2 {}", failing.host));
        app.excluded_hosts() == [failing.host.as_str()]
    });
    app.expect_error("Lost executor 2 ");
    failing.process().unwrap().signal(Signal::SIGKILL);
    app.loss_reason("2");
    assert_eq!(app.wait_for_executors(2), ["3", "4"]);
    assert_ne!(app.executor("4").host, failing.host);
}

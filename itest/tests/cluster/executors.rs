//! Executors come and go as the driver asks, and as they fail.

use std::fs;

use itest::{App, Cluster, Signal, Spark, on_both_spark_lines};

on_both_spark_lines!(
    dynamic_allocation_grows_under_a_backlog_and_shrinks_to_nothing,
    a_killed_executor_stays_gone_and_a_lost_one_is_replaced,
);

fn dynamic_allocation_grows_under_a_backlog_and_shrinks_to_nothing(spark: &Spark) {
    let mut app = Cluster::shared()
        .submit(spark)
        .without("spark.executor.instances")
        .conf("spark.dynamicAllocation.enabled", true)
        .conf("spark.dynamicAllocation.maxExecutors", 4)
        .conf("spark.dynamicAllocation.executorIdleTimeout", "2s")
        .conf("spark.dynamicAllocation.shuffleTracking.enabled", true)
        .start_interactive();
    assert_eq!(app.ask("executors"), "");

    let release = app.dir().join("release");
    for (more_tasks, executors) in [(1, 1), (1, 2), (6, 4)] {
        app.ask(&format!("hold {more_tasks} {}", release.display()));
        app.wait_for_executors(executors);
        assert_eq!(app.executors().len(), executors);
        app.wait_for_am_log(&format!("Driver requested a total number of {executors} executor(s)"));
    }

    fs::write(release, "").unwrap();
    app.wait_for_executors(0);
    wait_until_yarn_holds(&app, 0);

    app.check_shuffle();
    app.succeed();
}

fn a_killed_executor_stays_gone_and_a_lost_one_is_replaced(spark: &Spark) {
    let mut app = Cluster::shared().submit(spark).start_interactive();
    app.wait_for_executors(1);
    assert_eq!(app.ask("total 2"), "true");
    assert_eq!(app.wait_for_executors(2), ["1", "2"]);
    check_phrases_that_operators_search_for(&app);

    assert_eq!(app.ask("kill 1"), "true");
    let reason = app.loss_reason("1");
    assert!(reason.contains("killed by driver"), "{reason}");
    wait_until_yarn_holds(&app, 1);

    let lost = app.executor("2");
    app.expect_error("Lost executor 2 ");
    lost.process().unwrap().signal(Signal::SIGKILL);
    let reason = app.loss_reason("2");
    assert!(reason.contains(&lost.id) && reason.contains("137"), "{reason}");

    assert_eq!(app.wait_for_executors(1), ["3"]);
    app.check_shuffle();
    app.succeed();
    assert_eq!(app.executors().len(), 3);
}

fn check_phrases_that_operators_search_for(app: &App) {
    let second = app.executor("2");
    let log = app.am_log();
    for phrase in [
        "Driver requested a total number of 2 executor(s)",
        "Will request 1 executor container(s), each with 1 core(s) and 896 MB memory",
        &format!(
            "Launching container {} on host {} for executor with ID 2",
            second.id, second.host
        ),
        "Received 1 containers from YARN, launching executors on 1 of them",
    ] {
        assert!(log.contains(phrase), "the AM's log lacks {phrase:?}");
    }
}

/// Both the ResourceManager's books and the nodes' processes must come to this number.
fn wait_until_yarn_holds(app: &App, executors: usize) {
    app.wait_until(&format!("YARN holds {executors} executor(s)"), || {
        app.report().running_containers == executors as i64 + 1
            && app.running_executors().len() == executors
    });
}

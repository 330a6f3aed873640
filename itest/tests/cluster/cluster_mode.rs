//! In cluster mode a program gets what Spark's AM gives it, and the master outlasts its pauses.

use std::fs;

use itest::tools::{jdk, output_of};
use itest::{Cluster, DeployMode, Descendant, Port, Signal, Spark, http, r_installation};

itest::on_both_spark_lines!(a_program_runs_by_its_own_settings_through_a_long_pause);

fn a_program_runs_by_its_own_settings_through_a_long_pause(spark: &Spark) {
    let submission = Cluster::shared().submit(spark).mode(DeployMode::Cluster);
    let go = submission.dir().join("go");
    // Only the redirect matters, so any web server will do for the history server.
    let history = format!("http://127.0.0.1:{}", Cluster::shared().port(Port::NameNodeWeb));
    let awkward = ["", "a b", "it's \"$HOME\"", "--arg", "*;|&<>#"];
    // A shipped file is on the JVM's own class path, which would come before the user's jars.
    let which = submission.dir().join("which");
    fs::write(&which, "user").unwrap();
    output_of(jdk("jar").args(["cf", "user.jar", "which"]).current_dir(submission.dir())).unwrap();
    fs::write(&which, "system").unwrap();
    let mut app = submission
        .option("--files", which)
        .option("--jars", "user.jar")
        .conf("spark.driver.userClassPathFirst", true)
        .conf("spark.driver.extraLibraryPath", "/native libs")
        .conf("spark.driver.extraJavaOptions", "'-Dodd=a b'")
        .start_java("Configured", &[&[go.to_str().unwrap(), &history], &awkward[..]].concat());
    app.wait_for_driver_log("a line on standard error");
    let [master, driver] = app.am_containers()[0].processes()[..] else {
        panic!("not two processes")
    };
    check_command(master, driver);
    let page = http::get(&format!("{}jobs/", app.report().tracking_url)).unwrap();
    assert!(page.status == 200 && page.body.contains("Spark Jobs"), "{page:?}");

    // YARN sends this to the whole container for a thread dump.
    master.signal(Signal::SIGQUIT);

    // Only a heartbeat can learn of the loss and bring the replacement.
    app.wait_for_driver_log("BlockManagerId(1, ");
    driver.signal(Signal::SIGSTOP);
    app.executor("1").process().unwrap().signal(Signal::SIGKILL);
    assert!(app.executor("2").launch_script.contains(" -Xmx600m "));
    driver.signal(Signal::SIGCONT);
    app.expect_error("Lost executor 1");

    fs::write(go, "").unwrap();
    app.wait_for_am_log("Driver requested a total number of 2 executor(s)");
    let report = app.succeed().report;
    assert_eq!(app.attempts().len(), 1, "System.exit(0) must not run the job again");
    let expected = format!(
        "arguments [{}]\nfirst user\nthread Driver\npause 400\nresult [(code,10)]\n",
        awkward.join(", ")
    );
    assert_eq!(app.driver_stdout(), expected);
    assert_eq!(
        http::get(&report.tracking_url).unwrap().url,
        format!("{history}/history/{}/1", app.id())
    );
}

/// The driver's command is the master's arguments, which are the line that Spark wrote.
fn check_command(master: Descendant, driver: Descendant) {
    let list = |process: Descendant, name| -> Vec<String> {
        let text = fs::read_to_string(format!("/proc/{}/{name}", process.pid())).unwrap();
        text.split_terminator('\0').map(Into::into).collect()
    };
    let line = list(master, "cmdline");
    assert_eq!(line[1..3], ["am", "--"]);
    assert!(
        line[3].starts_with("LD_LIBRARY_PATH=/native libs:") && line.contains(&"-Dodd=a b".into())
    );
    assert_eq!(list(driver, "cmdline"), line[4..]);
    let environment = list(driver, "environ");
    assert!(environment.contains(&line[3]));
    assert!(!environment.iter().any(|entry| entry.starts_with("BASH_ENV=")));
}

#[test]
fn an_r_programs_error_is_quoted_and_its_retry_succeeds() {
    let spark = Spark::v4();
    let r = r_installation(&spark);
    let submission = Cluster::shared().submit(&spark).mode(DeployMode::Cluster);
    let program = r#"
        library(SparkR)
        sparkR.session()
        if (grepl("_01_[0-9]+$", Sys.getenv("CONTAINER_ID"))) stop("no such column")
        numbers <- sql(paste0("select sum(id) as total from range(1, ", commandArgs(TRUE)[1], " + 1)"))
        cat("result", collect(numbers)$total, "\n")
    "#;
    fs::write(submission.dir().join("sum.R"), program).unwrap();
    let mut app = submission
        .env("SPARK_HOME", &r.spark_home)
        .conf("spark.r.command", r.rscript.display())
        .start("sum.R", &["100"]);
    app.expect_any_errors();
    let report = app.succeed().report;
    assert!(app.driver_stdout().contains("result 5050"));
    assert!(report.diagnostics.contains("status 1:\nError: no such column"), "{report:#?}");
}

//! `yarnmaster report` on a real Spark application, as a browser shows it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use itest::{Browser, Cluster, ScriptExecutor, Spark, scratch_dir};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn the_report_shows_a_spark_application_while_it_runs_and_after() {
    let (cluster, dir) = (Cluster::shared(), scratch_dir("report"));
    let report = |arguments: &[&str]| -> Output {
        cluster.yarnmaster(["report"]).args(arguments).current_dir(&dir).output().unwrap()
    };
    let second_fails = format!(
        "[[ $* == *'--executor-id 2 '* ]] || exec sleep 86400; echo 'Error: {MARKUP}' >&2; exit 7"
    );
    let mut app = cluster
        .submit(&Spark::v4())
        .script_executors(ScriptExecutor::Run(second_fails))
        .small_executors()
        .conf("spark.executor.instances", 2)
        .conf("spark.app.name", MARKUP)
        .start_interactive();
    app.expect_any_errors();
    app.ask("ping");
    let id = app.id().to_owned();
    let page = dir.join(format!("{id}.html"));
    app.wait_until("the record has the replacement", || {
        let printed = report(&[&id, "--output", "-"]).stdout;
        let printed = String::from_utf8(printed).unwrap();
        printed.contains("Executor 3") && printed.matches(">running for ").count() == 2
    });

    assert!(report(&[&id]).status.success());
    assert_eq!(fs::metadata(&page).unwrap().permissions().mode() & 0o077, 0);
    let browser = Browser::start();
    browser.open(&page);
    assert_eq!(browser.texts("h1"), [MARKUP]);
    assert!(browser.texts("#outcome")[0].starts_with("▸ Running for "));
    let exits = browser.texts("#exits .item");
    assert!(exits[0].starts_with("✖ 1 failed") && exits[0].contains(MARKUP), "{exits:?}");
    let hosts = browser.texts(".host");
    for executor in ["1", "2"].map(|id| app.executor(id)) {
        let host = hosts.iter().find(|it| it.starts_with(&executor.host)).unwrap();
        assert!(host.contains(&format!("Executor {}", executor.executor_id().unwrap())), "{host}");
    }

    app.succeed();
    assert!(report(&[&id]).status.success());
    browser.open(&page);
    browser.photograph("ended");
    assert!(browser.texts("#outcome")[0].starts_with("✔ Succeeded after "));
    let lanes = browser.texts(".lane");
    assert!(lanes.len() == 3 && lanes.iter().all(|it| !it.contains("running")), "{lanes:?}");
    assert!(browser.texts(".chart")[0].contains("highest target 2"));
    assert!(browser.texts(".account").iter().any(|it| it.starts_with("Master's container")));

    for (arguments, complaint) in [
        ([&id, "-o", "missing/page.html"], "cannot write missing/page.html"),
        (["application_1_0001", "-o", "unknown.html"], "application_1_0001"),
    ] {
        let Output { status, stderr, .. } = report(&arguments);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(!status.success() && stderr.contains(complaint), "{stderr}");
        assert!(!dir.join(arguments[2]).exists());
    }
}

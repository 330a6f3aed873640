//! From the NodeManagers, which keep the logs when they are not aggregated.

use std::fs;
use std::process::Stdio;

use itest::{Cluster, Process, Run, ScriptExecutor, Signal, Spark, logs, scratch_dir, wait_for};
use serde_json::Value;

use super::{check_has, json, printed, refusal, running, status};

const NAME: &str = "nightly\u{202e}report";
const SHOWN_NAME: &str = r"nightly\u{202e}report";

#[test]
fn a_spark_application_opens_no_port_and_is_shown_while_it_runs_and_afterwards() {
    let cluster = Cluster::shared();
    let script = r"printf 'hello \033[2J\n' >&2; exec sleep 86400";
    let submission = cluster.submit(&Spark::v4()).small_executors();
    let mut app =
        submission.script_executors(ScriptExecutor::Run(script.into())).start_interactive();
    let (executor, id) = (app.executor("1"), &app.id().to_owned());
    let run = |arguments: &[&str]| printed(cluster.yarnmaster(arguments));

    let now =
        app.wait_for("an executor", || Some(status(cluster, id)).filter(|it| running(it) == 1));
    assert_eq!(now["application"]["state"], "RUNNING");
    assert_eq!(now["summary"]["profiles"][0]["hosts"][&executor.host], 1);
    let master = app.am_containers().remove(0);
    let sockets = master.process().unwrap().tcp_sockets();
    assert!(!sockets.is_empty() && sockets.iter().all(|it| !it.is_listening), "{sockets:?}");

    app.wait_until("the executor's greeting", || executor.stderr().contains("hello"));
    check_has(&run(&["logs", id, "--executor", "1"]), r"hello \u{1b}[2J");
    assert_eq!(run(&["logs", id, "--executor", "1", "--raw"]), executor.stderr());
    check_has(&refusal(cluster.yarnmaster(["logs", id, "--executor", "99"])), "no executor 99");
    check_has(
        &refusal(cluster.yarnmaster(["logs", id, "--file", "x"])),
        "no log file of that name",
    );

    app.expect_any_errors();
    executor.process().unwrap().signal(Signal::SIGKILL);
    app.wait_until("the exit", || status(cluster, id)["summary"]["exit_counts"]["failed"] == 1);
    check_has(&run(&["status", id]), &format!("Executor 1 on {}", executor.host));
    app.succeed();

    let text = run(&["status", id]);
    check_has(&text, &format!("{id}  SUCCEEDED"));
    check_has(&text, "Attempt 1 succeeded");
    assert_eq!(run(&["logs", id, "--raw"]), master.stderr());
    assert_eq!(run(&["logs", id, "--executor", "1", "--raw"]), executor.stderr());
    assert!(master.stderr().ends_with(&run(&["logs", id, "--raw", "--last", "20"])));
    check_has(&run(&["report", id, "--output", "-"]), &executor.host);

    for command in ["status", "logs"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = cluster.yarnmaster([command, id]).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn watching_and_following_go_on_across_attempts_to_the_end() {
    let (cluster, dir) = (Cluster::shared(), scratch_dir("follow"));
    let script = r#"echo first; until [ -e "$0/go" ]; do sleep 0.1; done; seq 100000"#;
    let options = ["--name", NAME, "--memory", "64m", "--", "sh", "-c", script];
    let run = Run::start(cluster, cluster.run_command(options).arg(&dir));
    let id = &run.id();
    let start = |name: &str, arguments: &[&str]| {
        let (out, err) = (dir.join(name), dir.join("notes"));
        Process::spawn(&cluster.yarnmaster(arguments), Stdio::null(), &out, &err).unwrap()
    };
    let followers = [
        start("watch", &["status", id, "--watch", "--json"]),
        start("masters", &["logs", id, "--follow", "--raw"]),
        start("executor", &["logs", id, "--follow", "--executor", "1", "--file", "stdout"]),
    ];
    let output = |name| logs::read(&dir.join(name));
    run.wait_for("the first line", || (output("executor") == "first\n").then_some(()));
    run.wait_for("its status", || (running(&status(cluster, id)) == 1).then_some(()));
    run.masters()[0].process().unwrap().signal(Signal::SIGKILL);
    run.wait_for("the second attempt", || {
        let now = status(cluster, id);
        (now["summary"]["master"]["attempt"] == 2 && running(&now) == 1).then_some(())
    });
    let text = printed(cluster.yarnmaster(["status", id, "--attempt", "1"]));
    for expected in [SHOWN_NAME, "Attempt 1 ended: ", "Attempt 1 was cut off"] {
        check_has(&text, expected);
    }
    check_has(&printed(cluster.yarnmaster(["status"])), SHOWN_NAME);
    let list = json(cluster.yarnmaster(["status", "--json"]));
    assert!(list.as_array().unwrap().iter().any(|it| it["id"] == **id && it["name"] == NAME));

    fs::write(dir.join("go"), "").unwrap();
    assert_eq!(run.finish(), 0);
    for follower in followers {
        let exit = wait_for("a follower to end", || follower.status());
        assert!(exit.success(), "{}", output("notes"));
    }
    assert_eq!(output("executor"), run.executors()[0].stdout());
    let of_attempt = |number| {
        cluster.yarnmaster(["logs", id, "--executor", "1", "--file", "stdout", "--attempt", number])
    };
    assert_eq!(printed(of_attempt("1")), output("executor"));
    check_has(&refusal(of_attempt("3")), "no attempt 3");
    assert_eq!(output("masters"), String::from_iter(run.masters().iter().map(|it| it.stderr())));
    let last: Value = serde_json::from_str(output("watch").lines().last().unwrap()).unwrap();
    assert_eq!(last["application"]["final_status"], "SUCCEEDED");
    assert_eq!(last["summary"]["ending"]["exit_code"], 0);

    let unknown = refusal(cluster.yarnmaster(["status", "application_1_0001"]));
    check_has(&unknown, "does not know application_1_0001");
}

//! A master of commands keeps the same record as Spark's, and has the same switches.

use std::fs;

use itest::{Cluster, Run, http, scratch_dir};
use yarnmaster::control::record::ExitKind;

#[test]
fn a_run_has_a_record_guarded_metrics_and_a_quiet_json_log() {
    let (cluster, dir) = (Cluster::shared(), scratch_dir("monitoring"));
    let (config, release) = (dir.join("job.toml"), dir.join("release"));
    fs::write(&config, "metrics-port = 0\nmetrics-token = 'open-sesame'").unwrap();
    let script = r#"[ "$YARNMASTER_EXECUTOR_ID" = 1 ] && echo 'Error: open-sesame' >&2 && exit 3
        until [ -e "$0" ]; do sleep 0.1; done"#;
    let mut command = cluster.run_command(["--log-level", "warn", "--log-format", "json", "-c"]);
    command.arg(&config).args(["--memory", "512m", "--", "sh", "-c", script]).arg(&release);
    let run = Run::start(cluster, &command);

    let address = run.wait_for("the metrics' address", || run.masters().first()?.record().metrics);
    assert_eq!(http::get(&format!("http://{address}/metrics")).unwrap().status, 401);
    fs::write(release, "").unwrap();
    assert_eq!(run.finish(), 0);

    let master = &run.masters()[0];
    let view = master.record();
    assert_eq!(view.ending.unwrap().exit_code, 0);
    assert_eq!(view.exit_counts, [(ExitKind::Finished, 1), (ExitKind::Failed, 1)].into());
    assert_eq!(view.exited[0].exit.as_ref().unwrap().quotes, ["Error: *********(redacted)"]);
    let log = master.stderr();
    assert!(log.contains("failed (exit status 3)") && !log.contains("open-sesame"), "{log}");
    for line in log.lines() {
        assert_eq!(serde_json::from_str::<serde_json::Value>(line).expect(line)["level"], "WARN");
    }
}

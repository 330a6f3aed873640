//! Who may see an application.

use itest::{Daemon, ScriptExecutor, Spark};

use super::ordinary_cluster;
use crate::inspecting::{check_has, json, printed, refusal, running};

#[test]
fn only_those_who_may_view_an_application_get_its_status_logs_and_report() {
    let cluster = ordinary_cluster();
    let script = ScriptExecutor::Run("echo private >&2; exec sleep 86400".into());
    let submission = cluster.submit(&Spark::v3()).conf("spark.ui.view.acls", "viewer");
    let mut app = submission.script_executors(script).start_interactive();
    let (executor, id) = (app.executor("1"), &app.id().to_owned());
    app.wait_until("the executor's line", || executor.stderr().contains("private"));
    app.wait_until("the owner to see it", || {
        running(&json(cluster.yarnmaster(["status", id, "--json"]))) == 1
    });
    check_has(&printed(cluster.yarnmaster(["status"])), id);

    let check_access = || {
        for (arguments, expected) in [
            (&["status", id][..], &*executor.host),
            (&["logs", id], "yarnmaster"),
            (&["logs", id, "--executor", "1"], "private"),
            (&["report", id, "--output", "-"], &executor.host),
        ] {
            check_has(&printed(cluster.yarnmaster_as("viewer", arguments)), expected);
            let denied = format!("yarnmaster: YARN does not let stranger view {id}\n");
            assert_eq!(refusal(cluster.yarnmaster_as("stranger", arguments)), denied);
        }
    };
    check_access();
    let others = ["status", "--user", &cluster.user()];
    assert!(!printed(cluster.yarnmaster_as("stranger", &others)).contains(id));
    check_has(&printed(cluster.yarnmaster_as("viewer", &others)), id);
    check_has(&refusal(cluster.yarnmaster_as("nobody", &["status", id])), "run kinit");
    app.succeed();
    check_access();

    for daemon in [Daemon::ResourceManager(0), Daemon::NodeManager(0)] {
        check_has(&cluster.daemon_log(daemon), "SPNEGO completed for client principal [viewer@");
    }
}

//! The links that YARN shows for an application lead to Spark's pages.

use itest::{Cluster, Port, ScriptExecutor, Spark, http, on_both_spark_lines};

on_both_spark_lines!(the_tracking_url_leads_to_the_ui_and_then_to_the_history_server);

fn the_tracking_url_leads_to_the_ui_and_then_to_the_history_server(spark: &Spark) {
    let cluster = Cluster::shared();
    // Only the redirect matters, so any web server will do for the history server.
    let history = format!("http://127.0.0.1:{}", cluster.port(Port::NameNodeWeb));
    let mut app = cluster
        .submit(spark)
        .script_executors(ScriptExecutor::Sleep)
        .conf("spark.yarn.historyServer.address", "http://${hadoopconf-dfs.namenode.http-address}")
        .start_interactive();
    assert!(app.ask("conf spark.ui.filters").ends_with(".AmIpFilter"));
    // This driver awaits no executor, and would die if the filter came while its UI starts.
    let log = app.driver_log();
    assert!(log.split_once(" has started running").unwrap().0.contains("Add WebUI Filter"));

    let tracking_url = app.report().tracking_url;
    let proxy_base = format!("/proxy/{}/", app.id());
    assert!(tracking_url.ends_with(&proxy_base), "{tracking_url}");
    let jobs = http::get(&format!("{tracking_url}jobs/")).unwrap();
    assert_eq!(jobs.status, 200, "{jobs:?}");
    assert!(jobs.body.contains("Spark Jobs"), "{jobs:?}");
    assert!(jobs.body.contains(&format!("href=\"{proxy_base}stages/\"")), "{jobs:?}");

    let processes =
        format!("{tracking_url}api/v1/applications/{}/allmiscellaneousprocess", app.id());
    let am =
        app.wait_for("the UI lists the AM", || http::get_json(&processes).ok()?.get(0).cloned());
    assert_eq!(am["id"], "yarn-am");
    let am_log = am["processLogs"]["stderr"].as_str().unwrap();
    assert!(am_log.contains(&app.am_containers()[0].id), "{am_log}");
    let status = am["processLogs"]["status"].as_str().unwrap();
    let title = format!("{}, attempt 1, under yarnmaster", app.id());
    app.wait_until("the UI's link shows the master's status", || {
        let page = http::get(status).unwrap().body;
        page.contains(&title)
            && page.contains("      0       1        0         0        1  1 core")
    });

    let tracking_url = app.succeed().report.tracking_url;
    assert_eq!(http::get(&tracking_url).unwrap().url, format!("{history}/history/{}/1", app.id()));
}

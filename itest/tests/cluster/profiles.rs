//! Each resource profile gets executors and containers of its own size.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use itest::{App, Cluster, Spark, on_both_spark_lines};

on_both_spark_lines!(a_job_with_a_second_profile_gets_both_sizes_and_its_gpu);

fn a_job_with_a_second_profile_gets_both_sizes_and_its_gpu(spark: &Spark) {
    let submission = Cluster::shared().submit(spark);
    let find_gpus = submission.dir().join("find-gpus");
    fs::write(&find_gpus, "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"0\"]}'\n")
        .unwrap();
    fs::set_permissions(&find_gpus, fs::Permissions::from_mode(0o755)).unwrap();
    // The cluster schedules no `yarn.io/gpu`, which leaves it to the script.
    let (device, widgets) = if *spark == Spark::v4() { ("widgets", 1) } else { ("yarn.io/gpu", 0) };
    let mut app = submission
        .conf("spark.dynamicAllocation.enabled", true)
        .conf("spark.dynamicAllocation.shuffleTracking.enabled", true)
        .conf("spark.dynamicAllocation.maxExecutors", 1)
        .conf("spark.dynamicAllocation.executorIdleTimeout", "1h")
        .conf("spark.memory.offHeap.enabled", true)
        .conf("spark.memory.offHeap.size", "32m")
        .conf("spark.yarn.resourceGpuDeviceName", device)
        .start_interactive();

    assert_eq!(app.ask("describe"), "1 -Xmx512m []");
    assert_eq!(app.ask(&format!("describe-large {}", find_gpus.display())), "2 -Xmx640m [gpu]");
    app.wait_for_running_executors(2);
    assert_eq!(container_size(&app, "1"), [512 + 384 + 32, 1, 0]);
    assert_eq!(container_size(&app, "2"), [640 + 512 + 128, 2, widgets]);
    assert_eq!(app.am_log().contains("no resource named yarn.io/gpu"), widgets == 0);
    app.succeed();
}

/// Mebibytes, cores and widgets, as the ResourceManager has them.
fn container_size(app: &App, executor: &str) -> [u64; 3] {
    let attempt = app.id().replace("application", "appattempt") + "_000001";
    let container = app.executor(executor).id;
    let path = format!("apps/{}/appattempts/{attempt}/containers/{container}", app.id());
    let reply = Cluster::shared().rm_json(&path);
    let entries = reply["allocatedResources"]["entry"].as_array();
    let entries = entries.unwrap_or_else(|| panic!("no resources in {reply}"));
    ["memory-mb", "vcores", "widgets"].map(|name| {
        let entry = entries.iter().find(|entry| entry["key"] == name).unwrap();
        entry["value"].to_string().trim_matches('"').parse().unwrap()
    })
}

//! One plain command in one container, by `yarnmaster run` and by Hadoop's distributed shell.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use itest::comparison::Comparison;
use itest::tools::{jdk, output_of};
use itest::{Cluster, ClusterSpec, Hadoop, Profile, scratch_dir, wait_until, yarnmaster};

use crate::{Bench, stopwatch};

const NODE_HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Launcher {
    Run,
    /// A new user's, for whom neither HDFS nor a node has a copy of the binary yet.
    FirstRun,
    DistributedShell,
}

pub fn cluster() -> ClusterSpec {
    let jars = Hadoop::default().jars();
    stopwatch::cluster()
        .set("yarn.application.classpath", format!("$HADOOP_CONF_DIR,{}/*", jars.display()))
        // The shell's master sets no limit on what its JVM reserves.
        .set("yarn.nodemanager.vmem-check-enabled", false)
        // Lets new users make their home folders.
        .set("dfs.permissions.enabled", false)
}

pub fn compare(bench: &Bench<'_>) -> Result<Comparison> {
    let contenders = [
        ("yarnmaster run", Launcher::Run),
        ("A user's first run", Launcher::FirstRun),
        ("Distributed shell", Launcher::DistributedShell),
    ];
    let (cluster, dir, mut runs) = (bench.cluster, scratch_dir("stamps"), 0);
    Comparison::run("One command", &contenders, bench.rounds(9), |&launcher| {
        runs += 1;
        let stamp = dir.join(runs.to_string());
        let mut command = command(cluster, launcher, &stamp);
        if matches!(launcher, Launcher::FirstRun) {
            command.env("HADOOP_USER_NAME", format!("user{runs}"));
        }
        wait_until("the last application's containers to end", || {
            cluster.rm_json("metrics")["clusterMetrics"]["containersAllocated"] == 0
        });
        stopwatch::pause_out_of_step(runs, NODE_HEARTBEAT);

        let (start, cpu) = (stopwatch::now(), stopwatch::machine_cpu_time());
        output_of(&mut command)?;
        Ok(vec![
            (
                "To the command running, ms",
                stopwatch::at(fs::metadata(&stamp)?.modified()?) - start,
            ),
            ("To the submitter's exit, ms", stopwatch::now() - start),
            ("CPU time of the whole machine, ms", stopwatch::machine_cpu_time() - cpu),
        ])
    })
}

/// Each with its own defaults.
fn command(cluster: &Cluster, launcher: Launcher, stamp: &Path) -> Command {
    let mut command = match launcher {
        Launcher::Run | Launcher::FirstRun => {
            let mut run = Command::new(yarnmaster(Profile::Release));
            run.args(["run", "--", "touch"]).arg(stamp);
            run
        }
        Launcher::DistributedShell => {
            let hadoop = Hadoop::default();
            let (conf, jars, jar) =
                (cluster.conf_dir(None), hadoop.jars(), hadoop.distributed_shell());
            let mut java = jdk("java");
            java.arg("-cp").arg(format!(
                "{}:{}/*:{}",
                conf.display(),
                jars.display(),
                jar.display()
            ));
            java.arg("org.apache.hadoop.yarn.applications.distributedshell.Client");
            java.arg("-jar")
                .arg(jar)
                .arg("-shell_command")
                .arg(format!("touch {}", stamp.display()));
            java
        }
    };
    command.envs(cluster.client_environment());
    command
}

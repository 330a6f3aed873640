//! The ways in which an application of commands ends without success.

use std::fs::File;

use itest::{Cluster, ClusterSpec, Daemon, Run, Signal, scratch_dir, wait_until};

use super::{Puppets, ids, running};

#[test]
fn the_failure_limit_ends_the_application_with_the_cause_and_standard_error() {
    let cluster = Cluster::shared();
    let script = r#"printf 'the disk is \033[31mfull\n' >&2; echo "key $API_TOKEN" >&2; exit 7"#;
    let flags = ["--max-failures", "2", "-e", "API_TOKEN=hunter2", "--", "sh", "-c", script];
    let run = Run::start(cluster, &cluster.run_command(flags));
    assert_eq!(run.finish(), 1);
    assert_eq!((ids(&run), run.masters().len()), (vec![1, 2], 1));
    let said = run.stderr();
    for part in ["executor failures (2) reached", "exit status 7", "the disk is", "yarnmaster logs"]
    {
        assert!(said.contains(part), "{said}");
    }
    assert!(!said.contains('\x1b') && !said.contains("hunter2"), "{said}");
}

#[test]
fn a_command_that_exits_0_when_yarn_kills_it_for_its_memory_has_failed() {
    let cluster = ClusterSpec::default()
        .nodes(1)
        // Otherwise a node leaves the limits to cgroups, even if it has none.
        .set("yarn.nodemanager.resource.memory.enforced", false)
        .set("yarn.nodemanager.container-monitor.interval-ms", 250)
        .start();
    // `dd` maps more virtual memory than YARN allows, and never touches it.
    let script = "trap 'exit 0' TERM; sleep infinity | dd bs=3G & wait";
    let flags = ["--max-failures", "1", "--", "bash", "-c", script];
    let run = Run::start(&cluster, &cluster.run_command(flags));
    assert_eq!(run.finish(), 1);
    assert!(run.stderr().contains("virtual memory limit (exit status -103)"), "{}", run.stderr());
}

#[test]
fn ctrl_c_ends_the_application() {
    let cluster = Cluster::shared();
    let run = Run::start(cluster, &Puppets::new().command(cluster, ""));
    running(&run, 1);
    let programs = run.masters()[0].processes().into_iter().filter_map(|it| it.program());
    let programs = Vec::from_iter(programs);
    assert!(matches!(&programs[..], [only] if only.contains("yarnmaster")), "{programs:?}");
    run.signal(Signal::SIGINT);
    assert_eq!(run.finish(), 130);
    assert_eq!(cluster.report(&run.id()).unwrap().state, "KILLED");
}

#[test]
fn an_interrupted_upload_leaves_no_staging_folder() {
    let (cluster, file) = (Cluster::shared(), scratch_dir("job").join("mostly-holes"));
    File::create(&file).unwrap().set_len(2 << 30).unwrap();
    let run = Run::start(
        cluster,
        &Puppets::new().command(cluster, &format!("--file {}", file.display())),
    );
    wait_until("the upload", || cluster.daemon_log(Daemon::NameNode).contains("mostly-holes"));
    run.signal(Signal::SIGTERM);
    assert_eq!(run.exit_code(), 143);
    check_staging_is_gone(cluster, &run.stderr());
}

#[test]
fn a_submission_that_yarn_rejects_leaves_no_staging_folder() {
    let cluster = Cluster::shared();
    let run = Run::start(cluster, &cluster.run_command(["--queue", "nowhere", "--", "true"]));
    assert_eq!(run.exit_code(), 1);
    let said = run.stderr();
    assert!(said.contains("unknown queue: nowhere"), "{said}");
    check_staging_is_gone(cluster, &said);
}

/// For an application whose id is only in what the command `said`.
#[track_caller]
fn check_staging_is_gone(cluster: &Cluster, said: &str) {
    let id = said.split([' ', '.']).find(|word| word.starts_with("application_")).unwrap();
    let root = format!("/user/{}/.yarnmaster/staging", cluster.user());
    assert!(cluster.hdfs_exists(&root) && !cluster.hdfs_exists(&format!("{root}/{id}")));
}

#[test]
fn the_next_run_deletes_the_folder_of_a_detached_application_whose_master_crashed() {
    let (cluster, puppets) = (Cluster::shared(), Puppets::new());
    let start = |flags| Run::start(cluster, &puppets.command(cluster, flags));
    let crashed = start("--detach --max-attempts 1");
    assert_eq!(crashed.exit_code(), 0);
    running(&crashed, 1);
    assert!(cluster.hdfs_exists(&crashed.staging_folder()));
    crashed.masters()[0].process().unwrap().signal(Signal::SIGKILL);
    wait_until("its end", || cluster.report(&crashed.id()).unwrap().has_ended());

    let next = start("");
    cluster.kill_application(&next.id()).unwrap();
    assert_eq!(next.finish(), 3);
    assert_eq!(crashed.finish(), 0);
}

//! `yarnmaster run` with the user's ticket.

use std::fs;

use itest::{Run, scratch_dir};

use super::{HDFS_TOKEN, ordinary_cluster};
use crate::run::{Puppets, running};

#[test]
fn a_command_runs_on_the_users_ticket_and_gets_only_an_hdfs_token() {
    let (cluster, puppets) = (ordinary_cluster(), Puppets::new());
    let file = scratch_dir("job").join("input.txt");
    fs::write(&file, "input").unwrap();
    let run =
        Run::start(&cluster, &puppets.command(&cluster, &format!("--file {}", file.display())));
    let executor = running(&run, 1);
    let directory = executor.process().unwrap().link("cwd").unwrap();
    assert_eq!(fs::read_to_string(directory.join("input.txt")).unwrap(), "input");

    let credentials = cluster.launch_credentials(&run.id(), &executor);
    assert_eq!(credentials, credentials.only_kind(HDFS_TOKEN));
    assert!(cluster.hdfs_accepts(credentials.token_of_kind(HDFS_TOKEN).unwrap()));
    assert_eq!(cluster.hdfs_mode(&run.staging_folder()).unwrap(), "700");

    puppets.exit(1, 0);
    assert_eq!(run.finish(), 0);
    let log = run.masters()[0].stderr();
    // With its token the master could both save its ledger and delete its folder.
    assert!(!log.contains("may run executors again") && !log.contains("directory stays"), "{log}");

    let shared = Run::start(&cluster, &cluster.run_command(["--view-acl", "viewer", "--", "true"]));
    assert_eq!(shared.finish(), 0);
    let may_view = |user, run: &Run<'_>| {
        cluster.yarnmaster_as(user, &["status", &run.id()]).output().unwrap().status.success()
    };
    let views =
        [may_view("viewer", &run), may_view("viewer", &shared), may_view("stranger", &shared)];
    assert_eq!(views, [false, true, false]);

    let mut without_ticket = puppets.command(&cluster, "");
    let run = Run::start(&cluster, without_ticket.env("KRB5CCNAME", file.with_file_name("none")));
    assert_eq!(run.exit_code(), 1);
    assert!(run.stderr().contains("kinit"), "{}", run.stderr());
}

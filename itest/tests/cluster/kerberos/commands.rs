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
    assert!(!log.contains("WARN"), "{log}");

    let mut without_ticket = puppets.command(&cluster, "");
    let run = Run::start(&cluster, without_ticket.env("KRB5CCNAME", file.with_file_name("none")));
    assert_eq!(run.exit_code(), 1);
    assert!(run.stderr().contains("kinit"), "{}", run.stderr());
}

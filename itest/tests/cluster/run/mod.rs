//! `yarnmaster run`, and the master that it starts.

mod adoption;
mod endings;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use itest::{Cluster, Container, Run, scratch_dir};
use yarnmaster::hadoop::{Configuration, Credentials, Staging};

/// Executors that say that they run, and then exit with the code that the test gives them.
pub struct Puppets(PathBuf);

impl Puppets {
    pub fn new() -> Self {
        Self(scratch_dir("puppets"))
    }

    pub fn command(&self, cluster: &Cluster, flags: &str) -> Command {
        let script = r#"order=$0/$YARNMASTER_EXECUTOR_ID
            echo "index $YARNMASTER_EXECUTOR_INDEX"
            until [ -s "$order" ]; do sleep 0.1; done
            exit "$(cat "$order")""#;
        let mut command = cluster.run_command(flags.split_whitespace());
        command.args(["--memory", "512m", "--", "sh", "-c", script]).arg(&self.0);
        command
    }

    pub fn exit(&self, executor: u32, code: u8) {
        fs::write(self.0.join(executor.to_string()), code.to_string()).unwrap();
    }
}

/// Waits until the executor's command has printed a line.
#[track_caller]
pub fn running(run: &Run<'_>, executor: u32) -> Container {
    let id = executor.to_string();
    let is_it = |it: &Container| it.executor_id() == Some(&id) && it.stdout().ends_with('\n');
    run.wait_for("an executor to run", || run.executors().into_iter().find(is_it))
}

fn ids(run: &Run<'_>) -> Vec<u32> {
    let mut ids =
        Vec::from_iter(run.executors().iter().map(|it| it.executor_id().unwrap().parse().unwrap()));
    ids.sort();
    ids
}

#[test]
fn commands_get_their_words_variables_and_files_and_each_finishes_once() {
    let (cluster, dir) = (Cluster::shared(), scratch_dir("job"));
    let job = r#"#!/bin/bash
        printf '%s\0' "$@" > "$OUT/words-$YARNMASTER_EXECUTOR_INDEX"
        env -0 > "$OUT/environment-$YARNMASTER_EXECUTOR_INDEX"
        cat "a note's name" packed/inner.txt empty stored.txt"#;
    let toml = "name = 'from the file'\nexecutors = 1\nmemory = '512m'\ncores = 2\n\
        files = ['job.sh', \"note.txt#a note's name\", 'empty']\narchives = ['data.tgz#packed']\n\
        env = { KEPT = 'file', ODD = 'file' }\nresources = { widgets = 1 }";
    let files = [
        ("job.sh", job),
        ("job.toml", toml),
        ("note.txt", "note "),
        ("inner.txt", "inner "),
        ("empty", ""),
    ];
    files.iter().for_each(|(name, content)| fs::write(dir.join(name), content).unwrap());
    assert!(
        Command::new("tar")
            .args(["czf", "data.tgz", "inner.txt"])
            .current_dir(&dir)
            .status()
            .unwrap()
            .success()
    );

    let stored = format!("{}/stored.txt", cluster.hdfs_url());
    let hadoop = Configuration::from_pairs([("fs.defaultFS", cluster.hdfs_url())]);
    let (hdfs, no_tokens) = (Staging::new(&hadoop, &cluster.user()), Credentials::default());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(hdfs.write(&stored, b"stored", &no_tokens)).unwrap();

    let odd = "{{HOME}} <LOG_DIR> <CPS> $HOME `id` \"a\" 'b' \\ é\n;";
    let words = [odd.as_bytes(), b"", b"-n", b"*", b"\xff\x01"];
    let mut command = cluster.run_command(["-n", "3", "--queue", "default", "--config"]);
    command.arg(dir.join("job.toml")).args([
        "-e",
        &format!("ODD={odd}"),
        "-e",
        &format!("OUT={}", dir.display()),
    ]);
    command.args(["--file", &stored, "--", "./job.sh"]).args(words.map(OsStr::from_bytes));
    let run = Run::start(cluster, &command);
    assert_eq!(run.finish(), 0);

    assert_eq!(ids(&run), [1, 2, 3]);
    assert!(run.executors().iter().all(|executor| executor.stdout() == "note inner stored"));
    assert!(cluster.hdfs_exists("/stored.txt"));
    for index in 0..3 {
        let received = fs::read(dir.join(format!("words-{index}"))).unwrap();
        assert_eq!(received, words.map(|word| [word, b"\0"].concat()).concat());
        let environment = fs::read_to_string(dir.join(format!("environment-{index}"))).unwrap();
        let environment =
            BTreeMap::from_iter(environment.split('\0').filter_map(|it| it.split_once('=')));
        let names = [
            "ODD",
            "KEPT",
            "YARNMASTER_APPLICATION_ID",
            "YARNMASTER_EXECUTORS",
            "YARNMASTER_CORES",
            "YARNMASTER_MEMORY_MB",
        ];
        assert_eq!(names.map(|name| environment[name]), [odd, "file", &run.id(), "3", "2", "512"]);
    }
    let master = run.masters().pop().unwrap();
    assert!(!master.launch_script.contains("KEPT"));
    assert!(master.stderr().contains("1 widgets"), "{}", master.stderr());
    let report = &cluster.rm_json(&format!("apps/{}", run.id()))["app"];
    let shown = ["name", "applicationType", "finalStatus"].map(|key| report[key].as_str().unwrap());
    assert_eq!(shown, ["from the file", "YARNMASTER", "SUCCEEDED"]);
    assert!(run.stderr().ends_with(&format!("{} succeeded.\n", run.id())), "{}", run.stderr());
}

#[test]
fn every_mistake_is_named_and_nothing_is_submitted() {
    let cluster = Cluster::shared();
    let flags = "--name refused --memory 9g --cores none --resource widgets=1 --file missing.txt \
        --file hdfs:///missing.txt --driver true --driver-cores 99 -- true";
    let run = Run::start(cluster, &cluster.run_command(flags.split_whitespace()));
    assert_eq!(run.exit_code(), 2);
    let said = run.stderr();
    let expected = [
        "nothing was submitted",
        "--cores is \"none\"",
        "--file \"missing.txt\": No such file",
        "an executor: too much memory",
        "the master with its driver: too many cores",
        "hdfs:///missing.txt: no such file",
    ];
    assert_eq!(said.lines().count(), expected.len(), "{said}");
    assert!(said.lines().zip(expected).all(|(line, part)| line.contains(part)), "{said}");
    assert!(!cluster.rm_json("apps").to_string().contains("\"refused\""));
}

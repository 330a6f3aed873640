//! `yarnmaster submit` in place of `spark-submit`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use itest::{Cluster, Profile, ScriptExecutor, Spark, scratch_dir, yarnmaster};

/// A vendor's wrapper on the PATH is the only thing that knows where Spark and its settings are.
#[test]
fn the_users_files_script_and_defaults_are_kept_behind_a_wrapper_on_the_path() {
    let spark = Spark::v3();
    let submission = Cluster::shared().submit(&spark).script_executors(ScriptExecutor::Sleep);
    let dir = submission.dir().to_owned();
    for name in ["site.txt", "site.zip"] {
        fs::write(dir.join(name), "").unwrap();
    }
    fs::write(dir.join("own.sh"), "export SPARK_SET_BY=own.sh\n").unwrap();
    let submission = submission
        .default_conf("spark.yarn.dist.files", "site.txt")
        .default_conf("spark.yarn.dist.pyFiles", "site.zip")
        .default_conf("spark.yarn.appMasterEnv.BASH_ENV", "own.sh")
        .option("--files", "own.sh")
        .option("--class", "Interactive");
    let mut command = submission.command();
    let home = spark.home().display().to_string();
    let wrapper =
        format!("SPARK_CONF_DIR={}/spark-conf exec {home}/bin/spark-submit \"$@\"", dir.display());
    write_script(
        &dir.join("wrappers/spark-submit"),
        &format!("export SPARK_HOME={home}\n{wrapper}"),
    );
    let path = format!("{}/wrappers:{}", dir.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("SPARK_HOME", "").env("SPARK_CONF_DIR", "");
    command.arg(itest::JavaProgram::spark(&spark, "Interactive").jar());

    let mut app = submission.start_command(&command);
    assert_eq!(app.ask("ping"), "pong");
    let launch = app.wait_for("the executor to run", || app.executor("1").launch());
    let links: Vec<_> = launch.links.keys().map(String::as_str).collect();
    assert_eq!(links, ["__spark_conf__", "own.sh", "site.txt", "site.zip"]);
    assert_eq!(launch.environment["SPARK_SET_BY"], "own.sh");
    app.succeed();
}

#[test]
fn a_copy_on_hdfs_saves_later_jobs_the_upload_unless_that_is_unwanted() {
    let uploads = |keeps_copy: bool| {
        let submission =
            Cluster::shared().submit(&Spark::v3()).script_executors(ScriptExecutor::Sleep);
        let mut app =
            submission.conf("spark.yarnmaster.submit.keepCopy", keeps_copy).start_interactive();
        app.succeed();
        assert!(!app.am_log().contains("keepCopy"), "{}", app.am_log());
        let log = app.submitter_log();
        log.lines()
            .filter(|line| line.contains("Uploading") && line.contains("#__yarnmaster__"))
            .count()
    };
    // The first job also makes the home folder.
    assert_eq!([uploads(false), uploads(true)], [2, 0]);
}

#[test]
fn the_exit_code_and_a_signal_are_those_of_spark_submit() {
    assert_eq!(submit_to("exit 42", &["app.py"]).status.code(), Some(42));
    assert_eq!(submit_to("kill -TERM $$", &["app.py"]).status.signal(), Some(15));
}

#[test]
fn every_argument_reaches_spark_submit() {
    let printed = |words: &[&str]| {
        String::from_utf8(submit_to("printf '%s\\n' \"$@\"", words).stdout).unwrap()
    };
    assert!(printed(&["--help"]).starts_with("--help\n--conf\n"));
    assert!(printed(&["--version"]).starts_with("--version\n--conf\n"));
    assert!(printed(&["app.py", "--", "", "-h"]).ends_with("\napp.py\n--\n\n-h\n"));
}

#[test]
fn only_a_jvm_that_runs_no_driver_is_tuned_for_a_short_life() {
    let is_tuned = |mode| {
        let output = submit_to("echo \"$SPARK_SUBMIT_OPTS\"", &["--deploy-mode", mode, "app.py"]);
        output.stdout.starts_with(b"-XX:Tier4")
    };
    assert!(is_tuned("cluster") && !is_tuned("client"));
}

#[test]
fn a_missing_spark_is_named() {
    for (home, expected) in
        [("", "set SPARK_HOME, or put"), ("/no/spark", "SPARK_HOME is /no/spark")]
    {
        let mut command = Command::new(yarnmaster(Profile::Dev));
        let output =
            command.args(["submit", "app.py"]).env("SPARK_HOME", home).env("PATH", "/no/bin");
        let output = output.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(expected), "{message}");
    }
}

/// Runs `yarnmaster submit` with a Spark whose `spark-submit` is this script.
fn submit_to(script: &str, words: &[&str]) -> Output {
    let home = scratch_dir("spark-home");
    write_script(&home.join("bin/spark-submit"), script);
    let mut command = Command::new(yarnmaster(Profile::Dev));
    command.arg("submit").args(words).env("SPARK_HOME", home).output().unwrap()
}

/// Another process writes it: a file that this one has open while it forks cannot be run.
fn write_script(path: &Path, lines: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let draft = path.with_extension("draft");
    fs::write(&draft, format!("#!/bin/bash\n{lines}\n")).unwrap();
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(Command::new("cp").arg(draft).arg(path).status().unwrap().success());
}

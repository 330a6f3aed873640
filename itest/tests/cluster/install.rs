//! `yarnmaster install`, and jobs at a site that has run it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use itest::tools::{self, output_of};
use itest::{
    Am, App, Cluster, DeployMode, Profile, ScriptExecutor, Signal, Spark, Submission, scratch_dir,
    source_path, yarnmaster,
};

/// What `yarnmaster install` printed.
#[derive(Debug, PartialEq)]
struct Lines(String);

impl Lines {
    fn of(binary: &Path, destination: &str) -> Self {
        let mut install = install_command(binary, destination);
        Self(output_of(install.envs(Cluster::shared().client_environment())).unwrap())
    }

    fn on_hdfs() -> Self {
        Self::of(yarnmaster(Profile::Dev), "hdfs:///apps/yarnmaster")
    }

    fn folder(&self) -> &str {
        self.0.split_once(" is in ").unwrap().1.split_once(". ").unwrap().0
    }

    /// A submission whose `spark-defaults.conf` has these lines.
    fn site(&self, spark: &Spark) -> Submission<'static> {
        let settings = self.0.lines().filter(|line| !line.starts_with('#'));
        (settings.map(|line| line.split_once(' ').unwrap()))
            .fold(Cluster::shared().submit(spark), |site, (key, value)| {
                site.default_conf(key, value)
            })
    }

    fn opt_out(&self) -> impl Iterator<Item = &str> {
        self.0.lines().last().unwrap().split(" --conf ").skip(1)
    }
}

/// Under a umask that would keep everyone else out, on a host with neither Spark nor Hadoop.
fn install_command(binary: &Path, destination: &str) -> Command {
    let mut bash = Command::new("bash");
    bash.args(["-c", r#"umask 077; exec "$0" install "$1""#]).arg(binary).arg(destination);
    bash.env_clear().env("PATH", "/usr/bin:/bin");
    bash
}

fn next_release() -> PathBuf {
    let binary = scratch_dir("release").join("yarnmaster");
    // In another process, so that no child of this one inherits a descriptor that writes to it.
    let copy = r#"cp "$0" "$1" && echo >>"$1""#;
    output_of(Command::new("bash").args(["-c", copy]).arg(yarnmaster(Profile::Dev)).arg(&binary))
        .unwrap();
    binary
}

fn write_files_to_ship(dir: &Path) {
    fs::write(dir.join("note"), "a file").unwrap();
    fs::write(dir.join("inside"), "an archive").unwrap();
    output_of(Command::new("tar").args(["cf", "bundle.tar", "inside"]).current_dir(dir)).unwrap();
}

/// A program that imports PySpark, in the surroundings that `spark-submit` would have had.
fn python_program(submission: &Submission<'_>, spark: &Spark, program: &Path) -> Command {
    let mut command = Command::new(program);
    let template = submission.command();
    command.envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let libraries = fs::read_dir(spark.home().join("python/lib")).unwrap().flatten();
    command.env("PYTHONPATH", std::env::join_paths(libraries.map(|zip| zip.path())).unwrap());
    command.env("PYSPARK_PYTHON", tools::python()).current_dir(submission.dir());
    command
}

fn master_binary(app: &App<'_>, attempt: usize) -> PathBuf {
    app.wait_for("the master to run", || {
        let binary = app.am_containers().get(attempt)?.process()?.link("exe")?;
        (!binary.ends_with("bash")).then_some(binary)
    })
}

#[test]
fn spark_submit_uses_the_public_copy_on_hdfs_and_a_later_attempt_outlasts_an_upgrade() {
    let installed = Lines::on_hdfs();
    let site = installed.site(&Spark::v3()).plain().script_executors(ScriptExecutor::Sleep);
    write_files_to_ship(site.dir());
    fs::write(site.dir().join("module.py"), "").unwrap();
    let mut app = site
        .option("--archives", "bundle.tar#unpacked")
        .option("--files", "note")
        .option("--py-files", "module.py")
        .start_interactive();
    let executor = app.executor("1");
    let launch = app.wait_for("the script's record", || executor.launch());
    assert_eq!(Vec::from_iter(launch.links.keys()), ["__spark_conf__", "note", "unpacked"]);
    assert!(launch.directory.join("__pyfiles__/module.py").exists());
    assert!(!launch.environment["PYTHONPATH"].contains("__yarnmaster__"), "{launch:#?}");
    let first = master_binary(&app, 0);
    assert!(!first.iter().any(|name| name == "usercache"), "{first:?} is not public");

    assert_eq!(Lines::on_hdfs(), installed);
    let upgraded = Lines::of(&next_release(), "hdfs:///apps/yarnmaster/");
    assert_ne!(upgraded.folder(), installed.folder());
    // Makes the next attempt fetch the file again, and compare its time, even on the same node.
    fs::remove_file(&first).unwrap();
    app.am_containers()[0].process().unwrap().signal(Signal::SIGKILL);
    app.expect_any_errors();
    let second = fs::read(master_binary(&app, 1)).unwrap();
    assert!(second == fs::read(yarnmaster(Profile::Dev)).unwrap(), "the attempt was upgraded");
    app.wait_until("the new master's executor", || app.executors().len() == 2);
    app.succeed();
}

#[test]
fn a_session_made_in_python_uses_it_though_it_names_its_own_files_and_archives() {
    let spark = Spark::v4();
    let site = Lines::of(yarnmaster(Profile::Dev), "hdfs:///for-python").site(&spark);
    write_files_to_ship(site.dir());
    let mut python = python_program(&site, &spark, tools::python());
    python.arg(source_path("python/own_session.py"));
    let mut app = site.log_as_spark_submit().start_command(&python);
    app.succeed();
    assert!(app.driver_stdout().contains("read: a file an archive"));
}

#[test]
fn the_pyspark_shell_uses_a_folder_on_the_nodes() {
    let (spark, parent) = (Spark::v3(), scratch_dir("nodes").canonicalize().unwrap());
    let installed = Lines::of(yarnmaster(Profile::Dev), parent.to_str().unwrap());
    let site = installed.site(&spark);
    let mut shell = python_program(&site, &spark, &spark.home().join("bin/pyspark"));
    shell.args(["--master", "yarn"]);
    // As at a terminal.
    shell.env("PYSPARK_DRIVER_PYTHON_OPTS", "-i");
    let mut app = site.log_as_spark_submit().start_command(&shell);
    assert_eq!(master_binary(&app, 0), Path::new(installed.folder()).join("__yarnmaster__"));
    app.write_input("print('sum:', sc.range(101).sum())\n");
    app.succeed();
    assert!(app.driver_stdout().contains("sum: 5050"));
}

#[test]
fn spark_submit_uses_a_folder_on_the_nodes_in_cluster_mode() {
    let parent = scratch_dir("nodes").canonicalize().unwrap();
    let installed = Lines::of(yarnmaster(Profile::Dev), parent.to_str().unwrap());
    let site = installed.site(&Spark::v4()).mode(DeployMode::Cluster);
    let mut app = site.plain().start_interactive();
    app.check_shuffle();
    assert_eq!(master_binary(&app, 0), Path::new(installed.folder()).join("__yarnmaster__"));
    app.succeed();
}

#[test]
fn yarnmaster_submit_ships_its_own_binary_at_a_site_that_has_installed_another() {
    let site = Lines::of(&next_release(), "hdfs:///another").site(&Spark::v3());
    let mut app = site.script_executors(ScriptExecutor::Sleep).start_interactive();
    let running = fs::read(master_binary(&app, 0)).unwrap();
    assert!(running == fs::read(yarnmaster(Profile::Dev)).unwrap(), "the installed one runs");
    let executor = app.executor("1");
    let launch = app.wait_for("the script's record", || executor.launch());
    assert_eq!(launch.environment.get("PYTHONPATH"), None);
    app.succeed();
}

#[test]
fn a_job_opts_out_with_the_printed_options() {
    let installed = Lines::of(yarnmaster(Profile::Dev), "hdfs:///unwanted");
    let site = installed.site(&Spark::v3()).am(Am::Stock).script_executors(ScriptExecutor::Sleep);
    let job = installed.opt_out().fold(site, |job, setting| job.option("--conf", setting));
    let mut app = job.start_interactive();
    app.wait_for_driver_log("AM container, with 896 MB memory including 384 MB overhead");
    app.executor("1");
    app.succeed();
}

#[test]
fn a_job_that_only_drops_the_switch_leaves_sparks_master_enough_heap() {
    let installed = Lines::of(yarnmaster(Profile::Dev), "hdfs:///dropped");
    let mut app = (installed.site(&Spark::v4()).am(Am::Stock))
        .script_executors(ScriptExecutor::Sleep)
        .conf("spark.yarn.appMasterEnv.BASH_ENV", "")
        // The container to which YARN rounds up by default.
        .conf("spark.yarn.am.memoryOverhead", 1024 - 64)
        .start_interactive();
    app.executor("1");
    assert!(app.am_containers()[0].launch_script.contains(" -Xmx64m "));
    app.succeed();
}

#[test]
fn a_folder_is_open_to_all_and_the_lines_respect_the_sites_settings() {
    let home = scratch_dir("spark-home");
    for (file, text) in [
        ("bin/spark-submit", ""),
        ("conf/spark-defaults.conf", "spark.yarn.appMasterEnv.BASH_ENV /etc/site.sh"),
        ("conf/spark-env.sh", "echo hello; HADOOP_CONF_DIR=$SPARK_HOME/hadoop"),
        (
            "hadoop/core-site.xml",
            r#"<configuration><property name="net.topology.script.file.name" value="/racks"/>
               </configuration>"#,
        ),
    ] {
        fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
        fs::write(home.join(file), text).unwrap();
    }
    fs::set_permissions(&home, fs::Permissions::from_mode(0o700)).unwrap();
    let mut install = install_command(yarnmaster(Profile::Dev), "opt/yarnmaster");
    let output = install.current_dir(&home).env("SPARK_HOME", &home).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(warnings.contains(&format!("cannot enter {}", home.display())), "{warnings}");

    let lines = Lines(String::from_utf8(output.stdout).unwrap());
    assert!(lines.0.contains("YARNMASTER_USER_BASH_ENV /etc/site.sh\n"), "{lines:?}");
    assert!(lines.0.contains("spark.yarn.am.memory 192m\n"), "{lines:?}");
    let binary = Path::new(lines.folder()).join("__yarnmaster__");
    for path in binary.ancestors().take(4) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o755, "{path:?}");
    }

    fs::write(&binary, "cut short").unwrap();
    let error = output_of(&mut install).unwrap_err().to_string();
    assert!(error.contains("__yarnmaster__ is missing or damaged"), "{error}");
}

#[test]
fn a_destination_that_cannot_work_is_refused_with_the_reason() {
    let refusal = |destination, has_hadoop| {
        let mut install = install_command(yarnmaster(Profile::Dev), destination);
        if has_hadoop {
            install.envs(Cluster::shared().client_environment()).env("HADOOP_USER_NAME", "guest");
        }
        output_of(&mut install).unwrap_err().to_string()
    };
    for (destination, has_hadoop, reason) in [
        ("/opt/$(id),x", false, "may hold only ASCII letters"),
        ("hdfs:///apps", false, "set HADOOP_CONF_DIR"),
        ("s3a://bucket/apps", true, "must be on HDFS, or a folder"),
        ("hdfs:///not-mine", true, "Permission denied: user=guest"),
    ] {
        let message = refusal(destination, has_hadoop);
        assert!(message.contains(reason), "{message}");
    }
}

//! Ordinary jobs give the right results, however Spark's jars reach the nodes.

use std::fs;

use itest::{App, Cluster, Spark, Submission, on_both_spark_lines, source_path, tools};

on_both_spark_lines!(
    a_jvm_job_runs_with_local_jars,
    a_jvm_job_runs_with_uploaded_jars,
    a_python_job_finds_its_files_with_local_jars,
    a_python_job_finds_its_files_with_uploaded_jars,
);

fn a_jvm_job_runs_with_local_jars(spark: &Spark) {
    assert!(!used_uploaded_jars(&run_jvm_job(Cluster::shared().submit(spark))));
}

fn a_jvm_job_runs_with_uploaded_jars(spark: &Spark) {
    assert!(used_uploaded_jars(&run_jvm_job(Cluster::shared().submit(spark).upload_jars())));
}

fn a_python_job_finds_its_files_with_local_jars(spark: &Spark) {
    assert!(!used_uploaded_jars(&run_python_job(Cluster::shared().submit(spark))));
}

fn a_python_job_finds_its_files_with_uploaded_jars(spark: &Spark) {
    assert!(used_uploaded_jars(&run_python_job(Cluster::shared().submit(spark).upload_jars())));
}

fn run_jvm_job(submission: Submission<'_>) -> App<'_> {
    let mut app = submission.start_interactive();
    app.check_shuffle();

    let processes = app.am_containers()[0].processes();
    let programs: Vec<_> = processes.iter().filter_map(|process| process.program()).collect();
    // An upload keeps the binary's own name, and the kept copy has its link name.
    let programs: Vec<_> = programs.iter().map(|name| name.trim_matches('_')).collect();
    assert_eq!(programs, ["yarnmaster"], "the AM's container runs our binary and nothing else");
    assert!(app.staging_exists());
    app.succeed();
    assert_eq!(app.attempts().len(), 1);
    app
}

fn run_python_job(submission: Submission<'_>) -> App<'_> {
    let dir = submission.dir();
    fs::write(dir.join("shipped_module.py"), "def square(n):\n    return n * n\n").unwrap();
    fs::write(dir.join("the factor.txt"), "3").unwrap();
    fs::write(dir.join("labels.txt"), "even odd").unwrap();
    tools::output_of(tools::jdk("jar").args(["cMf", "labels.zip", "labels.txt"]).current_dir(dir))
        .unwrap();

    let mut app = submission
        .option("--py-files", "shipped_module.py")
        .option("--files", "the factor.txt")
        .option("--archives", "labels.zip#data")
        .start(source_path("python/shipped_files.py"), &[]);
    app.succeed();

    let sum = |parity| (1..=100).filter(|n| n % 2 == parity).map(|n| 3 * n * n).sum::<u32>();
    let expected = format!("[('even', {}), ('odd', {})]\n", sum(0), sum(1));
    assert_eq!(app.driver_stdout(), expected);
    app
}

fn used_uploaded_jars(app: &App) -> bool {
    app.executor("1").launch_script.contains(".zip\" \"__spark_libs__\"")
}

//! What would change the client-mode start: each lever is a setting that `submit` leaves alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itest::comparison::Comparison;
use itest::tools::{jdk, output_of};
use itest::{Am, Submission, class_names};

use crate::{Bench, start};

#[derive(Clone, Copy)]
enum Lever {
    None,
    /// yarnmaster's binary is uploaded and localized for this job, as in a user's first.
    Cold,
    ShortPolls,
    /// The only archive that a JVM accepts with Spark's own class path.
    JdkClasses,
    /// Needs Spark's jars at the front of the class path.
    AllClasses,
    /// With the optimizing compiler off too, which would slow any real job down.
    Everything,
    Stock,
}

const LEVERS: [(&str, Lever); 7] = [
    ("yarnmaster", Lever::None),
    ("Cold", Lever::Cold),
    ("Short polls", Lever::ShortPolls),
    ("JDK classes shared", Lever::JdkClasses),
    ("All classes shared", Lever::AllClasses),
    ("Polls, all classes, C1 only", Lever::Everything),
    ("Spark's AM", Lever::Stock),
];

pub fn compare(bench: &Bench<'_>) -> Result<Comparison> {
    let jars = bench.spark.jars().join("*");
    let list = list_classes(bench)?;
    let jdk_classes = archive(&list, "jdk.jsa", "".as_ref())?;
    let all_classes = archive(&list, "all.jsa", &jars)?;
    Comparison::run("Levers on the client-mode start", &LEVERS, bench.rounds(3), |lever| {
        let ours = || bench.submit(Am::Yarnmaster);
        let jars_first = || for_both_jvms(ours(), "extraClassPath", &jars.to_string_lossy());
        let options =
            |submission, options: &str| for_both_jvms(submission, "extraJavaOptions", options);
        let submission = match lever {
            Lever::None => ours(),
            Lever::Cold => ours().conf("spark.yarnmaster.submit.keepCopy", false),
            Lever::ShortPolls => short_polls(ours()),
            Lever::JdkClasses => options(ours(), &jdk_classes),
            Lever::AllClasses => options(jars_first(), &all_classes),
            Lever::Everything => short_polls(options(
                jars_first(),
                &format!("{all_classes} -XX:TieredStopAtLevel=1"),
            )),
            Lever::Stock => bench.submit(Am::Stock),
        };
        let mut figures = start::measure(bench, submission)?;
        figures.retain(|(name, _)| [start::JOB_DONE, start::MACHINE_CPU].contains(name));
        Ok(figures)
    })
}

/// The driver's wait for RUNNING, and HDFS's pause at the end of an upload.
fn short_polls(submission: Submission<'_>) -> Submission<'_> {
    submission
        .conf("spark.yarn.clientLaunchMonitorInterval", "50ms")
        .conf("spark.hadoop.dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 25)
}

fn for_both_jvms<'a>(submission: Submission<'a>, setting: &str, value: &str) -> Submission<'a> {
    let submission = submission.conf(&format!("spark.driver.{setting}"), value);
    submission.conf(&format!("spark.executor.{setting}"), value)
}

/// Runs the job once, and writes down what the driver and an executor loaded.
fn list_classes(bench: &Bench<'_>) -> Result<PathBuf> {
    let submission = bench.submit(Am::Yarnmaster).conf("spark.executor.instances", 1);
    let lists = ["driver", "executor"].map(|jvm| (jvm, submission.dir().join(jvm)));
    let submission = lists.iter().fold(submission, |submission, (jvm, list)| {
        let option = format!("-XX:DumpLoadedClassList={}", list.display());
        submission.conf(&format!("spark.{jvm}.extraJavaOptions"), option)
    });
    let mut app = submission.start_interactive();
    app.check_shuffle();
    app.succeed();
    let list = app.dir().join("both");
    fs::write(&list, class_names(&lists.map(|(_, list)| list)))?;
    Ok(list)
}

/// The JVM option that uses a new archive of the listed classes, of those that `class_path` has.
fn archive(list: &Path, name: &str, class_path: &Path) -> Result<String> {
    let option = format!("-XX:SharedArchiveFile={}", list.with_file_name(name).display());
    let mut java = jdk("java");
    java.args(["-Xshare:dump", &option, &format!("-XX:SharedClassListFile={}", list.display())]);
    output_of(java.arg("-cp").arg(class_path))?;
    // A JVM that cannot use the archive must fail, not be measured without it.
    Ok(option + " -Xshare:on")
}

//! An executor's launch context, as a NodeManager receives it, is the one that Spark's AM sends.

use std::fs;
use std::path::Path;

use itest::{Am, Cluster, Daemon, JavaProgram, ScriptExecutor, Spark, logs, scratch_dir};

itest::on_both_spark_lines!(
    awkward_commands_and_files_match_stocks,
    awkward_sizes_and_class_paths_match_stocks,
);

fn awkward_commands_and_files_match_stocks(spark: &Spark) {
    let shipped = scratch_dir("shipped");
    for name in ["a b.txt", "100%.txt", "plain.txt"] {
        fs::write(shipped.join(name), name).unwrap();
    }
    let dir = shipped.display();
    let jar = JavaProgram::spark(spark, "PrintFilterParams");
    let context = compare(
        spark,
        &[
            ("--files", &format!("file:{dir}/a%20b.txt,file:{dir}/100%25.txt#percent")),
            ("--archives", &format!("{}#unpacked", jar.jar().display())),
            ("spark.yarn.dist.files", &format!("file:{dir}/plain.txt#re%20named")),
            ("spark.executor.defaultJavaOptions", "-Dsite=${spark.test.value} -Dkept=${unknown}"),
            ("spark.test.value", "grüß"),
            (
                "spark.executor.extraJavaOptions",
                r#"-Did={{APP_ID}}/{{EXECUTOR_ID}} "-Dq=a \"b\" \\c" '-Ds=$HOME "x"' -Da="it's" -De='' -Dp={{PWD}}"#,
            ),
            ("spark.executor.extraLibraryPath", "/lib one:$JAVA_HOME/\"two\""),
            ("spark.executor.limitActiveProcessorCount.enabled", "true"),
            ("spark.yarn.executor.oomKill.enabled", "false"),
            ("spark.executorEnv.ODD", "a b=c,${HOME},{{USER}}"),
            ("spark.executorEnv.EMPTY", ""),
            ("spark.executorEnv.SPARKLE", "from the settings"),
            ("spark.yarn.appMasterEnv.SPARKLE", "from the master"),
            ("spark.yarn.appMasterEnv.SPARK_ONLY_MASTER", "inherited"),
            ("spark.yarn.appMasterEnv.NOT_INHERITED", "x"),
            ("spark.network.timeout", "99s"),
            ("spark.rpc.odd", "it's \"$odd\""),
            ("spark.port.maxRetries", "7"),
            ("spark.mine.port", "${spark.test.value}"),
            ("spark.authenticate.secret", "not forwarded"),
            ("spark.ssl.ui.protocol", "TLSv1.3"),
            ("spark.ssl.ui.keyPassword", "not forwarded"),
            ("spark.admin.acls", "ann, bob,"),
            ("spark.admin.acls.groups", "ops"),
            ("spark.ui.view.acls", "*"),
            ("spark.modify.acls", "cy,ann"),
            ("spark.modify.acls.groups", "dev,*"),
            ("spark.shuffle.service.enabled", "true"),
            ("spark.yarn.shuffle.server.recovery.disabled", "true"),
        ],
    );
    assert!(context.iter().any(|line| line.starts_with("file re named FILE")), "{context:#?}");
    assert!(context.contains(&"env SPARK_ONLY_MASTER=inherited".into()), "{context:#?}");
}

fn awkward_sizes_and_class_paths_match_stocks(spark: &Spark) {
    let jar = JavaProgram::spark(spark, "PrintFilterParams");
    let jar = jar.jar().display();
    let context = compare(
        spark,
        &[
            ("--jars", &format!("{jar}#linked.jar,local:/gateway/on%20node.jar")),
            ("spark.yarn.user.classpath.first", "TRUE"),
            ("spark.yarn.populateHadoopClasspath", "true"),
            ("spark.hadoop.yarn.application.classpath", " $A/x/* ,\n${fs.defaultFS}/y"),
            ("spark.yarn.config.gatewayPath", "/gateway"),
            ("spark.yarn.config.replacementPath", "{{NODE_ROOT}}"),
            ("spark.executor.extraClassPath", "/gateway/extra:/other/*"),
            ("spark.executor.defaultExtraClassPath", "/site"),
            ("spark.executor.extraLibraryPath", "/gateway/native"),
            ("spark.yarn.appMasterEnv.SPARK_DIST_CLASSPATH", "/gateway/dist"),
            ("spark.executorEnv.CLASSPATH", "/appended"),
            ("spark.executor.extraJavaOptions", "-XX:OnOutOfMemoryError='echo %p'"),
            ("spark.executor.memory", "716800K"),
            ("spark.executor.memoryOverheadFactor", "0.3"),
            ("spark.executor.minMemoryOverhead", "100m"),
            ("spark.executor.pyspark.memory", "200m"),
            ("spark.yarn.isPython", "false"),
            ("spark.memory.offHeap.enabled", "true"),
            ("spark.memory.offHeap.size", "70000000"),
            ("spark.executor.cores", "3"),
            ("spark.yarn.executor.resource.widgets.amount", "1"),
            ("spark.authenticate", "true"),
        ],
    );
    assert!(context.iter().any(|line| line.ends_with("vCores:3, widgets: 1>")), "{context:#?}");
    assert!(context.contains(&"secret sparkCookie".into()), "{context:#?}");
}

/// Submits the same settings to both masters, and returns the context that they agree on.
#[track_caller]
fn compare(spark: &Spark, settings: &[(&str, &str)]) -> Vec<String> {
    let [ours, stock] = [Am::Yarnmaster, Am::Stock].map(|am| first_context(spark, am, settings));
    let only = |here: &[String], there: &[String]| -> Vec<String> {
        here.iter().filter(|line| !there.contains(line)).cloned().collect()
    };
    let (extra, missing) = (only(&ours, &stock), only(&stock, &ours));
    assert!(ours == stock, "only ours: {extra:#?}\nonly stock's: {missing:#?}\nours: {ours:#?}");
    ours
}

fn first_context(spark: &Spark, am: Am, settings: &[(&str, &str)]) -> Vec<String> {
    let cluster = Cluster::shared();
    let submission = cluster.submit(spark).am(am).script_executors(ScriptExecutor::Sleep);
    let submission = settings.iter().fold(submission, |submission, (name, value)| {
        if name.starts_with("--") {
            submission.option(name, value)
        } else {
            submission.conf(name, value)
        }
    });
    let mut app = submission.conf("spark.ui.enabled", false).start_interactive();
    let driver_port = app.ask("conf spark.driver.port");
    // It runs only if the NodeManager could fetch every file and bash could read the command.
    let executor = app.executor("1");
    app.wait_for("the executor to run", || executor.launch());
    app.succeed();

    let records = cluster.daemon_dir(Daemon::NodeManager(executor.node)).join("launch-contexts");
    let text = logs::read(&records.join(&executor.id))
        .replace(app.id(), "APP")
        .replace(path_text(app.dir()), "DIR")
        .replace(&executor.host, "HOST")
        .replace(&format!("port={driver_port}"), "port=PORT")
        .replace(&format!(":{driver_port}\n"), ":PORT\n");
    in_comparable_order(&text)
}

/// Evens out what Spark's AM takes from hash tables, and what differs between two submissions.
fn in_comparable_order(text: &str) -> Vec<String> {
    let sorted_list = |list: &str| {
        let mut names: Vec<_> = list.split(',').collect();
        names.sort_unstable();
        names.join(",")
    };
    let lines = text.lines().map(|line| match line.split_once('=') {
        Some((kind, acl)) if line.starts_with("acl ") => {
            format!("{kind}={:?}", acl.split(' ').map(sorted_list).collect::<Vec<_>>())
        }
        // The archive holds the submission's own settings, so its size differs.
        _ if line.starts_with("file __spark_conf__ ") => line.rsplit_once(' ').unwrap().0.into(),
        _ => line.to_owned(),
    });
    // Spark's AM also hands out its own token for the ResourceManager, which ours keeps.
    let lines = lines.filter(|line| line != "token YARN_AM_RM_TOKEN");
    let (mut words, mut rest): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("word "));
    let is_setting = |word: &String| word.starts_with("word '-Dspark.");
    words.chunk_by_mut(|a, b| is_setting(a) && is_setting(b)).for_each(<[_]>::sort);
    rest.sort();
    [words, rest].concat()
}

fn path_text(path: &Path) -> &str {
    path.to_str().unwrap()
}

use std::fs;

use super::*;

const CLIENT: bool = true;
const CLUSTER: bool = false;

/// The refusal and the warnings for `key=value` lines, in a container that holds these files.
async fn survey(
    is_client_mode: bool,
    settings: &[&str],
    files: &[(&str, &str)],
) -> (Option<String>, Vec<String>) {
    let container = tempfile::tempdir().unwrap();
    fs::create_dir(container.path().join("__spark_conf__")).unwrap();
    for (name, text) in files {
        fs::write(container.path().join(name), text).unwrap();
    }
    let pairs = settings.iter().map(|line| line.split_once('=').unwrap());
    let (spark, hadoop): (Vec<_>, Vec<_>) = pairs.partition(|(key, _)| key.starts_with("spark."));
    let (spark, hadoop) = (SparkConf::from_pairs(spark), Configuration::from_pairs(hadoop));
    let survey = Survey { spark: &spark, hadoop: &hadoop, is_client_mode };
    (survey.check().err().map(|it| it.to_string()), survey.warnings(container.path()).await)
}

fn key(line: &str) -> &str {
    line.split_once('=').unwrap().0
}

#[tokio::test]
async fn defaults_that_a_vendors_tool_writes_out_earn_no_warning() {
    let settings = [
        "hadoop.rpc.socket.factory.class.default=org.apache.hadoop.net.StandardSocketFactory",
        "hadoop.rpc.socket.factory.class.ClientProtocol=",
        "hadoop.security.credential.provider.path=jceks://file/etc/keys",
        "ipc.client.connect.max.retries= 10\n",
        "ipc.ping.interval=${minute}",
        "minute=60000",
        "yarn.client.failover-proxy-provider=\
         org.apache.hadoop.yarn.client.RequestHedgingRMFailoverProxyProvider",
        "yarn.federation.enabled=FALSE",
        "spark.metrics.conf.driver.sink.jmx.class=JmxSink",
        "spark.rpc.io.connectionTimeout=5s",
        "spark.rpc.io.mode=NIO",
        "spark.yarn.am.extraJavaOptions=-Dhdp.version=3.1 '-Dname=two words'",
        "spark.yarn.launchContainers=true",
        "spark.yarn.unmanagedAM.enabled=false",
        "spark.yarnmaster.executor.launchTimeout=1h",
        "spark.log.structuredLogging.enabled=true",
    ];
    let metrics = "#*.sink.csv.class=CsvSink\n*.sink.servlet.path=/m\nexecutor.source.jvm.class=J";
    let files = [("__spark_conf__/metrics.properties", metrics)];
    assert_eq!(survey(CLIENT, &settings, &files).await, (None, vec![]));
}

#[tokio::test]
async fn a_setting_without_effect_gets_one_warning_that_names_it_and_hides_its_value() {
    let in_both_modes = [
        "hadoop.rpc.socket.factory.class.default=hidden.SocksSocketFactory",
        "hadoop.security.credential.provider.path=jceks://file/hidden",
        "ipc.client.connect.max.retries=50",
        "yarn.client.failover-proxy-provider=hidden.Provider",
        "yarn.federation.enabled=true",
        "yarn.ipc.rpc.class=hidden.Rpc",
        "spark.metrics.conf.*.sink.graphite.class=hidden.Sink",
        "spark.metrics.conf.applicationMaster.source.jvm.class=hidden.Source",
        "spark.network.crypto.config.cipher.classes=hidden.Cipher",
        "spark.rpc.io.threads=4",
        "spark.yarnmaster.executor.launchTimeOut=1h",
    ];
    let in_client_mode = [
        "spark.log.callerContext=hidden",
        "spark.yarn.am.defaultJavaOptions=-Dlog4j.configurationFile=hidden",
        "spark.yarn.am.extraJavaOptions=-Da=b \"-javaagent:a.jar=key=hidden\"",
        "spark.yarn.appMasterEnv.SPARK_LOCAL_IP=hidden",
    ];
    for line in in_both_modes.into_iter().chain(in_client_mode) {
        let settings = [line, "spark.ssl.rpc.enabled=true"];
        let (refusal, warnings) = survey(CLIENT, &settings, &[]).await;
        let [warning] = &warnings[..] else { panic!("{line}: {warnings:?}") };
        assert!(warning.starts_with(&format!("The master ignores {}: ", key(line))), "{warning}");
        assert!(refusal.is_none() && !warning.contains("hidden"), "{warning}");
        let expected = if in_both_modes.contains(&line) { warnings } else { vec![] };
        assert_eq!(survey(CLUSTER, &settings, &[]).await, (None, expected));
    }
}

#[tokio::test]
async fn all_signs_of_a_feature_share_one_warning() {
    let settings = ["spark.metrics.conf=own.conf", "spark.yarn.metrics.namespace=team"];
    let files = [
        ("own.conf", "*.sink.csv.class=CsvSink"),
        ("log4j2.properties", ""),
        ("__spark_conf__/log4j2.properties", ""),
        ("__spark_conf__/log4j2.xml", ""),
    ];
    let (_, warnings) = survey(CLIENT, &settings, &files).await;
    let subjects: Vec<_> = warnings.iter().map(|it| it.split_once(':').unwrap().0).collect();
    assert_eq!(
        subjects,
        [
            "The master ignores spark.yarn.metrics.namespace, the file own.conf",
            "The master ignores the file log4j2.properties, the file log4j2.xml"
        ]
    );
}

#[tokio::test]
async fn what_would_be_wrong_or_unsafe_is_refused_all_at_once() {
    let settings = [
        "spark.yarn.unmanagedAM.enabled=true",
        "spark.yarn.launchContainers=false",
        "hadoop.security.saslproperties.resolver.class=site.Resolver",
    ];
    let refusal = survey(CLIENT, &settings, &[]).await.0.unwrap();
    for line in settings {
        assert!(refusal.contains(&format!("cannot follow {}: ", key(line))), "{refusal}");
    }
    // Spark itself ignores this one in cluster mode.
    assert_eq!(survey(CLUSTER, &settings[..1], &[]).await, (None, vec![]));
}

#[test]
fn a_submission_is_judged_by_its_deploy_mode_and_its_hadoop_settings() {
    let unmanaged = ("spark.yarn.unmanagedAM.enabled", "true");
    let conf = SparkConf::from_pairs([unmanaged]);
    assert!(check_submission(&conf, None, true).is_ok());
    assert!(check_submission(&conf, None, false).is_err());

    let key = "hadoop.security.saslproperties.resolver.class";
    let site = Configuration::from_pairs([(key, "site.Resolver")]);
    assert!(check_submission(&SparkConf::default(), Some(&site), false).is_err());
}

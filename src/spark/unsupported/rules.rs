//! The table. `docs/settings.md` has a row for each rule.

use Answer::{Refuse, Warn};
use Sign::{File, MetricsFile, Setting, SettingUnless};

use super::Survey;

/// Every `spark.yarnmaster.*` setting that some part of the master reads.
const OWN_SETTINGS: &[&str] = &[
    "spark.yarnmaster.executor.launchTimeout",
    "spark.yarnmaster.log.format",
    "spark.yarnmaster.log.level",
    "spark.yarnmaster.metrics.port",
    crate::spark::settings::METRICS_TOKEN,
    crate::spark::switch::KEEP_COPY,
    crate::spark::quick_close::SETTING,
];

const METRICS_PREFIX: &str = "spark.metrics.conf.";

/// One feature, which gets one message however many signs of it there are.
pub struct Rule {
    pub answer: Answer,
    pub applies: fn(Survey<'_>) -> bool,
    pub signs: &'static [Sign],
    pub reason: &'static str,
}

#[derive(PartialEq, Eq)]
pub enum Answer {
    Warn,
    Refuse,
}

/// A key is Spark's if it starts with `spark.`, and Hadoop's otherwise. An empty value is no sign.
pub enum Sign {
    /// With any value but these: the default, and those that ask for what the master does anyway.
    Setting(&'static str, &'static [&'static str]),
    /// Unless the function, given the key and the value, finds it harmless.
    SettingUnless(&'static str, fn(&str, &str) -> bool),
    /// A shipped file.
    File(&'static str),
    /// Spark's metrics file, if it has an entry for the master.
    MetricsFile,
}

impl Sign {
    pub fn is_shown_by(&self, key: &str, value: &str) -> bool {
        match self {
            _ if value.is_empty() => false,
            Setting(_, usual) => !usual.iter().any(|it| it.eq_ignore_ascii_case(value)),
            SettingUnless(_, is_harmless) => !is_harmless(key, value),
            File(_) | MetricsFile => false,
        }
    }
}

pub const RULES: &[Rule] = &[
    Rule {
        answer: Refuse,
        applies: in_client_mode,
        signs: &[Setting("spark.yarn.unmanagedAM.enabled", &["false"])],
        reason: "it puts Spark's own master inside the driver, so yarnmaster would never run",
    },
    Rule {
        answer: Refuse,
        applies: always,
        signs: &[Setting("spark.yarn.launchContainers", &["true"])],
        reason: "it starts an executor in every container that it keeps",
    },
    Rule {
        answer: Refuse,
        applies: always,
        // These three give clients what hadoop.rpc.protection says.
        signs: &[Setting(
            "hadoop.security.saslproperties.resolver.class",
            &[
                "org.apache.hadoop.security.SaslPropertiesResolver",
                "org.apache.hadoop.security.WhitelistBasedResolver",
                "org.apache.hadoop.security.IngressPortBasedResolver",
            ],
        )],
        reason: "that Java class may demand more protection than hadoop.rpc.protection does",
    },
    Rule {
        answer: Warn,
        applies: always,
        signs: &[
            Setting("yarn.federation.enabled", &["false"]),
            Setting(
                "yarn.client.failover-proxy-provider",
                &[
                    "org.apache.hadoop.yarn.client.ConfiguredRMFailoverProxyProvider",
                    "org.apache.hadoop.yarn.client.RequestHedgingRMFailoverProxyProvider",
                    "org.apache.hadoop.yarn.client.AutoRefreshRMFailoverProxyProvider",
                ],
            ),
            Setting(
                "yarn.client.failover-no-ha-proxy-provider",
                &[
                    "org.apache.hadoop.yarn.client.DefaultNoHARMFailoverProxyProvider",
                    "org.apache.hadoop.yarn.client.AutoRefreshNoHARMFailoverProxyProvider",
                ],
            ),
        ],
        reason: "it calls the addresses in yarn.resourcemanager.scheduler.address in turn, and no other",
    },
    Rule {
        answer: Warn,
        applies: always,
        signs: &[
            Setting("yarn.ipc.rpc.class", &["org.apache.hadoop.yarn.ipc.HadoopYarnProtoRPC"]),
            Setting(
                "yarn.ipc.client.factory.class",
                &["org.apache.hadoop.yarn.factories.impl.pb.RpcClientFactoryPBImpl"],
            ),
            Setting(
                "yarn.ipc.record.factory.class",
                &["org.apache.hadoop.yarn.factories.impl.pb.RecordFactoryPBImpl"],
            ),
            Setting(
                "hadoop.rpc.socket.factory.class.",
                &["org.apache.hadoop.net.StandardSocketFactory"],
            ),
        ],
        reason: "it speaks Hadoop's usual RPC, over direct TCP connections",
    },
    Rule {
        answer: Warn,
        applies: always,
        signs: &[
            Setting("ipc.client.connect.max.retries", &["10"]),
            Setting("ipc.client.connect.max.retries.on.sasl", &["5"]),
            Setting("ipc.client.connect.max.retries.on.timeouts", &["45"]),
            Setting("ipc.client.connect.retry.interval", &["1000"]),
            Setting("ipc.client.connection.maxidletime", &["10000"]),
            Setting("ipc.client.ping", &["true"]),
            Setting("ipc.client.tcpnodelay", &["true"]),
            Setting("ipc.maximum.response.length", &["134217728"]),
            Setting("ipc.ping.interval", &["60000"]),
            Setting("yarn.client.failover-retries", &["0"]),
            Setting("yarn.client.failover-retries-on-socket-timeouts", &["0"]),
            Setting("yarn.client.max-cached-nodemanagers-proxies", &["0"]),
            Setting("spark.buffer.size", &["65536"]),
            Setting("spark.network.crypto.config.", &[]),
            Setting("spark.network.sasl.maxEncryptedBlockSize", &["64k"]),
            Setting("spark.rpc.lookupTimeout", &["120s", "120"]),
            SettingUnless("spark.rpc.io.", is_usual_rpc_io),
        ],
        reason: "such tuning is for Java's clients, and still holds for the driver and the executors",
    },
    Rule {
        answer: Warn,
        // No other password is of use to the master.
        applies: |survey| survey.spark.reader().is_on("spark.ssl.rpc.enabled"),
        signs: &[Setting("hadoop.security.credential.provider.path", &[])],
        reason: "it takes the trust store's password only from Spark's settings or the environment",
    },
    Rule {
        answer: Warn,
        applies: always,
        signs: &[
            SettingUnless(METRICS_PREFIX, |key, _| !is_our_metric(&key[METRICS_PREFIX.len()..])),
            Setting("spark.yarn.metrics.namespace", &[]),
            MetricsFile,
        ],
        reason: "no sink gets the applicationMaster metrics; spark.yarnmaster.metrics.port serves \
                 them to Prometheus. Those of the driver and the executors go on",
    },
    Rule {
        answer: Warn,
        applies: in_client_mode,
        signs: &[
            SettingUnless("spark.yarn.am.defaultJavaOptions", has_only_plain_properties),
            SettingUnless("spark.yarn.am.extraJavaOptions", has_only_plain_properties),
        ],
        reason: "it is no JVM, so agents, JMX, log4j and JVM flags have no effect. \
                 Settings can still refer to the -D values",
    },
    Rule {
        answer: Warn,
        applies: in_client_mode,
        signs: &[
            File("log4j2.properties"),
            File("log4j2.xml"),
            File("log4j2.json"),
            File("log4j2.yaml"),
            File("log4j2.yml"),
        ],
        reason: "its own log goes to standard error, as spark.yarnmaster.log.level and .format say",
    },
    Rule {
        answer: Warn,
        applies: in_client_mode,
        signs: &[Setting("spark.log.callerContext", &[])],
        reason: "its own calls appear in Hadoop's audit logs without a caller context",
    },
    Rule {
        answer: Warn,
        applies: in_client_mode,
        signs: &[
            Setting("spark.yarn.appMasterEnv.SPARK_LOCAL_HOSTNAME", &[]),
            Setting("spark.yarn.appMasterEnv.SPARK_LOCAL_IP", &[]),
        ],
        reason: "it registers under its NodeManager's host name. Executors still inherit the variable",
    },
    Rule {
        answer: Warn,
        applies: always,
        signs: &[SettingUnless("spark.yarnmaster.", |key, _| OWN_SETTINGS.contains(&key))],
        reason: "this version of yarnmaster has no such setting",
    },
];

fn always(_: Survey<'_>) -> bool {
    true
}

/// In cluster mode the container holds the driver's JVM, which follows such settings itself.
fn in_client_mode(survey: Survey<'_>) -> bool {
    survey.is_client_mode
}

/// Whether an entry of the metrics settings is for the master. The servlet is on by default, and
/// Spark's master does not serve it.
pub fn is_our_metric(key: &str) -> bool {
    let entry = key.strip_prefix("*.").or_else(|| key.strip_prefix("applicationMaster."));
    entry.is_some_and(|entry| !entry.starts_with("sink.servlet."))
}

fn is_usual_rpc_io(key: &str, value: &str) -> bool {
    match key.trim_start_matches("spark.rpc.io.") {
        // The master follows the first two. The rest are for servers and for block transfers.
        "connectionTimeout" | "connectionCreationTimeout" => true,
        "backLog" | "serverThreads" | "maxRetries" | "retryWait" => true,
        "mode" => value.eq_ignore_ascii_case("nio"),
        "enableTcpKeepAlive" => value.eq_ignore_ascii_case("false"),
        "preferDirectBufs" => value.eq_ignore_ascii_case("true"),
        "numConnectionsPerPeer" => value == "1",
        _ => false,
    }
}

fn has_only_plain_properties(_key: &str, options: &str) -> bool {
    let words = options.split_whitespace().map(|word| word.trim_start_matches(['"', '\'']));
    words.filter(|word| word.starts_with('-')).all(|word| {
        let is_for_jvm = ["-Dlog4j", "-Dcom.sun.management"].iter().any(|it| word.starts_with(it));
        word.starts_with("-D") && !is_for_jvm
    })
}

use super::*;
use crate::spark::conf::SparkConf;
use crate::yarn::master_expiry;

#[test]
fn the_log_follows_our_settings_before_sparks_and_metrics_are_off() {
    let structured = "log.structuredLogging.enabled=true";
    for (settings, level, format) in [
        (String::new(), LogLevel::Info, LogFormat::Text),
        (format!("{structured} yarnmaster.log.level=WARN"), LogLevel::Warn, LogFormat::Json),
        (format!("{structured} yarnmaster.log.format=text"), LogLevel::Info, LogFormat::Text),
    ] {
        let conf = SparkConf::of(&settings);
        assert_eq!(log(&conf.reader()), LogSettings { level, format });
        assert!(metrics(&conf.reader()).is_none());
    }
    let conf = SparkConf::of("yarnmaster.log.level=trace yarnmaster.metrics.port=http");
    let reader = conf.reader();
    assert_eq!((log(&reader), metrics(&reader).is_some()), (LogSettings::default(), false));
    let mistakes = reader.finish().unwrap_err().to_string();
    assert!(mistakes.contains(LogLevel::CHOICES) && mistakes.contains(Ports::FORM), "{mistakes}");
}

#[test]
fn the_first_target_and_the_failure_limit_follow_the_kind_of_allocation() {
    let dynamic = "dynamicAllocation.enabled=true";
    for (settings, first_target, failure_limit) in [
        ("".to_owned(), 2, 3),
        ("executor.instances=5".to_owned(), 5, 10),
        ("executor.instances=5 yarn.max.executor.failures=1".to_owned(), 5, 1),
        (dynamic.to_owned(), 0, i32::MAX as u32),
        (
            format!("{dynamic} dynamicAllocation.minExecutors=3 dynamicAllocation.maxExecutors=4"),
            3,
            8,
        ),
        (
            format!("{dynamic} dynamicAllocation.initialExecutors=1 executor.instances=6"),
            6,
            i32::MAX as u32,
        ),
    ] {
        let conf = SparkConf::of(&settings);
        let reader = conf.reader();
        let read = (initial_executors(&reader), max_executor_failures(&reader));
        assert_eq!(read, (first_target, failure_limit), "{settings}");
        reader.finish().unwrap();
    }
}

#[test]
fn heartbeats_come_twice_within_the_expiry_and_answers_within_the_shorter_time_out() {
    let conf = SparkConf::of(
        "yarn.scheduler.heartbeat.interval-ms=1h network.timeout=30 rpc.askTimeout=5m",
    );
    let hadoop =
        Configuration::from_pairs([("yarn.am.liveness-monitor.expiry-interval-ms", "12s")]);
    let settings =
        allocator_settings(&conf.reader(), &conf.reader(), master_expiry(&hadoop).unwrap());
    assert_eq!((settings.idle_interval.as_secs(), settings.driver_patience.as_secs()), (6, 30));
}

#[test]
fn the_intervals_and_the_launch_limit_that_the_user_set_are_taken() {
    let read = |settings| {
        let conf = SparkConf::of(settings);
        let reader = conf.reader();
        let pace = allocator_settings(&reader, &reader, Duration::from_secs(600));
        let initial = pace.initial_interval.map(|time| time.as_millis());
        (pace.idle_interval.as_millis(), initial, launch_slots(&reader).get())
    };
    assert_eq!(read(""), (3000, None, 25));
    let chosen = "yarn.scheduler.heartbeat.interval-ms=10s yarn.containerLauncherMaxThreads=4 \
                  yarn.scheduler.initial-allocation.interval=500";
    assert_eq!(read(chosen), (10_000, Some(500), 4));
}

#[test]
fn the_attempt_limit_is_the_one_that_the_resource_manager_applies() {
    let limit = |settings, site: &[(&str, &str)]| {
        let hadoop = Configuration::from_pairs(site.iter().copied());
        ending(&SparkConf::of(settings).reader(), &hadoop, 1).unwrap().attempts.limit
    };
    assert_eq!(limit("", &[]), 2);
    assert_eq!(limit("yarn.maxAppAttempts=1", &[]), 1);
    assert_eq!(limit("yarn.maxAppAttempts=9", &[]), 2);
    assert_eq!(limit("yarn.maxAppAttempts=0", &[("yarn.resourcemanager.am.max-attempts", "4")]), 4);
    assert_eq!(
        limit("yarn.maxAppAttempts=9", &[("yarn.resourcemanager.am.global.max-attempts", "7")]),
        7
    );
}

#[test]
fn the_history_url_may_refer_to_hadoops_settings() {
    let conf =
        SparkConf::of("yarn.historyServer.address=${hadoopconf-a.host}:18080/${hadoopconf-b}");
    let hadoop = Configuration::from_pairs([("a.host", "history")]);
    assert_eq!(
        history_url(&conf.reader(), &hadoop, "application_1_0001/2"),
        "history:18080/${hadoopconf-b}/history/application_1_0001/2"
    );
    assert_eq!(history_url(&SparkConf::of("").reader(), &hadoop, "application_1_0001/2"), "");
}

#[test]
fn a_driver_counts_as_awaiting_executors_only_if_it_surely_does() {
    for (settings, awaits) in [
        ("", true),
        ("dynamicAllocation.enabled=true", false),
        ("dynamicAllocation.enabled=true dynamicAllocation.minExecutors=1", true),
        ("scheduler.minRegisteredResourcesRatio=0", false),
        ("scheduler.maxRegisteredResourcesWaitingTime=1ms", false),
    ] {
        let conf = SparkConf::of(settings);
        assert_eq!(driver_awaits_executors(&conf.reader()), awaits, "{settings}");
    }
}

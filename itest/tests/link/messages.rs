//! Every message, in both directions, through the classes of both Spark lines.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itest::link::with;
use itest::{Spark, on_both_spark_lines};
use yarnmaster::allocator::{ExecutorId, Host, Loss, ProfileId};
use yarnmaster::spark::rpc::{Incoming, LinkSettings};

use crate::driver::{Driver, Master, SECRET, block_on, link_settings};

on_both_spark_lines!(
    the_driver_understands_our_calls,
    we_understand_the_drivers_calls,
    failures_on_either_side_leave_the_link_open,
);

async fn linked(spark: &Spark) -> (Driver, Master) {
    let mut driver = Driver::new(spark);
    let port = driver.listen(&vec![]).await;
    let master = driver.register(&link_settings(port, &vec![], SECRET)).await;
    (driver, master)
}

pub fn loss(message: &str) -> Loss {
    Loss {
        executor: ExecutorId(5),
        exit_status: -104,
        caused_by_app: true,
        message: message.into(),
    }
}

fn the_driver_understands_our_calls(spark: &Spark) {
    block_on(async {
        let (mut driver, Master { link, calls: _calls }) = linked(spark).await;
        let pairs: Vec<_> = (1..=4).map(|n| (format!("k{n}"), format!("v{n}"))).collect();
        for count in 0..=4 {
            link.add_web_ui_filter("a.Filter", &pairs[..count], "/proxy/app");
            let shown: Vec<_> = pairs[..count].iter().map(|(k, v)| format!("{k} -> {v}")).collect();
            let expected = format!("AddWebUIFilter(a.Filter,Map({}),/proxy/app)", shown.join(", "));
            assert_eq!(driver.ask("next").await, expected);
        }
        link.announce_process(1 << 40, "node:8042", 2, &pairs[..1]);
        link.remove_executor(&loss("too large"));
        link.decommission_host("node");
        link.flush().await;
        assert_eq!(
            driver.ask("next").await,
            "[1099511627776, yarn-am, node:8042, 2, Map(k1 -> v1)]"
        );
        assert_eq!(driver.ask("next").await, "5 -104 true too large");
        assert_eq!(driver.ask("next").await, "DecommissionExecutorsOnHost(node)");

        assert_eq!(link.last_executor_id().await.unwrap(), ExecutorId(41));
        assert_eq!(link.delegation_tokens().await.unwrap(), None);
        driver.ask("tokens\t3").await;
        assert_eq!(link.delegation_tokens().await.unwrap(), Some(vec![7; 3]));
        let [one, two] = [1, 2].map(ExecutorId);
        assert!(link.is_executor_alive(one).await.unwrap());
        assert!(!link.is_executor_alive(two).await.unwrap());
        driver.assert_no_errors();
    });
}

fn we_understand_the_drivers_calls(spark: &Spark) {
    block_on(async {
        let (mut driver, mut master) = linked(spark).await;
        for count in [0, 1, 2, 3, 4, 5, 5000] {
            check_request(&mut driver, &mut master, "immutable.Map", count).await;
        }
        for kind in ["immutable.HashMap", "immutable.TreeMap", "immutable.ListMap", "WithDefault"] {
            for count in [0, 7] {
                check_request(&mut driver, &mut master, kind, count).await;
            }
        }
        let mut kinds = vec![
            "varargs",
            "immutable.List",
            "immutable.Vector",
            "immutable.Stream",
            "immutable.Queue",
        ];
        kinds.extend(match driver.jars.version() {
            (3, _) => {
                &["mutable.ArrayBuffer", "mutable.ListBuffer", "mutable.ArraySeq", "mutable.Queue"]
                    [..]
            }
            _ => &["immutable.LazyList"],
        });
        let sizes = kinds.into_iter().flat_map(|kind| [1, 2, 100].map(|count| (kind, count)));
        for (kind, count) in sizes.chain([("immutable.Vector", 5000)]) {
            let call = driver.call(&mut master, &format!("kill\t{kind}\t{count}")).await;
            let Incoming::KillExecutors(ids, ack) = call else { panic!("{call:?}") };
            assert_eq!(ids, (1..=count).map(ExecutorId).collect::<Vec<_>>(), "{kind}");
            ack.send();
            assert_eq!(driver.reply().await, "true");
        }

        driver.ask("tokens\t3").await;
        assert!(matches!(master.next().await, Incoming::UpdateTokens(tokens) if tokens == [7; 3]));
        driver.ask("shutdown\t3").await;
        assert!(matches!(master.next().await, Incoming::Shutdown { exit_code: 3 }));
        check_request(&mut driver, &mut master, "immutable.Map", 0).await;
        driver.assert_no_errors();
        driver.ask("stop").await;
        assert!(master.calls.recv().await.is_none());
        let error = master.link.last_executor_id().await.unwrap_err().to_string();
        assert!(error.ends_with("the connection is closed"), "{error}");
    });
}

pub async fn check_request(driver: &mut Driver, master: &mut Master, kind: &str, count: u32) {
    let call = driver.call(master, &format!("request\t{kind}\t{count}")).await;
    let Incoming::RequestExecutors(request, ack) = call else { panic!("{call:?}") };
    ack.send();
    assert_eq!(driver.reply().await, "true");

    let hosts: BTreeMap<Host, u32> = (1..=count).map(|n| (format!("host{n}").into(), n)).collect();
    assert_eq!(request.excluded_hosts, hosts.keys().cloned().collect::<BTreeSet<_>>());
    assert_eq!(request.tasks_per_host, [(ProfileId(0), hosts)].into(), "{kind}");
    assert_eq!(request.locality_tasks, [(ProfileId(0), 9), (ProfileId(1), 0)].into());
    let [(plain, 1), (large, 2), (tasks_only, 3)] = &request.profiles[..] else {
        panic!("{:?}", request.profiles)
    };
    assert_eq!(
        (plain.id, plain.executor["memory"], plain.max_tasks_per_executor),
        (ProfileId(0), 1024, Some(1))
    );
    let amounts = [
        ("cores", 4),
        ("memory", 2048),
        ("memoryOverhead", 1024),
        ("pyspark.memory", 3072),
        ("gpu", 1),
    ];
    assert_eq!(large.executor, amounts.map(|(name, amount)| (name.into(), amount)).into());
    assert_eq!(large.task, [("cpus".into(), 2.0), ("gpu".into(), 0.5)].into());
    assert_eq!((tasks_only.executor.len(), tasks_only.task["cpus"]), (0, 3.0));
}

fn failures_on_either_side_leave_the_link_open(spark: &Spark) {
    block_on(async {
        let mut driver = Driver::new(spark);
        let port = driver.listen(&with(vec![], "spark.rpc.io.connectionTimeout", "3s")).await;
        let settings = link_settings(port, &vec![], SECRET);
        let mut master = driver.register(&settings).await;

        let reply = driver.ask("unknown").await;
        assert!(reply.starts_with("failed") && reply.contains("KillExecutorsOnHost"), "{reply}");
        drop(driver.call(&mut master, "loss\t5").await);
        assert!(driver.reply().await.contains("has no answer"));
        let error = master.link.is_executor_alive(ExecutorId(0)).await.unwrap_err().to_string();
        assert!(error.ends_with("IllegalStateException: there is no executor 0"), "{error}");

        // The driver would hang up on a link that is silent for this long while it waits.
        let call = driver.call(&mut master, "loss\t5").await;
        let Incoming::LossReason(ExecutorId(5), answer) = call else { panic!("{call:?}") };
        tokio::time::sleep(Duration::from_secs(7)).await;
        answer.send(&loss("late"));
        assert_eq!(driver.reply().await, "-104 true late");

        let hasty = LinkSettings { ask_timeout: Duration::from_millis(50), ..settings.clone() };
        let link = driver.connect(&hasty).await.unwrap().link;
        let error = link.is_executor_alive(ExecutorId(99)).await.unwrap_err().to_string();
        assert!(error.ends_with("no answer within 50ms"), "{error}");

        driver.ask("stop").await;
        let error = driver.connect(&settings).await.err().unwrap().to_string();
        let expected =
            format!("cannot connect to the driver at 127.0.0.1:{port}: Connection refused");
        assert!(error.starts_with(&expected), "{error}");
    });
}

//! Where the master looks for the ResourceManager and the driver.

use std::fs;

use itest::{ClusterSpec, Daemon, Port, Spark};

const SCHEDULER: &str = "yarn.resourcemanager.scheduler.address";

#[test]
fn a_final_address_in_a_nodes_included_file_wins_and_it_and_the_drivers_may_be_ipv6() {
    // Every site file but the ResourceManager's names a socket on which nothing listens.
    let cluster = ClusterSpec::default()
        .nodes(1)
        .set(SCHEDULER, "127.0.0.1:${itest.spare-port}")
        .set_on(Daemon::ResourceManager(0), SCHEDULER, "[::1]:${itest.spare-port}")
        .start();
    let conf = cluster.conf_dir(Some(Daemon::NodeManager(0)));
    let address = format!("[::1]:{}", cluster.port(Port::Spare(0)));
    let property = format!("<name>{SCHEDULER}</name><value>{address}</value><final>true</final>");
    let included = format!("<configuration><property>{property}</property></configuration>");
    fs::write(conf.join("scheduler.xml"), included).unwrap();
    let site = fs::read_to_string(conf.join("yarn-site.xml")).unwrap();
    let including = "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\
        <xi:include href='scheduler.xml'/>";
    fs::write(conf.join("yarn-site.xml"), site.replace("<configuration>", including)).unwrap();

    let mut app = cluster
        .submit(&Spark::v4())
        // Puts the node's settings on the master's class path.
        .conf("spark.yarn.populateHadoopClasspath", true)
        .conf("spark.driver.host", "[::1]")
        .conf("spark.driver.bindAddress", "::1")
        .start_interactive();
    app.check_shuffle();
    assert!(app.executor("1").launch_script.contains("CoarseGrainedScheduler@[::1]:"));
    app.succeed();
}

//! Spark moves its blocks off executors that YARN is about to take away.

use itest::{App, Cluster, ClusterSpec, Container, Run, Spark};

const LABEL: &str = "spot";
const LABELLED_NODES: [usize; 2] = [1, 2];

#[test]
fn blocks_move_off_labelled_nodes_that_drain_or_face_preemption() {
    let cluster = labelled_cluster();
    commands_keep_to_the_label(&cluster);

    let (mut app, holder) = app_with_blocks_on_one_of_two_executors(&cluster, &Spark::v4());
    cluster.command_rm(&format!("announce-preemption {}", holder.id));
    the_executor_leaves_its_blocks_behind(&mut app);
    is_replaced_and_succeeds(app);

    let (mut app, holder) = app_with_blocks_on_one_of_two_executors(&cluster, &Spark::v3());
    cluster.drain(&[holder.node]);
    the_executor_leaves_its_blocks_behind(&mut app);
    // The only room for a replacement is on the node that comes back.
    cluster.drain(&[]);
    is_replaced_and_succeeds(app);
}

/// The master, which asks for no label, can only run on the first node.
fn labelled_cluster() -> Cluster {
    let capacity =
        |queue| format!("yarn.scheduler.capacity.{queue}.accessible-node-labels.{LABEL}.capacity");
    let cluster = ClusterSpec::default()
        .rm_control()
        .set("yarn.node-labels.enabled", true)
        .set("yarn.node-labels.fs-store.root-dir", "file://${itest.dir}/labels")
        .set(&capacity("root"), 100)
        .set(&capacity("root.default"), 100)
        .start();
    cluster.rm_admin(&["-addToClusterNodeLabels", LABEL]);
    let labels = LABELLED_NODES.map(|node| format!("{}={LABEL}", cluster.node_host(node)));
    cluster.rm_admin(&["-replaceLabelsOnNode", &labels.join(" ")]);
    cluster
}

/// It is here to save the start of another cluster with labels.
fn commands_keep_to_the_label(cluster: &Cluster) {
    let flags = ["--label", LABEL, "--executors", "3", "--", "true"];
    let run = Run::start(cluster, &cluster.run_command(flags));
    assert_eq!(run.finish(), 0);
    let nodes = Vec::from_iter(run.executors().iter().map(|executor| executor.node));
    assert!(nodes.len() == 3 && nodes.iter().all(|it| LABELLED_NODES.contains(it)), "{nodes:?}");
}

fn app_with_blocks_on_one_of_two_executors<'a>(
    cluster: &'a Cluster,
    spark: &Spark,
) -> (App<'a>, Container) {
    let mut app = cluster
        .submit(spark)
        .one_executor_per_node()
        .conf("spark.yarn.executor.nodeLabelExpression", LABEL)
        .conf("spark.decommission.enabled", true)
        .conf("spark.storage.decommission.enabled", true)
        .conf("spark.storage.decommission.rddBlocks.enabled", true)
        .conf("spark.storage.decommission.shuffleBlocks.enabled", true)
        .conf("spark.storage.decommission.replicationReattemptInterval", "500ms")
        .start_interactive();
    assert_eq!(app.ask("store"), "[1]");
    app.ask("total 2");
    app.wait_for_executors(2);
    let holder = app.executor("1");
    (app, holder)
}

fn the_executor_leaves_its_blocks_behind(app: &mut App) {
    let reason = app.loss_reason("1");
    assert!(reason.contains("decommission"), "{reason}");
    assert_eq!(app.ask("makers"), "[1]", "blocks were computed again");
}

fn is_replaced_and_succeeds(mut app: App) {
    assert_eq!(app.wait_for_executors(2), ["2", "3"]);
    app.wait_for_running_executors(2);
    assert!(app.executors().iter().all(|executor| LABELLED_NODES.contains(&executor.node)));
    app.succeed();
}

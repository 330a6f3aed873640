//! Executors outlive their master.

use itest::{Cluster, Run, Signal, wait_until};

use super::{Puppets, ids, running};

#[test]
fn a_new_attempt_adopts_the_running_executors_and_knows_the_finished_ones() {
    let (cluster, puppets) = (Cluster::shared(), Puppets::new());
    let run = Run::start(cluster, &puppets.command(cluster, "-n 4"));
    let first = [1, 2, 3, 4].map(|id| running(&run, id));
    let survivor = first[3].process().unwrap();

    // Executor 1 finishes and 2 fails. The ledger that lets 5 start holds the end of both.
    puppets.exit(1, 0);
    run.wait_for_log("exited normally");
    puppets.exit(2, 9);
    let replacement = running(&run, 5);
    assert_eq!(replacement.stdout(), first[1].stdout());
    let progress = ["failed (exit status 9).", "Executors: 3 of 3 running, 1 finished, 1 failed."];
    wait_until("the progress", || progress.iter().all(|line| run.stderr().contains(line)));
    // YARN keeps only containers that their nodes have reported.
    for container in [&first[2], &first[3], &replacement] {
        wait_until("YARN to know that it runs", || cluster.has_seen_running(&container.id));
    }

    // Executor 3 finishes while no master listens.
    let master = run.masters()[0].process().unwrap();
    master.signal(Signal::SIGSTOP);
    puppets.exit(3, 0);
    wait_until("executor 3 to exit", || first[2].process().is_none());
    master.signal(Signal::SIGKILL);

    run.wait_for_log("Adopted executor 4 ");
    run.wait_for_log("Adopted executor 5 ");
    assert!(survivor.is_alive());
    let printed = |arguments: &str| {
        let output = cluster.yarnmaster(arguments.split(' ')).arg(run.id()).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    // The columns are profile, target, pending, starting and running.
    let status = || Vec::from_iter(printed("status").split_whitespace()).join(" ");
    wait_until("the adopted executors to show", || status().contains(" 0 2 0 0 2 "));
    assert_eq!(printed("logs --executor 4 --file stdout"), first[3].stdout());
    puppets.exit(5, 9);
    assert_eq!(running(&run, 6).stdout(), first[1].stdout());
    puppets.exit(4, 0);
    puppets.exit(6, 0);
    assert_eq!(run.finish(), 0);
    assert_eq!((ids(&run), run.masters().len()), (vec![1, 2, 3, 4, 5, 6], 2));

    let record = run.masters()[1].record();
    let adopted = record.executors().find(|executor| executor.id == 4).unwrap();
    assert_eq!(adopted.placement.container, first[3].id);
    assert!(adopted.launched_at.is_some() && adopted.exit.is_some(), "{adopted:?}");
}

//! What YARN is told at the end of an attempt, and whether the staging files may go.

use std::iter::repeat_n;
use std::time::{Duration, SystemTime};

use itest::fake::{self, Call, Cluster, Fault, Gate};
use yarnmaster::master::{Attempts, Fate, Outcome, exit_code};
use yarnmaster::yarn::protos::FinalApplicationStatusProto::{AppFailed, AppSucceeded};

use crate::attempt::{Attempt, Setup};
use crate::client::{SHORT_CALLS, throw};

fn told(attempt: &Attempt) -> Option<fake::Outcome> {
    attempt.yarn.with(|cluster| cluster.outcome.clone()).filter(|outcome| outcome.confirmed)
}

fn tried_to_unregister(attempt: &Attempt) -> bool {
    attempt.yarn.with(|cluster| cluster.calls(Call::Finish) > 0)
}

#[tokio::test]
async fn unregistering_outlasts_calls_that_time_out() {
    let mut attempt = Setup::default().hadoop(SHORT_CALLS.0, SHORT_CALLS.1).start(1).await;
    attempt.yarn.script(Call::Finish, repeat_n(Fault::HoldRequest(Gate::default()), 2));
    attempt.stop(Outcome::success());
    assert_eq!(attempt.end().await.1, Fate::ApplicationEnded);
    let told = told(&attempt).unwrap();
    assert_eq!((told.status, &*told.history_url), (AppSucceeded, "history"));
}

#[tokio::test]
async fn a_held_heartbeat_does_not_keep_the_master_from_unregistering() {
    let mut attempt = Attempt::with_executors(1).await;
    attempt.yarn.script(Call::Allocate, [Fault::HoldReply(Gate::default())]);
    attempt.until_every_fault_is_played().await;
    attempt.stop(Outcome::success());
    assert_eq!(attempt.end().await.1, Fate::ApplicationEnded);
    assert_eq!(told(&attempt).unwrap().status, AppSucceeded);
}

#[tokio::test]
async fn staging_is_kept_if_a_success_could_not_be_reported() {
    let setup = Setup::default().hadoop(SHORT_CALLS.0, SHORT_CALLS.1);
    let mut attempt = setup.hadoop("yarn.resourcemanager.connect.max-wait.ms", 1000).start(1).await;
    attempt.yarn.with(|cluster| cluster.active = None);
    attempt.stop(Outcome::success());
    assert_eq!(attempt.end().await.1, Fate::MayRunAgain);
}

#[tokio::test]
async fn an_attempt_that_yarn_has_dropped_reports_nothing_and_keeps_staging() {
    // Even the last by number: a preempted attempt does not count toward the limit.
    let mut setup = Setup::default();
    setup.attempts.number = 2;
    let mut attempt = setup.start(1).await;
    attempt.grow_to(1).await;
    attempt.yarn.with(|cluster| cluster.knows_attempt = false);
    assert_eq!(attempt.end().await.1, Fate::MayRunAgain);
    assert!(attempt.yarn.with(|cluster| cluster.outcome.is_none()));
}

#[tokio::test]
async fn staging_goes_when_the_application_is_killed_during_its_first_attempt() {
    let mut attempt = Attempt::with_executors(1).await;
    // The signal that follows the kill finds a heartbeat under way.
    attempt.yarn.script(Call::Allocate, [Fault::HoldRequest(Gate::default())]);
    attempt.until_every_fault_is_played().await;
    attempt.yarn.with(Cluster::kill_application);
    attempt.stop(Outcome::ended_by_yarn(exit_code::STOPPED_EARLY, "SIGTERM"));
    assert_eq!(attempt.end().await.1, Fate::ApplicationEnded);
}

#[tokio::test]
async fn a_refused_request_ends_the_application_at_once_with_the_reason() {
    let mut attempt = Setup::default().start(1).await;
    let refusal = throw("InvalidLabelResourceRequestException", "no such label");
    attempt.yarn.script(Call::Allocate, [refusal]);
    assert_eq!(attempt.end().await.1, Fate::ApplicationEnded);
    let told = told(&attempt).unwrap();
    assert_eq!(told.status, AppFailed);
    assert!(told.diagnostics.ends_with("no such label"), "{told:?}");
}

#[tokio::test]
async fn a_failure_ends_the_application_only_if_yarn_would_not_retry() {
    let hour = Some(Duration::from_secs(3600));
    for (number, window, failed_hours_ago, is_last) in [
        (1, None, &[][..], false),
        (2, None, &[], true),
        (3, hour, &[4, 2], false),
        (3, hour, &[4, 0], true),
    ] {
        let ago = |hours| SystemTime::now() - Duration::from_secs(3600) * hours;
        let earlier_failures = failed_hours_ago.iter().copied().map(ago).collect();
        let attempts = Attempts { number, limit: 2, is_sole: false, window, earlier_failures };
        let mut attempt = Setup { attempts, ..Setup::default() }.start(1).await;
        attempt.stop(Outcome::failure(exit_code::EXECUTOR_FAILURES, "why"));
        let may_delete_staging = attempt.end().await.1 == Fate::ApplicationEnded;
        let case = format!("attempt {number} after failures {failed_hours_ago:?} hours ago");
        assert_eq!([may_delete_staging, tried_to_unregister(&attempt)], [is_last; 2], "{case}");
    }
}

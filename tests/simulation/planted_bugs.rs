//! Each check catches the bug that it is there for.

use yarnmaster::allocator::*;

use crate::checks::Violation::{self, *};
use crate::fixtures::secs;
use crate::model::Saboteur;
use crate::seeds::simulate;

#[track_caller]
fn assert_caught(violation: Violation, saboteur: Saboteur) {
    let seed = (0..2000).find(|&seed| simulate(seed, saboteur, false).1 == Err(violation));
    let seed = seed.unwrap_or_else(|| panic!("no seed showed {violation:?}"));
    assert_eq!(
        simulate(seed, Saboteur::NONE, false).1,
        Ok(()),
        "seed {seed} fails without the bug"
    );
}

fn on_events(event: fn(Event) -> Option<Event>) -> Saboteur {
    Saboteur { event, ..Saboteur::NONE }
}

/// Rewrites the actions that match a pattern.
macro_rules! edit {
    ($pattern:pat => $change:expr) => {
        Saboteur {
            action: |mut action, out| {
                if let $pattern = &mut action {
                    $change;
                }
                out.push(action);
            },
            ..Saboteur::NONE
        }
    };
}

/// Emits the actions that match a pattern this many times.
macro_rules! repeat {
    ($pattern:pat, $times:expr) => {
        Saboteur {
            action: |action, out| {
                let times = if matches!(action, $pattern) { $times } else { 1 };
                out.extend(std::iter::repeat_n(action, times));
            },
            ..Saboteur::NONE
        }
    };
}

#[test]
fn forgotten_releases_are_caught() {
    assert_caught(ContainerLeaked, edit!(Action::Heartbeat(call) => call.releases.clear()));
}

#[test]
fn a_second_launch_is_caught() {
    assert_caught(ContainerLaunchedTwice, repeat!(Action::Launch(_), 2));
}

#[test]
fn ids_that_start_over_in_a_new_attempt_are_caught() {
    assert_caught(ExecutorIdReused, edit!(Action::Launch(launch) => launch.executor.0 -= 7));
}

#[test]
fn ignoring_the_drivers_exclusions_is_caught() {
    let bug = on_events(|event| match event {
        Event::Demand(Demand { targets, .. }) => {
            Some(Event::Demand(Demand { targets, ..Demand::default() }))
        }
        other => Some(other),
    });
    assert_caught(LaunchedOnExcludedHost, bug);
}

#[test]
fn one_executor_too_many_is_caught() {
    let bug = on_events(|mut event| {
        if let Event::Demand(demand) = &mut event {
            demand.targets[0].executors += 1;
        }
        Some(event)
    });
    assert_caught(LaunchedBeyondTarget, bug);
}

#[test]
fn releasing_a_healthy_executor_is_caught() {
    let bug = on_events(|event| match event {
        Event::Liveness { executor, .. } => Some(Event::Liveness { executor, alive: false }),
        other => Some(other),
    });
    assert_caught(ReleasedLiveExecutor, bug);
}

#[test]
fn a_missing_answer_is_caught() {
    assert_caught(QuestionUnanswered, repeat!(Action::AnswerLoss(_), 0));
}

#[test]
fn a_late_answer_is_caught() {
    assert_caught(QuestionUnanswered, Saboteur { timeout: |at| at + secs(6), ..Saboteur::NONE });
}

#[test]
fn a_second_answer_is_caught() {
    assert_caught(AnswerWithoutQuestion, repeat!(Action::AnswerLoss(_), 2));
}

#[test]
fn a_crash_reported_as_a_release_is_caught() {
    assert_caught(WrongExitStatus, edit!(Action::AnswerLoss(loss) => loss.exit_status = -100));
}

#[test]
fn two_calls_at_once_are_caught() {
    assert_caught(HeartbeatsOverlap, repeat!(Action::Heartbeat(_), 2));
}

#[test]
fn giving_up_on_one_lost_call_is_caught() {
    let bug = on_events(|event| match event {
        Event::Heartbeat(Err(HeartbeatError::Lost(error))) => {
            Some(Event::Heartbeat(Err(HeartbeatError::Refused(error))))
        }
        other => Some(other),
    });
    assert_caught(GaveUpWithoutCause, bug);
}

#[test]
fn a_timer_in_the_past_is_caught() {
    assert_caught(TimerSpins, Saboteur { timeout: |at| at - secs(1), ..Saboteur::NONE });
}

#[test]
fn overlooking_a_restart_of_the_resource_manager_is_caught() {
    let bug = on_events(|event| match event {
        Event::Heartbeat(Err(HeartbeatError::Reregistered(_))) => {
            Some(Event::Heartbeat(Ok(HeartbeatReply::default())))
        }
        other => Some(other),
    });
    assert_caught(TargetNotReached, bug);
}

#[test]
fn taking_a_lost_call_for_delivered_is_caught() {
    let bug = on_events(|event| match event {
        Event::Heartbeat(Err(HeartbeatError::Lost(_))) => {
            Some(Event::Heartbeat(Ok(HeartbeatReply::default())))
        }
        other => Some(other),
    });
    assert_caught(ContainerLingers, bug);
}

#[test]
fn requests_that_are_never_cancelled_are_caught() {
    let bug = edit!(Action::Heartbeat(call) => call.asks.retain(|ask| ask.count > 0));
    assert_caught(RequestLingers, bug);
}

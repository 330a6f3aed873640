//! A made-up report, for tests and the benchmark.

use super::Report;
use crate::allocator::ApplicationId;
use crate::control::record::View;
use crate::yarn::FinalStatus;
use crate::yarn::client::{Application, Attempt, LogAggregation, State};

/// An application with an attempt for each view. It has succeeded if the last view has an end.
pub fn report(views: Vec<View>) -> Report {
    let started_ms = views.first().map_or(0, |view| view.started_at.saturating_sub(2000));
    let finished_ms = views.last().and_then(|view| Some(view.ending.as_ref()?.at));
    let now = views.last().map_or(0, |view| view.updated_at.saturating_add(5000));
    let last = views.len() as i32;
    let application = Application {
        id: ApplicationId { cluster_timestamp: 1_800_000_000_000, number: 1 },
        name: "Nightly sales rollup".into(),
        kind: "SPARK".into(),
        user: "ada".into(),
        queue: "default".into(),
        state: finished_ms.map_or(State::Running, |_| State::Finished),
        final_status: finished_ms.map_or(FinalStatus::Undefined, |_| FinalStatus::Succeeded),
        diagnostics: String::new(),
        attempt: Some(last),
        host: None,
        rpc_port: None,
        tracking_url: None,
        started_ms,
        finished_ms,
        log_aggregation: LogAggregation::Disabled,
    };
    let attempts = (1..).zip(views).map(|(number, view)| {
        let has_ended = number < last || finished_ms.is_some();
        (Attempt { number, master: None, has_ended, diagnostics: String::new() }, Ok(view))
    });
    Report { id: application.id, application: Some(application), attempts: attempts.collect(), now }
}

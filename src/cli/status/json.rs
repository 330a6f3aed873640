//! The status for programs. `docs/inspecting.md` gives the fields, so only add to them.

use serde_json::{Value, json};

use super::Status;
use crate::yarn::client::{Application, Attempt};

pub(super) fn status(Status { id, application: report, attempts, summary }: &Status) -> Value {
    let unavailable = summary.as_ref().err().map(|error| {
        json!({"reason": error.absence().unwrap_or("failed"), "message": error.to_string()})
    });
    json!({
        "id": id.to_string(),
        "application": report.map(application),
        "attempts": Vec::from_iter(attempts.iter().map(attempt)),
        "summary": summary.as_ref().ok(),
        "unavailable": unavailable,
    })
}

pub(super) fn application(application: &Application) -> Value {
    json!({
        "id": application.id.to_string(),
        "name": application.name,
        "type": application.kind,
        "user": application.user,
        "queue": application.queue,
        "state": application.state.name(),
        "final_status": application.outcome(),
        "diagnostics": application.diagnostics,
        "tracking_url": application.tracking_url,
        "started_at": application.started_ms,
        "finished_at": application.finished_ms,
    })
}

fn attempt(attempt: &Attempt) -> Value {
    json!({
        "number": attempt.number,
        "container": attempt.master.map(|container| container.to_string()),
        "ended": attempt.has_ended,
        "diagnostics": attempt.diagnostics,
    })
}

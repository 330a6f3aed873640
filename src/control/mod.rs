//! Watching and steering an application from outside its master.

pub mod api;
pub mod inspect;
pub mod metrics;
pub mod record;
pub mod report;

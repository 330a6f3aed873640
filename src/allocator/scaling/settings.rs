//! The bounds and times of dynamic allocation.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::allocator::Placement;

/// The defaults are Spark's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub min_executors: u32,
    pub max_executors: u32,
    pub initial_executors: u32,
    /// The number that the application was submitted with.
    pub requested_executors: u32,
    /// The share of the tasks that should get a slot, above 0 and at most 1.
    pub allocation_ratio: f64,
    /// The tasks that one executor runs at once.
    pub task_slots: u32,
    /// How long tasks wait before the target first grows.
    pub backlog_timeout: Duration,
    /// The time between further steps.
    pub sustained_backlog_timeout: Duration,
    pub idle_timeout: Duration,
    /// For an executor that holds cached data, if longer than `idle_timeout`. `None` is for ever.
    pub cached_idle_timeout: Option<Duration>,
    /// Decides which idle executors go, when not all may.
    pub placement: Placement,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            min_executors: 0,
            max_executors: u32::MAX,
            initial_executors: 0,
            requested_executors: 0,
            allocation_ratio: 1.0,
            task_slots: 1,
            backlog_timeout: Duration::from_secs(1),
            sustained_backlog_timeout: Duration::from_secs(1),
            idle_timeout: Duration::from_secs(60),
            cached_idle_timeout: None,
            placement: Placement::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadSettings {
    #[error("the maximum number of executors must be above 0")]
    NoExecutors,
    #[error("the {name} number of executors ({executors}) is above the maximum ({max})")]
    AboveMaximum { name: &'static str, executors: u32, max: u32 },
    #[error("the allocation ratio must be above 0 and at most 1, not {0}")]
    Ratio(f64),
    #[error("an executor must have at least one task slot")]
    NoSlots,
    #[error("the backlog time-outs must be above 0")]
    NoBacklogTime,
}

impl Settings {
    pub fn check(&self) -> Result<(), BadSettings> {
        let max = self.max_executors;
        if max == 0 {
            return Err(BadSettings::NoExecutors);
        }
        let counts = [
            ("minimum", self.min_executors),
            ("initial", self.initial_executors),
            ("requested", self.requested_executors),
        ];
        if let Some((name, executors)) = counts.into_iter().find(|&(_, count)| count > max) {
            return Err(BadSettings::AboveMaximum { name, executors, max });
        }
        if !(self.allocation_ratio > 0.0 && self.allocation_ratio <= 1.0) {
            return Err(BadSettings::Ratio(self.allocation_ratio));
        }
        if self.task_slots == 0 {
            return Err(BadSettings::NoSlots);
        }
        if self.backlog_timeout.is_zero() || self.sustained_backlog_timeout.is_zero() {
            return Err(BadSettings::NoBacklogTime);
        }
        Ok(())
    }

    pub fn first_target(&self) -> u32 {
        self.min_executors.max(self.initial_executors).max(self.requested_executors)
    }
}

//! A covering set: every supported value appears, on few clusters.

use std::fmt;

pub struct Site {
    pub hadoop: &'static str,
    pub scheduler: Scheduler,
    /// Spark's version, and that of the Java for its driver and executors.
    pub sparks: &'static [(&'static str, u32)],
}

pub const SITES: [Site; 3] = [
    Site {
        hadoop: "3.3.6",
        scheduler: Scheduler::Fair,
        sparks: &[("3.3.4", 8), ("3.5.10", 8), ("4.0.5", 17)],
    },
    Site {
        hadoop: "3.4.2",
        scheduler: Scheduler::Capacity,
        sparks: &[("3.4.4", 11), ("3.5.10", 11), ("4.1.4", 17)],
    },
    Site {
        hadoop: "3.5.0",
        scheduler: Scheduler::Capacity,
        sparks: &[("3.5.10", 17), ("4.2.1", 17), ("4.3.0", 17)],
    },
];

#[derive(Clone, Copy, Debug)]
pub enum Scheduler {
    Capacity,
    Fair,
}

impl Scheduler {
    pub fn class(self) -> String {
        format!("org.apache.hadoop.yarn.server.resourcemanager.scheduler.{self}.{self:?}Scheduler")
    }
}

impl fmt::Display for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

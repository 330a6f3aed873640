//! Requests that have been checked, in the allocator's terms.

use std::collections::{BTreeMap, BTreeSet};

use super::v1;
use crate::allocator::scaling::Load;
use crate::allocator::{ExecutorId, Host, Locality};

pub const MAX_TOTAL: u32 = 1_000_000;
const MAX_IDS: usize = 100_000;
const MAX_HOSTS: usize = 10_000;
const MAX_HOST_BYTES: usize = 255;
const MAX_MESSAGE_BYTES: usize = 4096;

#[derive(Debug, PartialEq, Eq)]
pub enum Order {
    Request {
        total: u32,
        placement: Option<Placement>,
        kill_surplus: bool,
    },
    Load {
        load: Load,
        placement: Option<Placement>,
    },
    Kill {
        executors: BTreeSet<ExecutorId>,
        replace: bool,
    },
    /// The status is a specified one.
    Finish {
        status: v1::FinalStatus,
        message: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub locality: Locality,
    pub excluded_hosts: BTreeSet<Host>,
}

impl TryFrom<v1::RequestExecutorsRequest> for Order {
    type Error = String;

    fn try_from(request: v1::RequestExecutorsRequest) -> Result<Self, String> {
        let total = request.total.ok_or("total is required")?;
        if total > MAX_TOTAL {
            return Err(format!("total is {total}, and may be at most {MAX_TOTAL}"));
        }
        let placement = request.placement.map(Placement::try_from).transpose()?;
        Ok(Self::Request { total, placement, kill_surplus: request.kill_surplus })
    }
}

impl TryFrom<v1::ReportLoadRequest> for Order {
    type Error = String;

    fn try_from(request: v1::ReportLoadRequest) -> Result<Self, String> {
        let load = Load {
            pending: request.pending_tasks.into(),
            running: request.running_tasks.into(),
            speculative: request.speculative_tasks.into(),
            idle: executors("idle_executor_ids", request.idle_executor_ids)?,
            caching: executors("caching_executor_ids", request.caching_executor_ids)?,
        };
        Ok(Self::Load { load, placement: request.placement.map(Placement::try_from).transpose()? })
    }
}

impl TryFrom<v1::KillExecutorsRequest> for Order {
    type Error = String;

    fn try_from(request: v1::KillExecutorsRequest) -> Result<Self, String> {
        let executors = executors("executor_ids", request.executor_ids)?;
        Ok(Self::Kill { executors, replace: request.replace })
    }
}

impl TryFrom<v1::FinishRequest> for Order {
    type Error = String;

    fn try_from(request: v1::FinishRequest) -> Result<Self, String> {
        check_count("message", request.message.len(), "bytes", MAX_MESSAGE_BYTES)?;
        match request.status() {
            v1::FinalStatus::Unspecified => {
                Err("status must be SUCCEEDED, FAILED or KILLED".into())
            }
            status => Ok(Self::Finish { status, message: request.message }),
        }
    }
}

impl TryFrom<v1::Placement> for Placement {
    type Error = String;

    fn try_from(placement: v1::Placement) -> Result<Self, String> {
        let v1::Placement { tasks_per_host, tasks, excluded_hosts } = placement;
        check_count("tasks_per_host", tasks_per_host.len(), "hosts", MAX_HOSTS)?;
        check_count("excluded_hosts", excluded_hosts.len(), "hosts", MAX_HOSTS)?;
        let tasks_per_host: BTreeMap<_, _> = (tasks_per_host.iter())
            .map(|(name, &tasks)| Ok((host("tasks_per_host", name)?, tasks)))
            .collect::<Result<_, String>>()?;
        let tasks = match tasks {
            0 => tasks_per_host.values().copied().fold(0, u32::saturating_add),
            tasks => tasks,
        };
        let excluded_hosts = excluded_hosts.iter().map(|name| host("excluded_hosts", name));
        Ok(Self {
            locality: Locality { tasks, tasks_per_host },
            excluded_hosts: excluded_hosts.collect::<Result<_, _>>()?,
        })
    }
}

fn executors(field: &str, ids: Vec<u32>) -> Result<BTreeSet<ExecutorId>, String> {
    check_count(field, ids.len(), "ids", MAX_IDS)?;
    Ok(ids.into_iter().map(ExecutorId).collect())
}

/// A name goes into the log and to the site's topology script, and YARN gives `*` and `/rack`
/// meanings of their own.
fn host(field: &str, name: &str) -> Result<Host, String> {
    check_count(&format!("a name in {field}"), name.len(), "bytes", MAX_HOST_BYTES)?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
    if name.is_empty() || name.starts_with('-') || !name.bytes().all(is_allowed) {
        return Err(format!("{field} has {name:?}, which is not a host name"));
    }
    Ok(name.into())
}

fn check_count(field: &str, count: usize, unit: &str, limit: usize) -> Result<(), String> {
    if count > limit {
        return Err(format!("{field} has {count} {unit}, and may have at most {limit}"));
    }
    Ok(())
}

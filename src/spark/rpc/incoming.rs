//! Decodes the driver's calls.

use std::collections::{BTreeMap, BTreeSet};

use super::classes::MESSAGE_PREFIX;
use super::scala::{Message, MessageError, Scala};
use crate::allocator::{ExecutorId, Host, ProfileId};
use crate::java::DataInput;

type Result<T> = std::result::Result<T, MessageError>;

/// All that the driver wants at present.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExecutorRequest {
    /// Each profile and its target, by id. None at all means that every target is zero.
    pub profiles: Vec<(ResourceProfile, u32)>,
    /// `SparkContext.requestTotalExecutors` swaps key and value here, so ids may be unknown.
    pub locality_tasks: BTreeMap<ProfileId, u32>,
    pub tasks_per_host: BTreeMap<ProfileId, BTreeMap<Host, u32>>,
    pub excluded_hosts: BTreeSet<Host>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceProfile {
    pub id: ProfileId,
    /// Amounts by Spark's resource name, memory in MiB. Empty for a profile of task needs alone,
    /// whose executors are like the default profile's.
    pub executor: BTreeMap<String, u64>,
    pub task: BTreeMap<String, f64>,
    /// Known once the driver has worked it out.
    pub max_tasks_per_executor: Option<u32>,
}

/// The content of a request or of a one-way message.
pub enum Call {
    RequestExecutors(ExecutorRequest),
    KillExecutors(Vec<ExecutorId>),
    LossReason(ExecutorId),
    UpdateTokens(Vec<u8>),
    Shutdown { exit_code: i32 },
}

impl Call {
    pub fn decode(mut body: &[u8]) -> Result<Self> {
        for _sender_then_receiver in 0..2 {
            if body.u8()? != 0 {
                let _address = (body.utf()?, body.i32()?);
            }
        }
        let _endpoint = body.utf()?;
        let message = Message::read(body)?;
        let call = message.root();
        Ok(match call.class().strip_prefix(MESSAGE_PREFIX).unwrap_or_default() {
            "RequestExecutors" => Self::RequestExecutors(request(call)?),
            "KillExecutors" => {
                let ids = call.field("executorIds")?.elements()?;
                Self::KillExecutors(ids.into_iter().map(executor_id).collect::<Result<_>>()?)
            }
            "GetExecutorLossReason" => Self::LossReason(executor_id(call.field("executorId")?)?),
            "UpdateDelegationTokens" => Self::UpdateTokens(call.field("tokens")?.bytes()?.to_vec()),
            "Shutdown" => Self::Shutdown { exit_code: call.field("exitCode")?.integer()? },
            // In Spark 3.3 it has no exit code.
            "Shutdown$" => Self::Shutdown { exit_code: 0 },
            _ => return Err(call.unexpected("a message for the ApplicationMaster")),
        })
    }
}

fn request(call: Scala<'_>) -> Result<ExecutorRequest> {
    let mut profiles: Vec<_> = map(call.field("resourceProfileToTotalExecs")?, profile, count)?;
    profiles.sort_by_key(|(profile, _)| profile.id);
    let excluded = call.field("excludedNodes")?.elements()?;
    Ok(ExecutorRequest {
        profiles,
        locality_tasks: map(
            call.field("numLocalityAwareTasksPerResourceProfileId")?,
            profile_id,
            count,
        )?,
        tasks_per_host: map(call.field("hostToLocalTaskCount")?, profile_id, |hosts| {
            map(hosts, host, count)
        })?,
        excluded_hosts: excluded.into_iter().map(host).collect::<Result<_>>()?,
    })
}

fn profile(profile: Scala<'_>) -> Result<ResourceProfile> {
    let name = |key: Scala<'_>| key.text().map(str::to_owned);
    Ok(ResourceProfile {
        id: profile_id(profile.field("_id")?)?,
        executor: map(profile.field("executorResources")?, name, |r| r.field("amount")?.integer())?,
        task: map(profile.field("taskResources")?, name, |r| r.field("amount")?.double())?,
        max_tasks_per_executor: profile
            .field("_maxTasksPerExecutor")?
            .option()?
            .map(count)
            .transpose()?,
    })
}

fn map<'a, K, V, C: FromIterator<(K, V)>>(
    map: Scala<'a>,
    key: impl Fn(Scala<'a>) -> Result<K>,
    value: impl Fn(Scala<'a>) -> Result<V>,
) -> Result<C> {
    map.entries()?.into_iter().map(|(k, v)| Ok((key(k)?, value(v)?))).collect()
}

/// The driver's task counts can dip below zero when it misses an event. That means none.
fn count(number: Scala<'_>) -> Result<u32> {
    Ok(number.integer::<i32>()?.try_into().unwrap_or(0))
}

/// A negative id is no profile's, and so is what it becomes here.
fn profile_id(number: Scala<'_>) -> Result<ProfileId> {
    Ok(ProfileId(number.integer::<i32>()?.cast_unsigned()))
}

fn host(name: Scala<'_>) -> Result<Host> {
    name.text().map(Host::from)
}

fn executor_id(id: Scala<'_>) -> Result<ExecutorId> {
    id.text()?.parse().map(ExecutorId).map_err(|_| id.unexpected("an executor's number"))
}

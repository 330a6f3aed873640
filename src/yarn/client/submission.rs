//! What the ResourceManager needs to start an application.

use std::time::Duration;

use crate::allocator::{ApplicationId, Resources};
use crate::yarn::LaunchContext;
use crate::yarn::protos::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewApplication {
    pub id: ApplicationId,
    /// The largest container of the cluster, in every resource type that it knows. A queue may
    /// allow less.
    pub max_container: Resources,
}

/// What is left out is the cluster's to decide.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub id: ApplicationId,
    pub name: String,
    /// YARN's application type, of which it keeps 20 characters.
    pub kind: String,
    pub queue: Option<String>,
    /// For the master, and for each request that names no label.
    pub label: Option<String>,
    pub priority: Option<i32>,
    pub tags: Vec<String>,
    /// Its ACLs are the application's, and the ResourceManager renews its tokens.
    pub master: LaunchContext,
    pub master_size: Resources,
    pub max_attempts: Option<u32>,
    /// Failed attempts count towards the limit for this long.
    pub attempt_failures_validity: Option<Duration>,
    /// Whether the other containers outlive a failed master.
    pub keep_containers: bool,
}

impl From<GetNewApplicationResponseProto> for NewApplication {
    fn from(reply: GetNewApplicationResponseProto) -> Self {
        Self {
            id: reply.application_id.unwrap_or_default().into(),
            max_container: reply.maximum_capability.unwrap_or_default().into(),
        }
    }
}

impl From<Submission> for ApplicationSubmissionContextProto {
    fn from(it: Submission) -> Self {
        Self {
            application_id: Some(it.id.into()),
            application_name: Some(it.name),
            application_type: Some(it.kind),
            queue: it.queue,
            node_label_expression: it.label,
            priority: it.priority.map(|priority| PriorityProto { priority: Some(priority) }),
            application_tags: it.tags,
            am_container_spec: Some(it.master.into()),
            resource: Some((&it.master_size).into()),
            max_app_attempts: it.max_attempts.map(|count| count.try_into().unwrap_or(i32::MAX)),
            attempt_failures_validity_interval: (it.attempt_failures_validity)
                .map(|time| time.as_millis().try_into().unwrap_or(i64::MAX)),
            keep_containers_across_application_attempts: Some(it.keep_containers),
        }
    }
}

//! The messages of `hadoop-protos/`, and their conversion from and to ids, sizes and tokens.

use std::fmt;

use crate::allocator::{ApplicationId, ContainerId, Mebibytes, NodeId, Quantity, Resources};
use crate::hadoop::Token;

mod generated {
    #![allow(clippy::enum_variant_names)]
    include!(concat!(env!("OUT_DIR"), "/hadoop_protos.rs"));
}

pub use generated::hadoop::common::*;
pub use generated::hadoop::yarn::*;

/// The names under which YARN repeats memory and cores among the custom resources.
const BUILT_IN_RESOURCES: [&str; 2] = ["memory-mb", "vcores"];

impl From<ApplicationId> for ApplicationIdProto {
    fn from(id: ApplicationId) -> Self {
        Self { id: Some(id.number), cluster_timestamp: Some(id.cluster_timestamp) }
    }
}

impl From<ApplicationIdProto> for ApplicationId {
    fn from(id: ApplicationIdProto) -> Self {
        Self { cluster_timestamp: id.cluster_timestamp(), number: id.id() }
    }
}

impl From<ContainerId> for ContainerIdProto {
    fn from(id: ContainerId) -> Self {
        let attempt = ApplicationAttemptIdProto {
            application_id: Some(id.application.into()),
            attempt_id: Some(id.attempt),
        };
        Self { app_attempt_id: Some(attempt), id: Some(id.number) }
    }
}

impl From<ContainerIdProto> for ContainerId {
    fn from(id: ContainerIdProto) -> Self {
        let attempt = id.app_attempt_id.unwrap_or_default();
        Self {
            application: attempt.application_id.unwrap_or_default().into(),
            attempt: attempt.attempt_id(),
            number: id.id(),
        }
    }
}

impl From<NodeIdProto> for NodeId {
    fn from(node: NodeIdProto) -> Self {
        Self { host: node.host().into(), port: node.port().try_into().unwrap_or(0) }
    }
}

/// An amount beyond YARN's range becomes the largest it has, which the ResourceManager refuses.
impl From<&Resources> for ResourceProto {
    fn from(resources: &Resources) -> Self {
        let custom = resources.custom.iter().map(|(name, quantity)| ResourceInformationProto {
            key: name.clone(),
            value: Some(quantity.value.try_into().unwrap_or(i64::MAX)),
            units: Some(quantity.unit.clone()),
        });
        Self {
            memory: Some(resources.memory.0.try_into().unwrap_or(i64::MAX)),
            virtual_cores: Some(resources.vcores.try_into().unwrap_or(i32::MAX)),
            resource_value_map: custom.collect(),
        }
    }
}

/// A negative amount, as in the headroom of a queue that is over its limit, becomes zero.
impl From<ResourceProto> for Resources {
    fn from(resource: ResourceProto) -> Self {
        let memory = Mebibytes(resource.memory().try_into().unwrap_or(0));
        let vcores = resource.virtual_cores().try_into().unwrap_or(0);
        let custom = (resource.resource_value_map.into_iter())
            .filter(|entry| !BUILT_IN_RESOURCES.contains(&entry.key.as_str()))
            .map(|entry| {
                let value = entry.value().try_into().unwrap_or(0);
                (entry.key, Quantity { value, unit: entry.units.unwrap_or_default() })
            });
        Self { memory, vcores, custom: custom.collect() }
    }
}

impl From<TokenProto> for Token {
    fn from(TokenProto { identifier, password, kind, service }: TokenProto) -> Self {
        Self { identifier, password, kind, service }
    }
}

impl fmt::Debug for TokenProto {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenProto").field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl fmt::Debug for ContainerLaunchContextProto {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContainerLaunchContextProto").finish_non_exhaustive()
    }
}

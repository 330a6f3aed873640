//! Sizes of containers.

use std::collections::BTreeMap;

use super::ProfileId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mebibytes(pub u64);

/// An amount of a custom resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quantity {
    pub value: u64,
    /// One of YARN's unit prefixes, such as `G` or `Mi`; empty for a plain count.
    pub unit: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub memory: Mebibytes,
    pub vcores: u32,
    /// By YARN's name for the resource, such as `yarn.io/gpu`.
    pub custom: BTreeMap<String, Quantity>,
}

/// A kind of executor. Its size is fixed when the allocator first sees its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub id: ProfileId,
    pub resources: Resources,
    /// How many tasks one executor runs at once; at least 1.
    pub task_slots: u32,
}

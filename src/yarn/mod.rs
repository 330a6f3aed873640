//! Clients of the ResourceManager and the NodeManagers.

pub mod addresses;

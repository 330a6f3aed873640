//! Clients of the ResourceManager and the NodeManagers.

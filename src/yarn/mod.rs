//! Clients of the ResourceManager and the NodeManagers.

pub mod addresses;
pub mod client;
mod dns;
mod exception;
mod failover;
mod heartbeat;
mod ipc;
mod launch_context;
mod login;
pub mod logs;
mod node_managers;
pub mod protos;
pub mod racks;
mod resource_manager;
mod retry;
mod rm_error;
mod settings;
mod web;
pub mod web_proxy;

pub use launch_context::{LaunchContext, LocalResource, ResourceKind, ResourceUrl, Visibility};
pub use login::Login;
pub use node_managers::NodeManagers;
pub use resource_manager::{FinalStatus, RM_TOKEN_KIND, ResourceManager};
pub use rm_error::RmError;
pub use settings::master_expiry;

//! Faults of YARN's daemons, played by fakes on loopback.

mod client;
mod node_manager_client;
mod resource_manager_client;

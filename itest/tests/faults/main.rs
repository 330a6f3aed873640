//! Faults of YARN's daemons, played by fakes on loopback: first against YARN's clients alone, then
//! against the whole event loop with a scripted driver.

mod client;
mod node_manager_client;
mod resource_manager_client;
mod waits;

mod allocation;
mod attempt;
mod ending;
mod heartbeats;
mod launches;
mod scale;

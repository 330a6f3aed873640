//! The gRPC API of `proto/`: its server, its client, and the keys that both use.
//!
//! The server knows no executors of its own. It checks each call and hands it on as an [`Order`],
//! and it shows watchers what is posted on the [`Board`].

mod board;
mod endpoint;
mod keys;
mod lobby;
mod order;
mod server;
mod service;
#[cfg(test)]
mod tests;

pub use board::Board;
pub use endpoint::{Client, Endpoint};
pub use keys::{Access, Keys};
pub use order::{MAX_TOTAL, Order, Placement};
pub use server::serve;
pub use service::Call;

/// The generated messages and stubs.
pub mod v1 {
    tonic::include_proto!("yarnmaster.v1");
}

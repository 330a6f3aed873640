//! Hadoop's settings, credentials and staging file system.

mod configuration;
mod credentials;

pub use configuration::{ConfigError, Configuration};
pub use credentials::{Credentials, CredentialsError, Token};

//! Hadoop's settings, credentials and staging file system.

mod configuration;
mod credentials;
mod staging;

pub use configuration::{ConfigError, Configuration};
pub use credentials::{Credentials, CredentialsError, Token};
pub use staging::{FileStamp, Folder, HDFS_TOKEN_KIND, Place, Staging, StagingError, bounded};

//! What YARN gives every master: its environment and its tokens.

use std::env;
use std::path::PathBuf;

use crate::allocator::{BadContainerId, ContainerId};
use crate::hadoop::{Configuration, Credentials, CredentialsError};
use crate::yarn::{RM_TOKEN_KIND, ResourceManager, RmError};

#[derive(Clone, Default)]
pub struct Container {
    pub id: ContainerId,
    pub node_host: String,
    pub node_http_port: String,
    /// The path under which YARN's proxy serves the application's UI.
    pub proxy_base: String,
    pub token_file: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ContainerError {
    #[error("{0} is not set, so this is not the container of an application's master")]
    Missing(&'static str),
    #[error("YARN gave this container no token for the ResourceManager")]
    NoToken,
    #[error(transparent)]
    Id(#[from] BadContainerId),
    #[error(transparent)]
    Credentials(#[from] CredentialsError),
    #[error(transparent)]
    ResourceManager(#[from] RmError),
}

impl Container {
    pub fn from_environment() -> Result<Self, ContainerError> {
        Ok(Self {
            id: Self::variable("CONTAINER_ID")?.parse()?,
            node_host: Self::variable("NM_HOST")?,
            node_http_port: Self::variable("NM_HTTP_PORT")?,
            proxy_base: Self::variable("APPLICATION_WEB_PROXY_BASE")?,
            token_file: Self::variable("HADOOP_TOKEN_FILE_LOCATION")?,
        })
    }

    pub fn variable(name: &'static str) -> Result<String, ContainerError> {
        env::var(name).map_err(|_| ContainerError::Missing(name))
    }

    /// The first of the container's log folders. The NodeManager serves and aggregates them all.
    pub fn log_folder() -> Option<PathBuf> {
        env::var("LOG_DIRS").ok()?.split(',').find(|it| !it.is_empty()).map(PathBuf::from)
    }

    /// From 1.
    pub fn attempt(&self) -> u32 {
        self.id.attempt.unsigned_abs()
    }

    pub fn node_http_address(&self) -> String {
        format!("{}:{}", self.node_host, self.node_http_port)
    }

    pub fn credentials(&self) -> Result<Credentials, ContainerError> {
        Ok(Credentials::read_file(&self.token_file)?)
    }
}

/// Moves the master's own token out of `credentials`, which others may get, and into a client.
pub fn claim_resource_manager(
    hadoop: &Configuration,
    credentials: &mut Credentials,
) -> Result<ResourceManager, ContainerError> {
    let token = credentials.token_of_kind(RM_TOKEN_KIND).cloned().ok_or(ContainerError::NoToken)?;
    credentials.remove_kind(RM_TOKEN_KIND);
    Ok(ResourceManager::new(hadoop, token)?)
}

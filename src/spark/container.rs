//! What YARN and Spark's client have put in the master's environment.

use std::collections::BTreeMap;
use std::env;

use nix::unistd::{Uid, User};

use crate::allocator::{BadContainerId, ContainerId};

#[derive(Clone, Default)]
pub struct Container {
    pub id: ContainerId,
    pub class_path: String,
    pub node_host: String,
    pub node_http_port: String,
    /// The path under which YARN's proxy serves the application's UI.
    pub proxy_base: String,
    pub token_file: String,
    pub staging_directory: String,
    /// Who submitted the application, or the user on whose behalf they did.
    pub spark_user: String,
    /// Who this process runs as.
    pub os_user: Option<String>,
    /// The variables that executors inherit.
    pub spark_variables: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ContainerError {
    #[error("{0} is not set, so this is not the master's container of a Spark application")]
    Missing(&'static str),
    #[error(transparent)]
    Id(#[from] BadContainerId),
}

impl Container {
    pub fn from_environment() -> Result<Self, ContainerError> {
        let variable = |name| env::var(name).map_err(|_| ContainerError::Missing(name));
        let variables = env::vars_os().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
        });
        Ok(Self {
            id: variable("CONTAINER_ID")?.parse()?,
            class_path: variable("CLASSPATH")?,
            node_host: variable("NM_HOST")?,
            node_http_port: variable("NM_HTTP_PORT")?,
            proxy_base: variable("APPLICATION_WEB_PROXY_BASE")?,
            token_file: variable("HADOOP_TOKEN_FILE_LOCATION")?,
            staging_directory: variable("SPARK_YARN_STAGING_DIR")?,
            spark_user: variable("SPARK_USER")?,
            os_user: User::from_uid(Uid::current()).ok().flatten().map(|user| user.name),
            spark_variables: variables.filter(|(name, _)| name.starts_with("SPARK")).collect(),
        })
    }

    pub fn node_http_address(&self) -> String {
        format!("{}:{}", self.node_host, self.node_http_port)
    }

    /// Links to this container's logs, for Spark's UI.
    pub fn log_urls(&self, scheme: &str) -> Vec<(String, String)> {
        let Self { id, spark_user, .. } = self;
        let address = self.node_http_address();
        let base = format!("{scheme}{address}/node/containerlogs/{id}/{spark_user}");
        ["stdout", "stderr"].map(|log| (log.into(), format!("{base}/{log}?start=-4096"))).into()
    }
}

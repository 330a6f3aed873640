//! What YARN and Spark's client have put in the master's environment.

use std::collections::BTreeMap;
use std::env;

use nix::unistd::{Uid, User};

use crate::control::record::STATUS_TEXT_FILE;
use crate::master::{self, ContainerError};

#[derive(Clone, Default)]
pub struct Container {
    pub yarn: master::Container,
    pub class_path: String,
    pub staging_directory: String,
    /// Who submitted the application, or the user on whose behalf they did.
    pub spark_user: String,
    /// Who this process runs as.
    pub os_user: Option<String>,
    /// The variables that executors inherit.
    pub spark_variables: BTreeMap<String, String>,
}

impl Container {
    pub fn from_environment() -> Result<Self, ContainerError> {
        let variable = master::Container::variable;
        let variables = env::vars_os().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
        });
        Ok(Self {
            yarn: master::Container::from_environment()?,
            class_path: variable("CLASSPATH")?,
            staging_directory: variable("SPARK_YARN_STAGING_DIR")?,
            spark_user: variable("SPARK_USER")?,
            os_user: User::from_uid(Uid::current()).ok().flatten().map(|user| user.name),
            spark_variables: variables.filter(|(name, _)| name.starts_with("SPARK")).collect(),
        })
    }

    /// Links to this container's logs and to the master's status, for Spark's UI.
    pub fn log_urls(&self, scheme: &str) -> Vec<(String, String)> {
        let Self { yarn, spark_user, .. } = self;
        let (id, address) = (yarn.id, yarn.node_http_address());
        let base = format!("{scheme}{address}/node/containerlogs/{id}/{spark_user}");
        let logs =
            ["stdout", "stderr"].map(|log| (log.into(), format!("{base}/{log}?start=-4096")));
        logs.into_iter()
            .chain([("status".into(), format!("{base}/{STATUS_TEXT_FILE}?start=0"))])
            .collect()
    }
}

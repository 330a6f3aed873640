//! The launch context of an executor: the same that Spark's own master gives it.

mod class_path;
mod command;
mod resources;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;

pub use resources::{Resources, ShippedFiles};

use super::conf::Reader;
use super::container::Container;
use super::profiles::ExecutorKind;
use super::switch;
use crate::allocator::Launch;
use crate::hadoop::{Configuration, Credentials};
use crate::yarn::LaunchContext;
use command::CommandTemplate;

/// What the launch contexts of an application are made from, apart from its Spark settings.
pub struct Surroundings<'a> {
    pub container: &'a Container,
    pub hadoop: &'a Configuration,
    pub spark_version: (u32, u32),
    /// Whether this Spark was built without Hadoop's jars.
    pub hadoop_provided: bool,
    /// The driver's `host:port`.
    pub driver_address: &'a str,
    /// The secret of `spark.authenticate`.
    pub secret: Option<&'a str>,
}

/// All that the launch contexts of an application have in common.
pub struct LaunchTemplate {
    command: CommandTemplate,
    environment: BTreeMap<String, String>,
    service_data: BTreeMap<String, Bytes>,
    view_acl: String,
    modify_acl: String,
}

impl LaunchTemplate {
    /// Who may see and change containers is settled at submission; the rest by the `live` settings.
    pub fn read(submitted: &Reader<'_>, live: &Reader<'_>, around: &Surroundings<'_>) -> Self {
        Self {
            command: CommandTemplate::read(live, around),
            environment: environment(live, around),
            service_data: service_data(live, around.secret),
            view_acl: acl(submitted, "spark.ui.view.acls", around.container),
            modify_acl: acl(submitted, "spark.modify.acls", around.container),
        }
    }

    pub fn context(
        &self,
        launch: &Launch,
        kind: &ExecutorKind,
        resources: &Resources,
        credentials: &Credentials,
    ) -> LaunchContext {
        LaunchContext {
            command: self.command.words(launch, kind),
            environment: self.environment.clone(),
            resources: Arc::clone(resources),
            credentials: credentials.to_bytes().into(),
            service_data: self.service_data.clone(),
            view_acl: self.view_acl.clone(),
            modify_acl: self.modify_acl.clone(),
        }
    }
}

fn environment(conf: &Reader<'_>, around: &Surroundings<'_>) -> BTreeMap<String, String> {
    let mut environment = around.container.spark_variables.clone();
    let chosen = conf.conf().with_prefix("spark.executorEnv.");
    environment.extend(chosen.map(|(name, value)| (name.to_owned(), value.to_owned())));
    if let Some(path) = environment.remove("PYTHONPATH") {
        let rest = switch::python_path_without_ours(conf.conf(), &path);
        if path.is_empty() || !rest.is_empty() {
            environment.insert("PYTHONPATH".into(), rest);
        }
    }
    let mut class_path = class_path::entries(conf, around);
    class_path.extend(environment.remove("CLASSPATH"));
    // The NodeManager turns this into its own separator.
    environment.insert("CLASSPATH".into(), class_path.join("<CPS>"));
    environment
}

/// Hands the application's secret to each node's shuffle service.
fn service_data(conf: &Reader<'_>, secret: Option<&str>) -> BTreeMap<String, Bytes> {
    const NO_RECOVERY: &str = "spark.yarn.shuffle.server.recovery.disabled";
    if !conf.is_on("spark.shuffle.service.enabled") {
        return BTreeMap::new();
    }
    let data = if conf.is_on(NO_RECOVERY) {
        let mut object = serde_json::json!({ NO_RECOVERY: true });
        if let Some(secret) = secret {
            object["secret"] = secret.into();
        }
        object.to_string()
    } else {
        secret.unwrap_or_default().to_owned()
    };
    let service = conf.text("spark.shuffle.service.name").unwrap_or_else(|| "spark_shuffle".into());
    [(service, data.into())].into()
}

/// YARN's form: users, a blank, groups.
fn acl(conf: &Reader<'_>, key: &str, container: &Container) -> String {
    let members = |suffix, owners: &[String]| {
        let lists = ["spark.admin.acls", key].map(|key| conf.list(&format!("{key}{suffix}")));
        let names: BTreeSet<_> = lists.iter().flatten().chain(owners).map(String::as_str).collect();
        if names.contains("*") { "*".to_owned() } else { Vec::from_iter(names).join(",") }
    };
    let owners: Vec<_> = container.os_user.iter().chain([&container.spark_user]).cloned().collect();
    format!("{} {}", members("", &owners), members(".groups", &[]))
}

/// A `default…` setting, which a site fills in, goes in front of the user's `extra…` one.
fn default_and_extra(conf: &Reader<'_>, keys: &[&str], separator: &str) -> Option<String> {
    let values: Vec<_> = keys.iter().filter_map(|key| conf.text(key)).collect();
    (!values.is_empty()).then(|| values.join(separator))
}

/// Rewrites a path of the submitting host into the nodes' path for the same thing.
fn on_cluster(conf: &Reader<'_>, path: &str) -> String {
    let gateway = conf.text("spark.yarn.config.gatewayPath");
    match gateway.zip(conf.text("spark.yarn.config.replacementPath")) {
        Some((gateway, replacement)) => path.replace(&gateway, &replacement),
        None => path.to_owned(),
    }
}

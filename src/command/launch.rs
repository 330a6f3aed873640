//! The launch contexts of the master and of its executors.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

use super::{Application, Driver, Member, Plan, StagedFile, shell};
use crate::hadoop::{Credentials, HDFS_TOKEN_KIND};
use crate::yarn::{LaunchContext, LocalResource, ResourceKind, ResourceUrl, Visibility};

/// The name of this program in the master's working directory.
pub const MASTER_LINK: &str = "__yarnmaster__";

/// `credentials` are for the master alone, apart from the tokens for HDFS.
pub fn master_context(
    plan: &Plan,
    binary: &StagedFile,
    mut credentials: Credentials,
) -> LaunchContext {
    let mut resources = BTreeMap::from([(MASTER_LINK.into(), resource(binary))]);
    if matches!(plan.application.driver, Driver::Inside { .. }) {
        resources.extend(shipped(plan));
    }
    plan.put_in(&mut credentials);
    let command = [format!("./{MASTER_LINK}").into(), "run-am".into()];
    context(&plan.application, &command, resources, &credentials)
}

/// What all executors have in common.
pub(super) struct LaunchTemplate(LaunchContext);

impl LaunchTemplate {
    pub fn new(plan: &Plan, credentials: &Credentials) -> Self {
        let application = &plan.application;
        let tokens = credentials.only_kind(HDFS_TOKEN_KIND);
        let mut context = context(application, &application.command, shipped(plan), &tokens);
        let chosen =
            application.environment.iter().map(|(name, it)| (name.clone(), shell::value(it)));
        let size = application.resources();
        let ours = [
            ("YARNMASTER_EXECUTORS", application.first_total().to_string()),
            ("YARNMASTER_CORES", size.vcores.to_string()),
            ("YARNMASTER_MEMORY_MB", size.memory.0.to_string()),
        ];
        context.environment.extend(chosen.chain(ours.map(|(name, value)| (name.into(), value))));
        Self(context)
    }

    pub fn context(&self, member: &Member) -> LaunchContext {
        let mut context = self.0.clone();
        let own = [
            ("YARNMASTER_APPLICATION_ID", member.container.application.to_string()),
            ("YARNMASTER_EXECUTOR_ID", member.id.to_string()),
            ("YARNMASTER_EXECUTOR_INDEX", member.index.to_string()),
        ];
        context.environment.extend(own.map(|(name, value)| (name.into(), value)));
        context
    }
}

fn context(
    application: &Application,
    command: &[OsString],
    resources: BTreeMap<String, LocalResource>,
    credentials: &Credentials,
) -> LaunchContext {
    // With `exec`, signals reach the program, and its exit status is the container's.
    let mut words = vec!["exec".to_owned(), "--".to_owned()];
    words.extend(command.iter().map(|word| shell::word(word)));
    words.extend(["1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr"].map(String::from));
    LaunchContext {
        command: words,
        resources: Arc::new(resources),
        credentials: credentials.to_bytes().into(),
        view_acl: application.view_acl.clone(),
        modify_acl: application.modify_acl.clone(),
        ..LaunchContext::default()
    }
}

fn shipped(plan: &Plan) -> BTreeMap<String, LocalResource> {
    plan.files.iter().map(|(link, file)| (link.clone(), resource(file))).collect()
}

fn resource(file: &StagedFile) -> LocalResource {
    let mut url = ResourceUrl {
        scheme: "file".into(),
        path: file.place.path.clone(),
        ..ResourceUrl::default()
    };
    if let Some(authority) = &file.place.name_service {
        let with_port = authority
            .rsplit_once(':')
            .and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
        let (host, port) = with_port.unwrap_or((authority, None));
        (url.scheme, url.host, url.port) = ("hdfs".into(), Some(host.into()), port);
    }
    let kind = if file.is_archive { ResourceKind::Archive } else { ResourceKind::File };
    // A node keeps a private file for the user's next application.
    let visibility = if file.is_temporary { Visibility::Application } else { Visibility::Private };
    LocalResource {
        url,
        size: file.stamp.size,
        modified_ms: file.stamp.modified_ms,
        kind,
        visibility,
    }
}

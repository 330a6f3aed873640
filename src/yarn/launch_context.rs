//! Everything that a NodeManager needs to run a process in a container.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::protos::*;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct LaunchContext {
    /// The NodeManager joins these with blanks and hands them to bash, so they must be quoted.
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// By the name of their link in the container's directory.
    pub resources: Arc<BTreeMap<String, LocalResource>>,
    /// The contents of a Hadoop credentials file.
    pub credentials: Bytes,
    /// By the name of the NodeManager's auxiliary service that gets it.
    pub service_data: BTreeMap<String, Bytes>,
    pub view_acl: String,
    pub modify_acl: String,
}

/// A file that the NodeManager fetches before the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalResource {
    pub url: ResourceUrl,
    pub size: u64,
    /// The fetch fails unless this is the file's modification time.
    pub modified_ms: i64,
    pub kind: ResourceKind,
    pub visibility: Visibility,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct ResourceUrl {
    pub scheme: String,
    pub user_info: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    /// Not percent-encoded.
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    File,
    Archive,
    Pattern,
}

/// Who shares the node's copy of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Private,
    Application,
}

/// Shows names only: the command and the environment can hold passwords too.
impl fmt::Debug for LaunchContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LaunchContext")
            .field("environment", &self.environment.keys())
            .field("resources", &self.resources.keys())
            .field("service_data", &self.service_data.keys())
            .finish_non_exhaustive()
    }
}

/// Leaves out the user info, where some file systems take a key.
impl fmt::Debug for ResourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResourceUrl")
            .field("scheme", &self.scheme)
            .field("host", &self.host)
            .field("port", &self.port)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

impl From<LaunchContext> for ContainerLaunchContextProto {
    fn from(context: LaunchContext) -> Self {
        let resources = context.resources.iter().map(|(name, it)| StringLocalResourceMapProto {
            key: Some(name.clone()),
            value: Some(it.into()),
        });
        let service_data = (context.service_data.into_iter())
            .map(|(name, data)| StringBytesMapProto { key: Some(name), value: Some(data.into()) });
        let environment = (context.environment.into_iter())
            .map(|(name, value)| StringStringMapProto { key: Some(name), value: Some(value) });
        let acl = |access: ApplicationAccessTypeProto, acl| ApplicationAclMapProto {
            access_type: Some(access.into()),
            acl: Some(acl),
        };
        Self {
            local_resources: resources.collect(),
            // A NodeManager cannot parse an empty credentials file.
            tokens: (!context.credentials.is_empty()).then(|| context.credentials.into()),
            service_data: service_data.collect(),
            environment: environment.collect(),
            command: context.command,
            application_ac_ls: vec![
                acl(ApplicationAccessTypeProto::AppaccessViewApp, context.view_acl),
                acl(ApplicationAccessTypeProto::AppaccessModifyApp, context.modify_acl),
            ],
        }
    }
}

impl From<&LocalResource> for LocalResourceProto {
    fn from(resource: &LocalResource) -> Self {
        let ResourceUrl { scheme, user_info, host, port, path } = resource.url.clone();
        let kind = match resource.kind {
            ResourceKind::File => LocalResourceTypeProto::File,
            ResourceKind::Archive => LocalResourceTypeProto::Archive,
            ResourceKind::Pattern => LocalResourceTypeProto::Pattern,
        };
        let visibility = match resource.visibility {
            Visibility::Public => LocalResourceVisibilityProto::Public,
            Visibility::Private => LocalResourceVisibilityProto::Private,
            Visibility::Application => LocalResourceVisibilityProto::Application,
        };
        Self {
            resource: Some(UrlProto {
                scheme: Some(scheme),
                user_info,
                host,
                port: Some(port.map_or(-1, i32::from)),
                file: Some(path),
            }),
            size: Some(resource.size.try_into().unwrap_or(i64::MAX)),
            timestamp: Some(resource.modified_ms),
            r#type: Some(kind.into()),
            visibility: Some(visibility.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn context() -> LaunchContext {
        let url = ResourceUrl {
            scheme: "s3a".into(),
            user_info: Some("key:hunter2".into()),
            host: Some("bucket".into()),
            port: None,
            path: "/a b.jar".into(),
        };
        let (kind, visibility) = (ResourceKind::File, Visibility::Private);
        let jar = LocalResource { url, size: 1, modified_ms: 2, kind, visibility };
        LaunchContext {
            command: vec!["-Dpassword=hunter2".into()],
            environment: [("KEY".into(), "hunter2".into())].into(),
            resources: Arc::new([("a.jar".into(), jar)].into()),
            credentials: "hunter2".into(),
            service_data: [("shuffle".into(), "hunter2".into())].into(),
            ..LaunchContext::default()
        }
    }

    #[test]
    fn debug_output_shows_no_secret() {
        let message = ContainerLaunchContextProto::from(context());
        let text = format!("{:?} {:?} {message:?}", context(), context().resources);
        assert!(text.contains("a.jar") && !text.contains("hunter2") && !text.contains("104"));
    }

    #[test]
    fn a_url_without_a_port_is_not_sent_as_port_zero() {
        let resource = LocalResourceProto::from(&context().resources["a.jar"]);
        assert_eq!(resource.resource.unwrap().port, Some(-1));
    }
}

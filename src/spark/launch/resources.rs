//! The files that a NodeManager fetches for an executor.

use std::collections::BTreeMap;
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::hadoop::{Configuration, FileStamp};
use crate::spark::conf::Reader;
use crate::spark::switch;
use crate::yarn::{LocalResource, ResourceKind, ResourceUrl, Visibility};

pub(super) const CONF_ARCHIVE_LINK: &str = "__spark_conf__";

const NAMES: &str = "spark.yarn.cache.filenames";
const CONF_ARCHIVE: &str = "spark.yarn.cache.confArchive";

/// Ordinary in a Hadoop path, special in a URI.
const URI_SYNTAX: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b' ');

/// By link name.
pub type Resources = Arc<BTreeMap<String, LocalResource>>;

/// What Spark's client has staged. It lists all but its settings archive with a size and a time.
#[derive(Default)]
pub struct ShippedFiles {
    listed: BTreeMap<String, LocalResource>,
    /// As a Hadoop path, for a look at the staging file system.
    pub conf_archive: String,
    conf_archive_url: ResourceUrl,
}

impl ShippedFiles {
    pub fn read(cache_list: &Reader<'_>, hadoop: &Configuration) -> Self {
        let default_fs = hadoop.get("fs.defaultFS").ok().flatten();
        let default_fs = Url::parse(default_fs.as_deref().unwrap_or("file:///")).ok();
        let url =
            |uri: &str| resource_url(Url::options().base_url(default_fs.as_ref()).parse(uri).ok()?);

        let names = cache_list.list(NAMES);
        let columns = ["sizes", "timestamps", "types", "visibilities"]
            .map(|column| cache_list.list(&format!("spark.yarn.cache.{column}")));
        let mut listed = BTreeMap::new();
        for (row, uri) in names.iter().enumerate() {
            let cells = columns.each_ref().map(|column| column.get(row).map_or("", String::as_str));
            match url(uri).and_then(|url| resource(url, cells)) {
                Some(resource) => drop(listed.insert(link_name(uri), resource)),
                None => cache_list
                    .reject(NAMES, format_args!("the entry for {} is damaged", link_name(uri))),
            }
        }
        listed.retain(|link, _| link != switch::BINARY_LINK && link != switch::SCRIPT_LINK);

        let conf_archive = cache_list.text(CONF_ARCHIVE).filter(|path| !path.is_empty());
        let archive_url = |path: &String| url(&utf8_percent_encode(path, URI_SYNTAX).to_string());
        let Some(conf_archive_url) = conf_archive.as_ref().and_then(archive_url) else {
            cache_list.reject(CONF_ARCHIVE, "it is not a path");
            return Self::default();
        };
        Self { listed, conf_archive: conf_archive.unwrap_or_default(), conf_archive_url }
    }

    pub fn with_conf_archive(&self, FileStamp { size, modified_ms }: FileStamp) -> Resources {
        let url = self.conf_archive_url.clone();
        let (kind, visibility) = (ResourceKind::Archive, Visibility::Private);
        let mut resources = self.listed.clone();
        let archive = LocalResource { url, size, modified_ms, kind, visibility };
        resources.insert(CONF_ARCHIVE_LINK.to_owned(), archive);
        Arc::new(resources)
    }
}

/// The URI's fragment, or else its file name.
pub(super) fn link_name(uri: &str) -> String {
    let name = uri.split_once('#').or_else(|| uri.trim_end_matches('/').rsplit_once('/'));
    decode(name.map_or(uri, |(_, name)| name))
}

pub(super) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn resource_url(url: Url) -> Option<ResourceUrl> {
    let user_info = url.authority().rsplit_once('@').map(|(user_info, _)| decode(user_info));
    (!url.cannot_be_a_base()).then(|| ResourceUrl {
        scheme: url.scheme().to_owned(),
        user_info,
        host: url.host_str().filter(|host| !host.is_empty()).map(Into::into),
        port: url.port(),
        path: decode(url.path()),
    })
}

fn resource(url: ResourceUrl, [size, time, kind, visibility]: [&str; 4]) -> Option<LocalResource> {
    let kind = match kind {
        "FILE" => ResourceKind::File,
        "ARCHIVE" => ResourceKind::Archive,
        "PATTERN" => ResourceKind::Pattern,
        _ => return None,
    };
    let visibility = match visibility {
        "PUBLIC" => Visibility::Public,
        "PRIVATE" => Visibility::Private,
        "APPLICATION" => Visibility::Application,
        _ => return None,
    };
    Some(LocalResource {
        url,
        size: size.parse().ok()?,
        modified_ms: time.parse().ok()?,
        kind,
        visibility,
    })
}

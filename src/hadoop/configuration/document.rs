//! From a settings file to its XML tree.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, ParsingOptions};
use url::Url;

use super::ConfigError;

/// For a file together with all that it includes. Hadoop's defaults, written out, take 0.15 MiB.
const MAX_MEBIBYTES: usize = 16;
const MAX_FILES: usize = 256;
const MAX_NODES: u32 = 1 << 20;

/// Reads one file and those that it pulls in, within the limits above.
#[derive(Default)]
pub struct Reader {
    bytes_read: Cell<usize>,
    files_read: Cell<usize>,
}

impl Reader {
    pub fn with_document(
        &self,
        path: &Path,
        visit: impl FnOnce(&Document) -> Result<(), ConfigError>,
    ) -> Result<(), ConfigError> {
        let text = self.text(path)?;
        // The tree borrows the entities' text, so each needs a place that does not move.
        let entities = [const { OnceCell::new() }; MAX_FILES];
        // An entity that cannot be read is an error only once it is used.
        let unread_entity = RefCell::new(None);
        let resolve = |_public_id: Option<&str>, location: &str| {
            let file = path.with_file_name("").join(local_path(location)?);
            let place = entities.get(self.files_read.get());
            let text = self.text(&file).map_err(|error| unread_entity.replace(Some(error))).ok();
            Ok(place.zip(text).map(|(place, text)| place.get_or_init(|| text).as_str()))
        };
        let options = ParsingOptions {
            allow_dtd: true,
            nodes_limit: MAX_NODES,
            entity_resolver: Some(&resolve),
        };
        let document = Document::parse_with_options(&text, options).map_err(|error| {
            use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
            let line = match error {
                UnclosedRootNode | UnexpectedEndOfStream => text.lines().count(),
                _ => error.pos().row as usize,
            };
            let cause = unread_entity.take().map(|cause| format!("; {cause}")).unwrap_or_default();
            ConfigError::File { path: path.to_owned(), line, problem: format!("{error}{cause}") }
        })?;
        visit(&document)
    }

    fn text(&self, path: &Path) -> Result<String, ConfigError> {
        let bytes =
            self.bytes(path).map_err(|cause| ConfigError::Read { path: path.to_owned(), cause })?;
        let refuse = |line, problem| ConfigError::File { path: path.to_owned(), line, problem };
        let declared = declared_encoding(&bytes).map_or(Some(UTF_8), Encoding::for_label);
        let declared = declared.ok_or_else(|| refuse(1, "its encoding is unknown".to_owned()))?;
        let (text, encoding, has_errors) = declared.decode(&bytes);
        if has_errors {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let problem = format!("the text is not valid {}", encoding.name());
            return Err(refuse(before.split('\n').count(), problem));
        }
        Ok(text.into_owned())
    }

    fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let allowed = (MAX_MEBIBYTES << 20).saturating_sub(self.bytes_read.get());
        let mut bytes = Vec::new();
        File::open(path)?.take(allowed as u64 + 1).read_to_end(&mut bytes)?;
        self.bytes_read.update(|total| total + bytes.len());
        self.files_read.update(|total| total + 1);
        if bytes.len() > allowed || self.files_read.get() > MAX_FILES {
            return Err(io::Error::other(format!(
                "a file and its includes are limited to {MAX_MEBIBYTES} MiB and {MAX_FILES} files"
            )));
        }
        Ok(bytes)
    }
}

/// The file that an include or an external entity names, by a path or a `file:` URL.
pub fn local_path(location: &str) -> Result<PathBuf, String> {
    let Ok(url) = Url::parse(location) else { return Ok(location.into()) };
    let path = url.to_file_path().ok().filter(|_| url.scheme() == "file");
    path.ok_or_else(|| format!("only local files can be included, not a {}: URL", url.scheme()))
}

/// The label in `<?xml version="1.0" encoding="..."?>`.
fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let mut parts = declaration.split(|byte| b"\"'".contains(byte));
    parts.find(|part| part.trim_ascii_start().starts_with(b"encoding"))?;
    parts.next()
}

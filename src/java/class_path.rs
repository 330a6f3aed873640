//! Class paths, and the files in their jars and directories.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::class_file::MAX_CLASS_BYTES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClassPathEntry {
    Directory(PathBuf),
    Jar(PathBuf),
}

/// The entries that exist, in the order that the JVM searches them.
pub fn expand_class_path(class_path: &str) -> impl Iterator<Item = ClassPathEntry> {
    class_path.split(':').flat_map(|entry| {
        let or_here = |path: &str| PathBuf::from(if path.is_empty() { "." } else { path });
        if let Some(directory) =
            entry.strip_suffix('*').filter(|d| d.is_empty() || d.ends_with('/'))
        {
            return jars_in(&or_here(directory));
        }
        let path = or_here(entry);
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => vec![ClassPathEntry::Directory(path)],
            Ok(_) => vec![ClassPathEntry::Jar(path)],
            Err(_) => Vec::new(),
        }
    })
}

/// In the directory's own order, as the `java` launcher takes them.
fn jars_in(directory: &Path) -> Vec<ClassPathEntry> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|end| end == "jar" || end == "JAR");
    paths.filter(is_jar).map(ClassPathEntry::Jar).collect()
}

impl ClassPathEntry {
    pub fn path(&self) -> &Path {
        let (Self::Directory(path) | Self::Jar(path)) = self;
        path
    }

    /// The names and contents of those `wanted` files that are here.
    pub fn read(&self, wanted: &BTreeSet<String>) -> io::Result<Vec<(String, Vec<u8>)>> {
        match self {
            Self::Jar(path) => read_jar(path, wanted),
            Self::Directory(path) => {
                let files = wanted
                    .iter()
                    .filter_map(|name| Some((name, File::open(path.join(name)).ok()?)));
                files.map(|(name, file)| Ok((name.clone(), read_limited(file)?))).collect()
            }
        }
    }
}

/// Passes once over the jar's directory. An index of it would take megabytes.
fn read_jar(path: &Path, wanted: &BTreeSet<String>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let jar = ZipArchive::from_file(File::open(path)?, &mut buffer).map_err(io::Error::other)?;
    let mut headers = jar.entries(&mut buffer);
    let mut found = Vec::new();
    while let Some(header) = headers.next_entry().map_err(io::Error::other)? {
        let name = header.file_path();
        let Some(name) = str::from_utf8(name.as_ref()).ok().and_then(|name| wanted.get(name))
        else {
            continue;
        };
        if found.iter().any(|(earlier, _)| earlier == name) {
            continue;
        }
        let entry = jar.get_entry(header.wayfinder()).map_err(io::Error::other)?;
        let content = if header.compression_method() == CompressionMethod::STORE {
            read_limited(entry.verifying_reader(entry.reader()))
        } else {
            read_limited(entry.verifying_reader(DeflateDecoder::new(entry.reader())))
        };
        found.push((name.clone(), content?));
    }
    Ok(found)
}

fn read_limited(source: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    if source.take(MAX_CLASS_BYTES as u64 + 1).read_to_end(&mut content)? > MAX_CLASS_BYTES {
        let problem = format!("a file in it is larger than {MAX_CLASS_BYTES} bytes");
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok(content)
}

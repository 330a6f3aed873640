//! Writing files that a NodeManager may be serving at that moment.
//!
//! It opens a file, then takes the length from the path, and sends exactly that many bytes. If the
//! file that it has open is shorter, its thread spins for ever. So no file is ever cut short, and
//! one that is replaced is first filled up to its successor's length.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::{RECORD_FILE, STATUS_FILE, STATUS_TEXT_FILE, Summary};

const SHORTEST_STATUS: usize = 2048;

pub(super) struct Update {
    pub record: Change,
    pub summary: Summary,
}

pub(super) enum Change {
    Append(Vec<u8>),
    Replace(Vec<u8>),
}

pub(super) fn write(folder: &Path, Update { record, summary }: Update) -> io::Result<()> {
    let path = folder.join(RECORD_FILE);
    let recorded = match record {
        // Opened each time, so as to notice if rolling log aggregation has taken the file away.
        Change::Append(lines) => append(&path, &lines[..]),
        Change::Replace(bytes) => replace(&path, &bytes),
    };
    // These are small, and may fit where the record does not.
    replace_status(&folder.join(STATUS_FILE), summary.to_bytes())?;
    replace_status(&folder.join(STATUS_TEXT_FILE), summary.page().into_bytes())?;
    recorded
}

/// The length never falls, or a reader could get too little, and it seldom grows.
fn replace_status(path: &Path, mut bytes: Vec<u8>) -> io::Result<()> {
    let old_length = fs::metadata(path).map_or(0, |old| old.len() as usize);
    bytes.resize(bytes.len().next_power_of_two().max(SHORTEST_STATUS).max(old_length), b' ');
    replace(path, &bytes)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("part");
    let steps = || {
        fs::write(&draft, bytes)?;
        let old_length = fs::metadata(path).map_or(u64::MAX, |old| old.len());
        if let Some(lack @ 1..) = (bytes.len() as u64).checked_sub(old_length) {
            append(path, io::repeat(b' ').take(lack))?;
        }
        fs::rename(&draft, path)
    };
    steps().inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn append(path: &Path, mut bytes: impl Read) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    io::copy(&mut bytes, &mut file)?;
    file.flush()
}

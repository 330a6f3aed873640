//! The bytes of the record and of the status: lines of JSON, the first of which names the version.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Entry, Summary, View};

/// Raised only for a change that older readers would misread. New fields and events need none.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    yarnmaster_record: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("this is not a record of yarnmaster's")]
    NotARecord,
    #[error(
        "the record has version {0}, and this yarnmaster reads only up to {VERSION}: \
         use the one that the application ran with, or a later one"
    )]
    LaterVersion(u32),
    #[error("line {line} of the record is damaged: {cause}")]
    Damaged { line: usize, cause: serde_json::Error },
}

impl View {
    /// Reads a whole record. A last line that is still being written is passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self, RecordError> {
        let (mut view, mut lines) = parse_start::<Self>(bytes)?;
        while let Some((text, line)) = lines.next() {
            match serde_json::from_slice(text) {
                Ok(entry) => view.apply(entry),
                Err(_) if lines.next().is_none() => break,
                Err(cause) => return Err(RecordError::Damaged { line, cause }),
            }
        }
        Ok(view)
    }

    /// A record that begins in this state. Entries may be added with [`Entry::write_to`].
    pub fn to_bytes(&self) -> Vec<u8> {
        start(self)
    }
}

impl Summary {
    pub fn parse(bytes: &[u8]) -> Result<Self, RecordError> {
        Ok(parse_start(bytes)?.0)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        start(self)
    }
}

impl Entry {
    pub fn write_to(&self, record: &mut Vec<u8>) {
        write_line(self, record);
    }
}

fn start(state: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_line(&Header { yarnmaster_record: VERSION }, &mut bytes);
    write_line(state, &mut bytes);
    bytes
}

fn write_line(value: &impl Serialize, bytes: &mut Vec<u8>) {
    serde_json::to_writer(&mut *bytes, value).expect("the record's keys are names and numbers");
    bytes.push(b'\n');
}

/// The state on the second line, and the lines after it with their numbers.
fn parse_start<State: DeserializeOwned>(
    bytes: &[u8],
) -> Result<(State, impl Iterator<Item = (&[u8], usize)>), RecordError> {
    let lines = bytes.split(|&byte| byte == b'\n').zip(1..);
    let mut lines = lines.filter(|(text, _)| !text.trim_ascii().is_empty());
    let header = lines.next().and_then(|(text, _)| serde_json::from_slice::<Header>(text).ok());
    let version = header.ok_or(RecordError::NotARecord)?.yarnmaster_record;
    if version > VERSION {
        return Err(RecordError::LaterVersion(version));
    }
    let (text, line) = lines.next().unwrap_or((b"", 2));
    let state =
        serde_json::from_slice(text).map_err(|cause| RecordError::Damaged { line, cause })?;
    Ok((state, lines))
}

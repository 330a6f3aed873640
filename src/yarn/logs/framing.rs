//! The heading that YARN puts before a log file, on the web and in the output of `yarn logs`.

use std::io::{self, ErrorKind, Write};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::LogError;
use crate::allocator::ContainerId;

/// A longer line is no part of a heading, and is passed over in pieces.
const MAX_LINE_BYTES: u64 = 4096;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Heading {
    pub container: ContainerId,
    pub file: String,
    /// Of the whole file, even if only a part follows.
    pub length: u64,
}

/// Reads up to the content of the next file, past whatever else was printed.
pub(super) async fn next_heading(
    input: &mut (impl AsyncBufRead + Unpin),
) -> Result<Option<Heading>, LogError> {
    let (mut container, mut file, mut length) = (None, None, None);
    loop {
        let mut line = Vec::new();
        let mut limited = input.take(MAX_LINE_BYTES);
        if limited.read_until(b'\n', &mut line).await.map_err(LogError::Transfer)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line);
        match line.trim_end_matches('\n').split_once(':') {
            Some(("Container", rest)) => {
                container = rest.split_whitespace().next().and_then(|id| id.parse().ok());
            }
            Some(("LogType", name)) => file = Some(name.to_owned()),
            Some(("LogLength", number)) => length = number.parse().ok(),
            Some(("LogContents", "")) => {
                let heading =
                    || Some(Heading { container: container?, file: file?, length: length? });
                let malformed = || LogError::Transfer(io::Error::other("its heading is malformed"));
                return heading().map(Some).ok_or_else(malformed);
            }
            _ => {}
        }
    }
}

/// Passes on exactly `length` bytes.
pub(super) async fn copy(
    input: &mut (impl AsyncBufRead + Unpin),
    length: u64,
    output: &mut (impl Write + ?Sized),
) -> Result<(), LogError> {
    let mut input = input.take(length);
    while input.limit() > 0 {
        let chunk = input.fill_buf().await.map_err(LogError::Transfer)?;
        if chunk.is_empty() {
            return Err(LogError::Transfer(ErrorKind::UnexpectedEof.into()));
        }
        output.write_all(chunk).map_err(LogError::Output)?;
        let count = chunk.len();
        input.consume(count);
    }
    Ok(())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub const CONTAINER: &str = "container_e02_17_0001_01_000001";

    /// A file of `length` bytes, of which `content` is sent.
    pub fn framed(length: usize, content: &str) -> String {
        format!(
            "Container: {CONTAINER} on node:1\nLogAggregationType: LOCAL\n====\nLogType:stderr\n\
             LogLastModifiedTime:Mon Jan 04 20:00:00 +0000 2027\nLogLength:{length}\n\
             LogContents:\n{content}End of LogType:stderr.\n****\n\n"
        )
    }

    async fn contents(mut input: &[u8]) -> Result<Vec<String>, LogError> {
        let mut contents = Vec::new();
        while let Some(heading) = next_heading(&mut input).await? {
            let mut content = Vec::new();
            copy(&mut input, heading.length, &mut content).await?;
            contents.push(String::from_utf8(content).unwrap());
        }
        Ok(contents)
    }

    #[tokio::test]
    async fn a_log_that_quotes_a_heading_is_not_taken_for_two() {
        let quoting = framed(2, "hi");
        let output =
            format!("WARNING: noise\n{}{}", framed(quoting.len(), &quoting), framed(0, ""));
        assert_eq!(contents(output.as_bytes()).await.unwrap(), [quoting, String::new()]);
    }

    #[tokio::test]
    async fn no_prefix_passes_for_a_shorter_log() {
        let whole = framed(5, "hello");
        for end in 0..whole.len() {
            let found = contents(&whole.as_bytes()[..end]).await.unwrap_or_default();
            assert!(found.is_empty() || found == ["hello"], "{found:?}");
        }
    }
}

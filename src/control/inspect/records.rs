//! Fetching and parsing what the masters have recorded.

use std::io::{self, Write};

use super::{InspectError, Inspector};
use crate::allocator::{ContainerId, NodeId};
use crate::control::record::{RECORD_FILE, RecordError, STATUS_FILE, Summary, View};
use crate::yarn::client::Attempt;
use crate::yarn::logs::{LogError, Position, Source, aggregated};

const MAX_MEBIBYTES: usize = 256;
/// A file that was read while the master rewrote it is read again.
const READS: usize = 3;

impl Inspector {
    /// The present or last state of one attempt, or by default of the latest.
    pub async fn summary(&mut self, attempt: Option<i32>) -> Result<Summary, InspectError> {
        self.parsed(attempt, STATUS_FILE, Summary::parse).await
    }

    /// The history of one attempt, or by default of the latest.
    pub async fn view(&mut self, attempt: Option<i32>) -> Result<View, InspectError> {
        self.parsed(attempt, RECORD_FILE, View::parse).await
    }

    /// The container of an executor of one attempt, or by default of the latest that had the id.
    /// A driver that starts anew with each attempt uses the same ids again.
    pub async fn executor(
        &mut self,
        id: u32,
        attempt: Option<i32>,
    ) -> Result<Source, InspectError> {
        let numbers = match attempt {
            Some(number) => vec![number],
            None => self.attempts.iter().rev().map(|it| it.number).collect(),
        };
        let mut failure = numbers.is_empty().then(|| self.not_started());
        for number in numbers {
            match self.view(Some(number)).await {
                Ok(view) => match self.place_of(id, &view) {
                    Some(source) => return Ok(source),
                    None => continue,
                },
                Err(error) => drop(failure.get_or_insert(error)),
            }
        }
        Err(failure.unwrap_or(InspectError::NoSuchExecutor(id)))
    }

    pub(super) async fn attempts_with_records(&self) -> Result<Vec<Attempt>, InspectError> {
        let masters = aggregated::containers_with(self.id, STATUS_FILE).await;
        let attempt = |master: ContainerId| Attempt {
            number: master.attempt,
            master: Some(master),
            has_ended: true,
            diagnostics: String::new(),
        };
        let masters = masters.map_err(|cause| InspectError::Forgotten(self.id, cause))?;
        Ok(masters.into_iter().map(attempt).collect())
    }

    /// The application's owner can write anything into a record. So it only names a node, whose
    /// address comes from the ResourceManager, and only a container of the same application.
    fn place_of(&self, id: u32, view: &View) -> Option<Source> {
        let placement = &view.executors().find(|executor| executor.id == id)?.placement;
        let container: ContainerId = placement.container.parse().ok()?;
        let node = NodeId { host: placement.host.as_str().into(), port: placement.port };
        (container.application == self.id).then_some(Source { container, node: Some(node) })
    }

    async fn parsed<T>(
        &mut self,
        attempt: Option<i32>,
        file: &str,
        parse: fn(&[u8]) -> Result<T, RecordError>,
    ) -> Result<T, InspectError> {
        let mut source = self.master(attempt)?;
        let attempt = source.container.attempt;
        let mut reads = 0;
        loop {
            let (mut bytes, mut position) = (Bounded::default(), Position::START);
            let read = self.read(&mut source, file, &mut position, &mut bytes).await;
            let is_live = self.attempts.iter().any(|it| it.number == attempt && !it.has_ended);
            let is_blank = bytes.0.trim_ascii().is_empty();
            reads += 1;
            return match read.map(|()| parse(&bytes.0)) {
                Ok(Ok(parsed)) => Ok(parsed),
                Ok(Err(_)) if is_blank && is_live => Err(self.not_started()),
                Ok(Err(_)) if is_blank => Err(InspectError::NoRecord(attempt)),
                Ok(Err(_)) if is_live && reads < READS => continue,
                Ok(Err(cause)) => Err(InspectError::Record { attempt, cause }),
                Err(InspectError::Log { cause: LogError::NoSuchFile, .. }) if is_live => {
                    // The status is there before the master registers, and the record comes later.
                    if file != STATUS_FILE {
                        Box::pin(self.summary(Some(attempt))).await?;
                        return Err(self.not_started());
                    }
                    Err(InspectError::NotYarnmaster)
                }
                Err(InspectError::Log { cause: LogError::NoSuchFile, .. }) => {
                    Err(InspectError::NoRecord(attempt))
                }
                Err(InspectError::Output(_)) => {
                    Err(InspectError::TooLarge { attempt, mebibytes: MAX_MEBIBYTES })
                }
                Err(error) => Err(error),
            };
        }
    }
}

#[derive(Default)]
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_MEBIBYTES << 20 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

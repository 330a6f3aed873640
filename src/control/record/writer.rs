//! Keeps the files in step with the journal. The disk is left to another thread.

use std::fs::File;
use std::io;
use std::mem;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::warn;

use super::files::{self, Change, Update};
use super::{Entry, STATUS_FILE, View};

/// Entries that follow each other more closely than this share a write.
const GATHERING: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Once the entries after the record's opening state outgrow this, it is begun anew.
pub(super) const ENTRY_BYTES: usize = 4 << 20;

/// The future returns when it has written the end of the attempt, or has tried to.
///
/// A blank status is there at once, so that a registered master without one is surely not ours.
pub fn keep(folder: PathBuf, entries: UnboundedReceiver<Entry>) -> impl Future<Output = ()> {
    // A fault here shows again at the first write.
    let _ = File::create_new(folder.join(STATUS_FILE));
    keep_with(entries, move |update| {
        let folder = folder.clone();
        async { spawn_blocking(move || files::write(&folder, update)).await? }
    })
}

pub(super) async fn keep_with<Written: Future<Output = io::Result<()>>>(
    entries: UnboundedReceiver<Entry>,
    write: impl Fn(Update) -> Written,
) {
    let mut writer =
        Writer { entries, view: View::default(), unwritten: None, room: 0, has_news: false };
    let mut is_failing = false;
    loop {
        if !writer.has_news && !is_failing && !writer.take_entry().await {
            return;
        }
        let mut pause = pin!(sleep(if is_failing { PAUSE_AFTER_FAILURE } else { GATHERING }));
        while writer.view.ending.is_none() {
            tokio::select! {
                () = &mut pause => break,
                true = writer.take_entry() => {}
            }
        }

        let is_last = writer.view.ending.is_some();
        let mut written = pin!(write(writer.update().await));
        let result = loop {
            tokio::select! {
                result = &mut written => break result,
                true = writer.take_entry() => {}
            }
        };
        if let Err(cause) = &result {
            // How much of it reached the file is unknown.
            writer.unwritten = None;
            if !is_failing {
                warn!(
                    "Status and reports will be out of date until the record can be written: {cause}"
                );
            }
        }
        is_failing = result.is_err();
        if is_last {
            return;
        }
    }
}

struct Writer {
    entries: UnboundedReceiver<Entry>,
    view: View,
    /// Lines to append. `None` if the record must be begun anew, which bounds what a slow disk costs.
    unwritten: Option<Vec<u8>>,
    /// The bytes that may yet be appended.
    room: usize,
    has_news: bool,
}

impl Writer {
    /// Returns false if the journal is gone. Safe to cancel.
    async fn take_entry(&mut self) -> bool {
        let Some(entry) = self.entries.recv().await else { return false };
        self.unwritten.iter_mut().for_each(|lines| entry.write_to(lines));
        self.unwritten.take_if(|lines| lines.len() > self.room);
        self.view.apply_and_forget(entry);
        self.has_news = true;
        true
    }

    /// A large view takes many milliseconds to go through, so it is lent to another thread.
    async fn update(&mut self) -> Update {
        self.has_news = false;
        let lines = self.unwritten.replace(Vec::new());
        self.room = lines.as_ref().map_or(ENTRY_BYTES, |lines| self.room - lines.len());
        let view = mem::take(&mut self.view);
        let work = spawn_blocking(move || {
            let record = lines.map_or_else(|| Change::Replace(view.to_bytes()), Change::Append);
            (Update { record, summary: view.summary() }, view)
        });
        let (update, view) = work.await.expect("the runtime outlives its tasks");
        self.view = view;
        update
    }
}

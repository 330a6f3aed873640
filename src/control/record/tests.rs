use std::cell::RefCell;
use std::fs::{self, File};
use std::io;
use std::time::Duration;

use tokio::sync::{Semaphore, mpsc};
use tokio::time::sleep;

use super::files::{self, Change, Update};
use super::forgetting::EXITS_KEPT;
use super::writer::{ENTRY_BYTES, keep_with};
use super::*;

fn fold(entries: &[Entry]) -> View {
    let mut view = View::default();
    entries.iter().for_each(|entry| view.apply(entry.clone()));
    view
}

#[test]
fn the_view_has_each_executors_life_and_the_counts_that_follow() {
    let view = fold(&sample::entries(20));
    assert_eq!(
        view.profiles[&0].counts,
        Counts { target: 10, pending: 0, starting: 0, running: 8 }
    );
    assert_eq!(view.live.keys().copied().collect::<Vec<_>>(), [1, 5, 7, 9, 11, 15, 17, 19]);
    let exits = [(ExitKind::Released, 10), (ExitKind::Preempted, 1), (ExitKind::Failed, 1)];
    assert_eq!(view.exit_counts, exits.into());
    let [wait] = &Vec::from(view.waits.clone())[..] else { panic!("{:?}", view.waits) };
    assert_eq!((wait.since - view.started_at, wait.until.unwrap() - wait.since), (21_000, 39_000));
    assert_eq!(view.samples.iter().map(|it| it.counts.running).max(), Some(20));
    assert_eq!(view.samples.back().unwrap().counts, view.profiles[&0].counts);
}

#[test]
fn a_record_reads_the_same_wherever_it_was_begun_anew() {
    let entries = sample::entries(20);
    for cut in 0..=entries.len() {
        let mut bytes = fold(&entries[..cut]).to_bytes();
        entries[cut..].iter().for_each(|entry| entry.write_to(&mut bytes));
        assert_eq!(View::parse(&bytes).unwrap(), fold(&entries), "{cut}");
    }
}

#[test]
fn a_record_that_is_cut_anywhere_gives_its_whole_lines() {
    let entries = sample::entries(3);
    let (bytes, opening) = (sample::record(&entries), sample::record(&[]).len());
    for length in 0..opening - 1 {
        assert!(View::parse(&bytes[..length]).is_err());
    }
    for length in opening..bytes.len() {
        let lines = bytes[opening..=length].iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(View::parse(&bytes[..length]).unwrap(), fold(&entries[..lines]), "{length}");
    }
}

#[test]
fn what_a_later_writer_adds_is_passed_over() {
    let record = br#"{"yarnmaster_record":1,"mood":"fine"}
        {"queue":"q","novelty":[1]}
        {"at":1,"event":"eclipse","kind":"total"}
        {"at":2,"event":"granted","executor":7,"profile":0,"container":"c","host":"h","port":1,"requested_at":0,"rack":"/r"}
        {"at":3,"event":"exited","executor":7,"kind":"evaporated","status":-1,"cause":"went"}
        {"at":4,"event":"excluded","host":"h","by":"weather"}
        {"at":5,"event":"waiting","since":2,"reason":"tide","message":"Low tide."}"#;
    let summary = View::parse(record).unwrap().summary();
    assert_eq!(summary.queue.unwrap(), "q");
    assert_eq!(summary.exit_counts, [(ExitKind::Lost, 1)].into());
    assert_eq!(summary.exclusions["h"].why, Excluded::Other);
    let obstacle = Obstacle { reason: WaitReason::Unexplained, message: "Low tide.".into() };
    assert_eq!(summary.wait.unwrap().obstacle, obstacle);
}

#[test]
fn a_later_version_damage_and_other_files_are_refused_by_name() {
    let error = |text: &str| View::parse(text.as_bytes()).unwrap_err().to_string();
    assert!(error("{\"yarnmaster_record\":2}\n<new>").starts_with("the record has version 2,"));
    assert!(error("{\"yarnmaster_record\":1}\n{}\n{\"at\n{}").starts_with("line 3 of the record"));
    assert_eq!(error("<html>"), "this is not a record of yarnmaster's");
}

#[test]
fn names_in_the_log_and_the_metrics_are_the_records_and_the_docs_have_each_reason() {
    use WaitReason::*;
    let docs = include_str!("../../../docs/troubleshooting.md");
    let of_requests =
        [NoHeadroom, ContainerTooLarge, HostsExcluded, NodeLabel, Locality, Unexplained];
    let others =
        [Localization, NodeManagerSilent, ResourceManagerSilent, LaunchesFailing, Driver, Staging];
    for reason in of_requests.into_iter().chain(others) {
        assert_eq!(serde_json::to_value(reason).unwrap(), reason.name());
        assert!(docs.contains(&format!("| `{}` |", reason.name())), "{reason:?}");
    }
    use ExitKind::*;
    for kind in [Finished, Released, Preempted, Failed, Lost] {
        assert_eq!(serde_json::to_value(kind).unwrap(), kind.name());
    }
}

#[test]
fn the_text_shows_the_wait_the_counts_and_a_failure_behind_many_releases() {
    let mut entries = sample::entries(20);
    let now = entries.pop().unwrap().at;
    let obstacle = Obstacle { reason: WaitReason::NodeLabel, message: "No such label.".into() };
    entries.push(Entry { at: now, fact: Fact::Waiting { since: now - 65_000, obstacle } });
    let summary = Summary::parse(&fold(&entries).summary().to_bytes()).unwrap();
    let text = summary.text(Some(now));
    for part in [
        "Waiting (node-label), which began 1m 5s ago:\n    No such label.\n",
        "      0      10        0         0        8  4 core(s), 4096 MB\n",
        "      2  worker-0000.example.com\n",
        "Exits: 10 released, 1 preempted, 1 failed\n",
        "its container failed (exit status 1).\n        Error: No space left on device\n",
        "worker-0000.example.com, 2m 30s ago, by the driver.\n",
    ] {
        assert!(text.contains(part), "{part:?} is not in\n{text}");
    }
    assert_eq!(summary.recent_exits.len(), 6);
}

#[test]
fn names_and_messages_stay_text() {
    let hostile = "a\x1b[2J\r\u{9b}\u{202e}\nb";
    let escaped = serde_json::to_string(hostile).unwrap();
    let record = String::from_utf8(sample::record(&sample::entries(20))).unwrap();
    let record = record.replace("worker-", escaped.trim_matches('"'));
    let page = View::parse(record.as_bytes()).unwrap().summary().page();
    assert!(page.contains(r"a\u{1b}[2J\r\u{9b}\u{202e}\nb0000"), "{page}");
    assert!(page.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)), "{page}");
}

/// A disk in memory.
#[derive(Default)]
struct Disk {
    record: Vec<u8>,
    longest: usize,
    summary: Summary,
}

impl Disk {
    fn write(&mut self, Update { record, summary }: Update) {
        match record {
            Change::Append(lines) => self.record.extend(lines),
            Change::Replace(bytes) => self.record = bytes,
        }
        self.longest = self.longest.max(self.record.len());
        self.summary = summary;
    }
}

/// A thousand entries a second.
async fn feed(sender: &mpsc::UnboundedSender<Entry>, entries: &[Entry]) {
    for batch in entries.chunks(1000) {
        batch.iter().for_each(|entry| sender.send(entry.clone()).unwrap());
        sleep(Duration::from_secs(1)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_life_loses_old_history_and_none_of_the_present() {
    let entries = sample::entries(2 * EXITS_KEPT as u32);
    // The same again, but for the end. The executors that never exit stay from the first round.
    let entries = [&entries[..entries.len() - 1], &entries[1..]].concat();
    let (disk, (sender, receiver)) = (RefCell::<Disk>::default(), mpsc::unbounded_channel());
    let write = async |update| {
        disk.borrow_mut().write(update);
        Ok(())
    };
    tokio::join!(keep_with(receiver, write), feed(&sender, &entries));

    let (disk, whole) = (disk.take(), fold(&entries));
    let kept = View::parse(&disk.record).unwrap();
    assert_eq!((&kept.live, &kept.profiles), (&whole.live, &whole.profiles));
    let present = |summary| Summary { recent_exits: Vec::new(), ..summary };
    assert_eq!(
        [kept.summary(), disk.summary].map(present),
        [&whole; 2].map(|it| present(it.summary()))
    );
    assert_eq!(kept.exited.back(), whole.exited.back());
    assert!(kept.whole_since.is_some() && kept.exited.len() < whole.exited.len());
    let bound = 400 * (EXITS_KEPT + 2 * EXITS_KEPT) + ENTRY_BYTES;
    assert!(disk.longest < bound && bound < sample::record(&entries).len(), "{}", disk.longest);
}

#[tokio::test(start_paused = true)]
async fn a_disk_that_hangs_and_then_tears_a_write_costs_no_fact() {
    let entries = sample::entries(1000);
    let (disk, (sender, receiver)) = (RefCell::<Disk>::default(), mpsc::unbounded_channel());
    let (turns, writes) = (Semaphore::new(1), RefCell::new(0));
    let write = async |update| {
        turns.acquire().await.unwrap().forget();
        if writes.replace_with(|count| *count + 1) == 1 {
            disk.borrow_mut().record.extend(b"{\"at\":1");
            return Err(io::ErrorKind::StorageFull.into());
        }
        disk.borrow_mut().write(update);
        Ok(())
    };
    let (most, end) = entries.split_at(entries.len() - 1);
    tokio::join!(keep_with(receiver, write), async {
        feed(&sender, most).await;
        assert_eq!(*writes.borrow(), 1);
        turns.add_permits(100);
        sleep(Duration::from_secs(60)).await;
        assert_eq!(disk.borrow().summary, fold(most).summary());
        feed(&sender, end).await;
    });
    assert_eq!(View::parse(&disk.borrow().record).unwrap().summary(), fold(&entries).summary());
}

#[tokio::test]
async fn a_folder_that_cannot_be_written_does_not_keep_the_master_from_ending() {
    let folder = tempfile::tempdir().unwrap();
    let (sender, receiver) = mpsc::unbounded_channel();
    sample::entries(3).into_iter().for_each(|entry| sender.send(entry).unwrap());
    keep(folder.path().join("gone"), receiver).await;
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_file_that_is_being_served_is_never_shorter_than_its_path_says() {
    let folder = tempfile::tempdir().unwrap();
    let write = |executors| {
        let view = fold(&sample::entries(executors));
        let update = Update { record: Change::Replace(view.to_bytes()), summary: view.summary() };
        files::write(folder.path(), update).unwrap();
    };
    write(1);
    for executors in [1000, 3, 2000] {
        let paths = [RECORD_FILE, STATUS_FILE, STATUS_TEXT_FILE].map(|it| folder.path().join(it));
        let opened = paths.each_ref().map(|path| File::open(path).unwrap());
        write(executors);
        for (path, opened) in paths.iter().zip(opened) {
            assert!(opened.metadata().unwrap().len() >= fs::metadata(path).unwrap().len());
        }
        let summary = View::parse(&fs::read(&paths[0]).unwrap()).unwrap().summary();
        assert_eq!(Summary::parse(&fs::read(&paths[1]).unwrap()).unwrap(), summary);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

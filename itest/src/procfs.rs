//! Processes that the harness started indirectly, such as containers, as `/proc` shows them.

use std::fs;
use std::path::PathBuf;

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;

/// A descendant of this process. Keepers adopt orphans, so every container is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descendant {
    pid: u32,
    parent: u32,
    /// Tells it from a later process with the same pid.
    start_ticks: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct TcpSocket {
    pub is_listening: bool,
}

impl Descendant {
    /// All that are alive, parents before their children.
    pub fn all() -> Vec<Self> {
        let pids = fs::read_dir("/proc").expect("listing /proc").flatten();
        let everyone: Vec<Self> =
            pids.filter_map(|dir| Self::read(dir.file_name().to_str()?.parse().ok()?)).collect();
        let children_of = |pid| everyone.iter().filter(move |other| other.parent == pid).copied();
        let mut found: Vec<Self> = children_of(std::process::id()).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            found.extend(children_of(parent.pid));
            next += 1;
        }
        found
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn is_alive(&self) -> bool {
        Self::read(self.pid).is_some_and(|now| now.start_ticks == self.start_ticks)
    }

    /// Does nothing if the process has ended.
    pub fn signal(&self, signal: Signal) {
        if self.is_alive() {
            let _ = signal::kill(Pid::from_raw(self.pid.cast_signed()), signal);
        }
    }

    /// Where a link such as `exe`, `cwd` or `fd/1` points.
    pub fn link(&self, name: &str) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/{name}", self.pid)).ok()
    }

    /// The file name of its executable.
    pub fn program(&self) -> Option<String> {
        let name = self.link("exe")?.file_name()?.to_str()?.to_owned();
        Some(name.trim_end_matches(" (deleted)").to_owned())
    }

    /// The number in a line of its `status` file, such as `VmHWM` (KiB) or `Threads`.
    pub fn status_value(&self, name: &str) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        line.split_whitespace().next()?.parse().ok()
    }

    /// Its TCP sockets, from the kernel's tables.
    pub fn tcp_sockets(&self) -> Vec<TcpSocket> {
        let files = fs::read_dir(format!("/proc/{}/fd", self.pid)).expect("listing its files");
        let open: Vec<_> = files.flatten().flat_map(|file| fs::read_link(file.path())).collect();
        let tables = ["tcp", "tcp6"].map(|name| format!("/proc/{}/net/{name}", self.pid));
        let rows: String = tables.iter().flat_map(fs::read_to_string).collect();
        let socket = |row: &str| {
            let fields: Vec<_> = row.split_whitespace().collect();
            let is_own = open.contains(&format!("socket:[{}]", fields.get(9)?).into());
            is_own.then(|| TcpSocket { is_listening: fields[3] == "0A" })
        };
        rows.lines().filter_map(socket).collect()
    }

    fn read(pid: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The name may hold blanks and brackets. These are the fields after it, from the third.
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let process = Self {
            pid,
            parent: fields.get(1)?.parse().ok()?,
            start_ticks: fields.get(19)?.parse().ok()?,
        };
        (fields[0] != "Z").then_some(process)
    }
}

//! A topology table has an address and a rack on each line.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio::sync::OnceCell;

use super::DEFAULT_RACK;

/// Room for some 500,000 hosts.
const MAX_MEBIBYTES: usize = 16;

pub struct Table {
    pub path: PathBuf,
    rows: OnceCell<HashMap<String, String>>,
}

impl Table {
    pub fn new(path: PathBuf) -> Self {
        Self { path, rows: OnceCell::new() }
    }

    pub async fn racks(&self, addresses: &[String]) -> io::Result<Vec<String>> {
        let rows = self.rows.get_or_try_init(|| self.read()).await?;
        let rack = |address| rows.get(address).map_or(DEFAULT_RACK, String::as_str).to_owned();
        Ok(addresses.iter().map(rack).collect())
    }

    /// Skips the lines that the ResourceManager skips: the two must agree on every rack.
    async fn read(&self) -> io::Result<HashMap<String, String>> {
        let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
        File::open(&self.path).await?.take(limit as u64 + 1).read_to_end(&mut bytes).await?;
        if bytes.len() > limit {
            return Err(io::Error::other(format!("it is larger than {MAX_MEBIBYTES} MiB")));
        }
        let row = |line: &str| match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            [host, rack] if !host.starts_with('#') => Some((host.to_owned(), rack.to_owned())),
            _ => None,
        };
        Ok(String::from_utf8_lossy(&bytes).split(['\n', '\r']).filter_map(row).collect())
    }
}

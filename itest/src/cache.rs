//! Downloads and compiled helpers, kept between runs and shared by concurrent ones.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

/// `$ITEST_CACHE`, else `yarnmaster-itest` in the user's cache folder.
pub fn root() -> Result<PathBuf> {
    let root = match (env::var_os("ITEST_CACHE"), env::var_os("XDG_CACHE_HOME")) {
        (Some(chosen), _) => chosen.into(),
        (None, Some(caches)) => Path::new(&caches).join("yarnmaster-itest"),
        (None, None) => env::home_dir()
            .context("there is no home folder; set ITEST_CACHE")?
            .join(".cache/yarnmaster-itest"),
    };
    fs::create_dir_all(root.join("locks")).with_context(|| format!("creating {root:?}"))?;
    Ok(path::absolute(root)?)
}

/// The file whose lock stands for `name` among all users of the cache.
pub fn lock_file(name: &str) -> Result<File> {
    let path = root()?.join("locks").join(name);
    File::create(&path).with_context(|| format!("creating {path:?}"))
}

/// The folder `name`, which `fill` makes if no one has yet. It appears whole or not at all.
pub fn entry(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let finished = root()?.join(name);
    let lock = lock_file(name)?;
    lock.lock().with_context(|| format!("locking {finished:?}"))?;
    if !finished.exists() {
        let partial = tempfile::Builder::new().prefix(".partial-").tempdir_in(root()?)?;
        fill(partial.path()).with_context(|| format!("making {finished:?}"))?;
        fs::rename(partial.path(), &finished)?;
    }
    Ok(finished)
}

/// A short name for everything that an entry is made from.
pub fn fingerprint(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

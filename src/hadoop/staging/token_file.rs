//! Hands the newest delegation tokens to hdfs-native.
//!
//! The library takes tokens only from the container's token file, which it reads for each
//! connection. That file dates from the submission, and a long-running application outlives it.

use std::env;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::HDFS_TOKEN_KIND as KIND;
use crate::hadoop::Credentials;

const VARIABLE: &str = "HADOOP_TOKEN_FILE_LOCATION";

/// A failure is only logged: the tokens that the file has may still be good.
pub fn refresh(newest: &Credentials) {
    if newest.token_of_kind(KIND).is_none() {
        return;
    }
    let path = env::var_os(VARIABLE).ok_or_else(|| io::Error::other("it is not set"));
    if let Err(error) = path.and_then(|path| update(Path::new(&path), newest)) {
        tracing::warn!("Cannot put the newest HDFS tokens in {VARIABLE}: {error}");
    }
}

/// Replaces the file in one step, readable by its owner alone, and only if a token has changed.
fn update(path: &Path, newest: &Credentials) -> io::Result<()> {
    let stored = Credentials::read_file(path).map_err(io::Error::other)?;
    let mut updated = stored.clone();
    updated.merge(newest.only_kind(KIND));
    if updated != stored {
        let mut file = NamedTempFile::new_in(path.with_file_name("."))?;
        file.write_all(&updated.to_bytes())?;
        file.persist(path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::hadoop::Token;

    fn credentials(tokens: &[(&str, u8)]) -> Credentials {
        let mut credentials = Credentials::default();
        for &(kind, password) in tokens {
            let token = Token { kind: kind.into(), password: vec![password], ..Token::default() };
            credentials.set_token(kind, token);
        }
        credentials
    }

    #[test]
    fn only_newer_hdfs_tokens_reach_the_file_and_it_stays_private() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("container_tokens");
        fs::write(&path, credentials(&[(KIND, 1), ("AMRM", 1)]).to_bytes()).unwrap();
        let original = fs::metadata(&path).unwrap().ino();

        update(&path, &credentials(&[(KIND, 1), ("HIVE", 1)])).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().ino(), original);

        update(&path, &credentials(&[(KIND, 2), ("HIVE", 2)])).unwrap();
        assert_eq!(Credentials::read_file(&path).unwrap(), credentials(&[(KIND, 2), ("AMRM", 1)]));
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o600);
    }
}

//! Tokens and secret keys, and Hadoop's token storage format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use hadoop_native::security::user as native;

#[derive(Debug, thiserror::Error)]
pub enum CredentialsError {
    #[error("cannot read the Hadoop token file {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot decode Hadoop credentials: {0}")]
    Decode(io::Error),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Token {
    pub identifier: Vec<u8>,
    pub password: Vec<u8>,
    pub kind: String,
    pub service: String,
}

/// Tokens and secret keys, each under an alias.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credentials {
    tokens: BTreeMap<String, Token>,
    /// Holds no tokens. The library cannot list secret keys, so they stay in its type.
    secrets: native::Credentials,
}

impl Credentials {
    /// Decodes token storage, in its Writable or its protobuf version.
    pub fn parse(bytes: &[u8]) -> Result<Self, CredentialsError> {
        Self::decode(bytes).map_err(CredentialsError::Decode)
    }

    pub fn read_file(path: impl AsRef<Path>) -> Result<Self, CredentialsError> {
        let path = path.as_ref();
        fs::read(path)
            .and_then(|bytes| Self::decode(&bytes))
            .map_err(|cause| CredentialsError::Read { path: path.to_owned(), cause })
    }

    /// Writable token storage, which is what a launch context takes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut storage = self.secrets.clone();
        for (alias, token) in &self.tokens {
            storage.add_token(alias, token.clone().into());
        }
        storage.to_bytes(native::SerializedFormat::Writable)
    }

    /// Applies an update as Hadoop does: `other` wins alias by alias, and the rest stays.
    pub fn merge(&mut self, other: Self) {
        self.tokens.extend(other.tokens);
        self.secrets.merge(other.secrets);
    }

    pub fn set_token(&mut self, alias: &str, token: Token) {
        self.tokens.insert(alias.to_owned(), token);
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.tokens.values()
    }

    pub fn token_of_kind(&self, kind: &str) -> Option<&Token> {
        self.tokens().find(|token| token.kind == kind)
    }

    pub fn remove_kind(&mut self, kind: &str) {
        self.tokens.retain(|_, token| token.kind != kind);
    }

    /// A copy with the tokens of one kind, and nothing else.
    pub fn only_kind(&self, kind: &str) -> Self {
        let mut tokens = self.tokens.clone();
        tokens.retain(|_, token| token.kind == kind);
        Self { tokens, ..Self::default() }
    }

    pub fn set_secret(&mut self, alias: &str, secret: impl Into<Vec<u8>>) {
        self.secrets.add_secret_key(alias, secret.into());
    }

    pub fn secret(&self, alias: &str) -> Option<&[u8]> {
        self.secrets.secret_key(alias)
    }

    fn decode(bytes: &[u8]) -> io::Result<Self> {
        let mut secrets = native::Credentials::from_bytes(bytes)?;
        let mut tokens = BTreeMap::new();
        for token in secrets.tokens().to_vec() {
            secrets.remove_token(token.alias());
            tokens.insert(token.alias().to_owned(), Token::from(&token));
        }
        Ok(Self { tokens, secrets })
    }
}

impl From<&native::Token> for Token {
    fn from(token: &native::Token) -> Self {
        Self {
            identifier: token.identifier().to_vec(),
            password: token.password().to_vec(),
            kind: token.kind().to_owned(),
            service: token.service().to_owned(),
        }
    }
}

impl From<Token> for native::Token {
    fn from(token: Token) -> Self {
        Self::new(token.identifier, token.password, token.kind, token.service)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token")
            .field("kind", &self.kind)
            .field("service", &self.service)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").field("tokens", &self.tokens).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token(kind: &str, password: u8) -> Token {
        let (kind, service) = (kind.to_owned(), "nn:8020".to_owned());
        Token { identifier: vec![7; 200], password: vec![password; 20], kind, service }
    }

    fn sample() -> Credentials {
        let mut credentials = Credentials::default();
        credentials.set_token("", token("AMRM", 111));
        credentials.set_token("nn:8020", token("HDFS", 112));
        credentials.set_secret("cookie", [113; 64]);
        credentials
    }

    #[test]
    fn an_update_replaces_by_alias_and_keeps_the_rest() {
        let mut update = Credentials::default();
        update.set_token("nn:8020", token("HDFS", 9));
        let mut credentials = sample();
        credentials.merge(Credentials::parse(&update.to_bytes()).unwrap());
        assert_eq!(credentials.token_of_kind("HDFS"), Some(&token("HDFS", 9)));
        assert_eq!(credentials.token_of_kind("AMRM"), Some(&token("AMRM", 111)));
        assert_eq!(credentials.secret("cookie"), Some(&[113; 64][..]));
    }

    #[test]
    fn a_removed_kind_is_not_written() {
        let mut credentials = Credentials::parse(&sample().to_bytes()).unwrap();
        assert_eq!(credentials, sample());
        credentials.remove_kind("AMRM");
        let written = Credentials::parse(&credentials.to_bytes()).unwrap();
        assert_eq!(written.tokens().collect::<Vec<_>>(), [&token("HDFS", 112)]);
    }

    #[test]
    fn damaged_storage_never_panics_or_passes_for_whole() {
        let bytes = sample().to_bytes();
        for index in 0..bytes.len() {
            assert_ne!(Credentials::parse(&bytes[..index]).ok(), Some(sample()));
            for byte in [0x7f, 0x80, 0x88, 0xff] {
                let mut damaged = bytes.clone();
                damaged[index] = byte;
                assert!(damaged == bytes || Credentials::parse(&damaged).ok() != Some(sample()));
            }
        }
    }

    #[test]
    fn debug_output_holds_no_secret() {
        let shown = format!("{:?}", sample());
        assert!(shown.contains("HDFS") && !shown.contains("11"), "{shown}");
    }
}

//! HDFS, through hdfs-native.
//!
//! The library runs on the caller's runtime and its blocking pool, and starts no thread itself.

use std::collections::BTreeMap;
use std::io;

use hdfs_native::{Client, ClientBuilder, HdfsError};

use super::token_file;
use crate::hadoop::{ConfigError, Configuration, Credentials};

const DEFAULT_PORT: u16 = 8020;
const AUTHENTICATION: &str = "hadoop.security.authentication";
const PROTECTION: &str = "hadoop.rpc.protection";
const PRINCIPAL: &str = "dfs.namenode.kerberos.principal";
const TRUSTED_PRINCIPALS: &str = "dfs.namenode.kerberos.principal.pattern";
const CALL_TIMEOUT: &str = "ipc.client.rpc-timeout.ms";
/// Well below the limit of a whole call, so that a hung NameNode leaves time to try the others.
const MAX_CALL_TIMEOUT_MS: i64 = 30_000;
const NAME_NODE_IDS: &str = "dfs.ha.namenodes.";

/// The beginnings of the keys that matter for reaching HDFS. The failover proxy provider is
/// left out so that the active one always answers: an observer may not know a new file yet.
const FORWARDED: &[&str] = &[
    "dfs.client.use.datanode.hostname",
    "dfs.data.transfer.protection",
    "dfs.replication",
    "dfs.client.failover.max.attempts",
    "dfs.client.failover.random.order",
    "dfs.client.failover.resolve",
    "dfs.client.failover.sleep.",
    "dfs.namenode.rpc-address.",
    "hadoop.security.token.service.use_ip",
    "ipc.client.connect.timeout",
    "ipc.client.fallback-to-simple-auth-allowed",
    PROTECTION,
];

/// One NameNode, or a group of them under a logical name.
#[derive(Debug)]
pub struct NameService {
    pub url: String,
    pub settings: BTreeMap<String, String>,
    /// Absent with Kerberos, where naming a user would ask for impersonation.
    pub user: Option<String>,
}

impl NameService {
    pub fn new(authority: &str, conf: &Configuration, user: &str) -> Result<Self, ConfigError> {
        let mut settings = BTreeMap::new();
        for key in conf.keys().filter(|key| FORWARDED.iter().any(|start| key.starts_with(start))) {
            settings.extend(conf.get(key)?.map(|value| (key.to_owned(), value)));
        }
        let timeout = match conf.integer(CALL_TIMEOUT, 0)? {
            timeout @ 1..MAX_CALL_TIMEOUT_MS => timeout,
            _ => MAX_CALL_TIMEOUT_MS,
        };
        settings.insert(CALL_TIMEOUT.to_owned(), timeout.to_string());
        // Lacking a token, the library would act as whoever has a ticket on this node.
        settings.insert(TRUSTED_PRINCIPALS.to_owned(), String::new());

        let method = conf.get(AUTHENTICATION)?;
        let method = method.filter(|method| !method.eq_ignore_ascii_case("simple"));
        let user = method.is_none().then(|| user.to_owned());
        match method {
            Some(method) => settings.insert(AUTHENTICATION.to_owned(), method),
            // Hadoop applies this to SASL alone; the library would refuse a plain connection.
            None => settings.remove(PROTECTION),
        };

        // The library takes any name without a port for a logical one.
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, port.to_owned()),
            _ => (authority, DEFAULT_PORT.to_string()),
        };
        let ids_key = format!("{NAME_NODE_IDS}{host}");
        let ids = conf.list(&ids_key)?;
        let url = if ids.is_empty() {
            format!("hdfs://{host}:{port}")
        } else {
            settings.insert(ids_key, ids.join(","));
            format!("hdfs://{host}")
        };
        Ok(Self { url, settings, user })
    }

    /// Lets the user's Kerberos ticket be used, for the NameNodes that the settings name.
    pub fn with_ticket(mut self, conf: &Configuration) -> Result<Self, ConfigError> {
        self.settings.remove(TRUSTED_PRINCIPALS);
        for key in conf.keys().filter(|key| key.starts_with(PRINCIPAL)) {
            self.settings.extend(conf.get(key)?.map(|value| (key.to_owned(), value)));
        }
        Ok(self)
    }

    pub(super) async fn client(self, credentials: &Credentials) -> io::Result<Client> {
        let credentials = credentials.clone();
        // Building may read files, ask DNS and load the Kerberos library.
        let build = move || {
            token_file::refresh(&credentials);
            let mut builder = ClientBuilder::new()
                .with_url(self.url)
                .with_config(self.settings)
                // Keeps the library from reading the site files again, by other rules.
                .with_config_dir("/dev/null");
            if let Some(user) = self.user {
                builder = builder.with_user(user);
            }
            builder.build().map_err(explain)
        };
        tokio::task::spawn_blocking(build).await?
    }
}

/// Keeps the cause and drops the NameNode's stack trace.
pub(super) fn explain(error: HdfsError) -> io::Error {
    let first_line = |message: &str| message.lines().next().unwrap_or_default().to_owned();
    match error {
        HdfsError::IOError(error) => error,
        HdfsError::FileNotFound(_) => io::Error::new(io::ErrorKind::NotFound, "no such file"),
        HdfsError::PermissionDenied(message) => {
            io::Error::new(io::ErrorKind::PermissionDenied, first_line(&message))
        }
        // How the library says that it found no token, and so was left with Kerberos.
        HdfsError::SASLError(message) if message.contains("Kerberos server principal") => {
            let message = "the application has no delegation token for this NameNode with more \
                than a minute of its maximum lifetime left, or the NameNode offers no DIGEST-MD5";
            io::Error::new(io::ErrorKind::PermissionDenied, message)
        }
        HdfsError::RPCError(class, message) | HdfsError::FatalRPCError(class, message) => {
            io::Error::other(format!("{class}: {}", first_line(&message)))
        }
        other => io::Error::other(other),
    }
}

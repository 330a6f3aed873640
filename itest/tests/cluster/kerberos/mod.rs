//! Applications on clusters with Kerberos.

mod access;
mod commands;
mod identity;
mod leaks;
mod renewal;
mod search;
mod steering;

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use itest::{App, Cluster, ClusterSpec, Container, Daemon};
use parking_lot::Mutex;
use yarnmaster::hadoop::Token;

const PROTECTION: &str = "spark.hadoop.hadoop.rpc.protection";
/// The protection that daemons choose among themselves.
const DAEMONS: &str = "auth";
const HDFS_TOKEN: &str = "HDFS_DELEGATION_TOKEN";

/// A cluster that tests share while they overlap, and that ends with the last of them.
struct Shared(Mutex<Weak<Cluster>>);

impl Shared {
    const fn new() -> Self {
        Self(Mutex::new(Weak::new()))
    }

    fn get(&self, spec: ClusterSpec) -> Arc<Cluster> {
        let mut slot = self.0.lock();
        let cluster = slot.upgrade().unwrap_or_else(|| Arc::new(spec.nodes(1).kerberos().start()));
        *slot = Arc::downgrade(&cluster);
        cluster
    }
}

/// Tokens last a day, and are labelled by IP address.
fn ordinary_cluster() -> Arc<Cluster> {
    static CLUSTER: Shared = Shared::new();
    // With the default, triple DES, an unoptimized build takes minutes to upload itself.
    CLUSTER.get(
        ClusterSpec::default().set("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding"),
    )
}

fn hdfs_token(cluster: &Cluster, app: &App<'_>, container: &Container) -> Token {
    cluster.launch_credentials(app.id(), container).token_of_kind(HDFS_TOKEN).unwrap().clone()
}

/// Checks every connection that an application's masters made to YARN.
#[track_caller]
fn check_yarn_protection(cluster: &Cluster, app: &App<'_>, expected: &str) {
    let attempt = app.id().replace("application", "appattempt");
    assert_eq!(protections(cluster, Daemon::ResourceManager(0), &attempt), set([expected]));
    // The ResourceManager starts a master in that master's name.
    assert_eq!(protections(cluster, Daemon::NodeManager(0), &attempt), set([expected, DAEMONS]));
}

/// Checks every connection that was made to HDFS with the tokens of a user of one test.
#[track_caller]
fn check_hdfs_protection(cluster: &Cluster, user: &str, expected: &str) {
    let mut logins = cluster.logins(Daemon::NameNode);
    // A proxy user's name goes on with "via" and the real user, whose method is the one used.
    logins
        .retain(|it| it.user.starts_with(&format!("{user} (")) && it.user.contains("(auth:TOKEN)"));
    // The last is the master's, for deleting the staging folder.
    assert_eq!(logins.last().unwrap().protection, expected);
    // The NodeManager fetches files in the user's name.
    let protections: BTreeSet<_> = logins.into_iter().map(|login| login.protection).collect();
    assert_eq!(protections, set([expected, DAEMONS]));
}

/// The submit command would delete the folder too, with the user's ticket.
#[track_caller]
fn check_master_deleted_staging(cluster: &Cluster, app: &App<'_>, user: &str) {
    let log = app.am_log();
    assert!(
        log.contains("Deleting staging directory") && !log.contains("directory stays"),
        "{log}"
    );
    assert!(!cluster.hdfs_exists(&staging(app, user)));
}

fn staging(app: &App<'_>, user: &str) -> String {
    format!("/user/{user}/.sparkStaging/{}", app.id())
}

fn protections(cluster: &Cluster, daemon: Daemon, user: &str) -> BTreeSet<String> {
    let logins = cluster.logins(daemon).into_iter();
    logins.filter(|login| login.user.starts_with(user)).map(|login| login.protection).collect()
}

fn set<const N: usize>(items: [&str; N]) -> BTreeSet<String> {
    items.map(String::from).into()
}

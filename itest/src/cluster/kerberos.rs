//! A cluster with Kerberos: its KDC, and what its daemons say about tokens and connections.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::{fs, iter};

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use yarnmaster::hadoop::{Credentials, Token};

use super::{Cluster, ClusterSpec, Daemon, Port};
use crate::{Container, Jars, JavaProgram, Process, http, logs, must, wait_until};

const REALM: &str = "ITEST";
/// The short name of the daemons' principal, and so HDFS's superuser.
const DAEMON_USER: &str = "hadoop";
const SPNEGO_HANDLER: &str = "SpnegoExceptHarness";

/// One connection that a daemon has accepted.
#[derive(Clone, Debug)]
pub struct Login {
    /// As Hadoop prints it, such as `bob (auth:TOKEN) via ann@ITEST (auth:TOKEN)`.
    pub user: String,
    /// SASL's name for the protection: `auth`, `auth-int` or `auth-conf`.
    pub protection: String,
}

impl ClusterSpec {
    /// Secures the daemons with a KDC of their own. Clients hold a ticket of
    /// [`Cluster::principal`], who is no superuser but may act for any other user.
    /// YARN checks its ACLs, and its web services demand SPNEGO.
    pub fn kerberos(self) -> Self {
        Self { kerberos: true, ..self.helper(SPNEGO_HANDLER) }
    }
}

impl Cluster {
    /// [`Self::user`] in the KDC's realm.
    pub fn principal(&self) -> String {
        format!("{}@{REALM}", self.user())
    }

    pub fn keytab(&self) -> PathBuf {
        self.kdc_dir().join("user.keytab")
    }

    /// The ticket cache of `viewer` or `stranger`.
    pub fn tickets_of(&self, user: &str) -> PathBuf {
        self.kdc_dir().join(format!("{user}.tickets"))
    }

    /// Oldest first.
    pub fn logins(&self, daemon: Daemon) -> Vec<Login> {
        let log = self.daemon_log(daemon);
        // One thread writes both lines about a connection, and others write in between.
        let mut protections = HashMap::new();
        let mut logins = Vec::new();
        for (line, thread) in log.lines().filter_map(|line| line.rsplit_once(" [")) {
            if let Some((_, protection)) = line.split_once("Negotiated QoP is ") {
                protections.insert(thread, protection.trim_end_matches('.'));
            } else if let Some((_, user)) = line.split_once("Auth successful for ") {
                let protection = protections.remove(thread).unwrap_or_default().into();
                logins.push(Login { user: user.into(), protection });
            }
        }
        logins
    }

    /// The credentials with which the NodeManager started a container.
    #[track_caller]
    pub fn launch_credentials(&self, app_id: &str, container: &Container) -> Credentials {
        let node = self.daemon_dir(Daemon::NodeManager(container.node));
        let id = &container.id;
        let file = node.join(format!("data/nm-local-dir/nmPrivate/{app_id}/{id}/{id}.tokens"));
        Credentials::read_file(file).expect("reading a container's credentials")
    }

    /// Whether the NameNode takes this delegation token now.
    #[track_caller]
    pub fn hdfs_accepts(&self, token: &Token) -> bool {
        let page = must(http::get(&self.web_hdfs("/", "GETFILESTATUS", token_parameter(token))));
        let is_refused = page.body.contains("InvalidToken");
        assert!(page.status == 200 || is_refused, "{page:?}");
        !is_refused
    }

    pub(super) fn start_kdc(&self) -> Result<Process> {
        let (dir, port) = (self.kdc_dir(), self.port(Port::Kdc));
        fs::create_dir(&dir)?;
        let settings = format!(
            "[libdefaults]\ndefault_realm = {REALM}\nudp_preference_limit = 1\n\
             dns_lookup_kdc = false\ndns_lookup_realm = false\ndns_canonicalize_hostname = false\n\
             [realms]\n{REALM} = {{\nkdc = 127.0.0.1:{port}\n}}\n"
        );
        fs::write(self.krb5_conf(), settings)?;

        let mut java = JavaProgram::new(Jars::Kdc, "Kdc").command();
        java.envs(self.client_environment()).current_dir(&dir);
        java.args([REALM, &port.to_string(), &format!("{DAEMON_USER}/localhost@{REALM}")]);
        let log = dir.join("log");
        java.arg(self.principal()).arg("127.0.0.1").args(self.nodes().map(|it| self.node_host(it)));
        let kdc = Process::spawn(&java, Stdio::null(), &log, &log)?;
        wait_until("the KDC to start", || {
            assert!(kdc.status().is_none(), "the KDC ended{}", logs::tail(&log, 40));
            logs::read(&log).lines().any(|line| line == "ready")
        });
        Ok(kdc)
    }

    /// Lets every user make a home folder.
    pub(super) fn open_home_folders(&self) -> Result<()> {
        let parameters = format!("permission=1777&user.name={DAEMON_USER}");
        http::put_json(&self.web_hdfs("/user", "MKDIRS", parameters), &serde_json::Value::Null)
    }

    pub(super) fn kerberos_settings(
        &self,
        daemon: Option<Daemon>,
    ) -> impl Iterator<Item = (String, String)> {
        let may_act = |what| format!("hadoop.proxyuser.{}.{what}", self.user());
        let own = [
            (may_act("users"), "*".into()),
            (may_act("hosts"), "*".into()),
            // A name, so that a token's label depends on `use_ip`.
            ("fs.defaultFS".into(), format!("hdfs://localhost:{}", self.port(Port::NameNode))),
        ];
        let is_yarn = matches!(daemon, Some(Daemon::ResourceManager(_) | Daemon::NodeManager(_)));
        let spnego = is_yarn.then_some(("hadoop.http.authentication.type", SPNEGO_HANDLER));
        let fixed = crate::properties(include_str!("../../assets/site-kerberos.properties"));
        fixed.chain(spnego).map(|(name, value)| (name.into(), value.into())).chain(own)
    }

    /// Only clients have a ticket: daemons have a keytab, and containers their tokens.
    pub(super) fn kerberos_variables(&self, daemon: Option<Daemon>) -> Vec<(String, String)> {
        if !self.spec.kerberos || daemon.is_some() {
            return Vec::new();
        }
        let files = [("KRB5CCNAME", self.tickets_of("user")), ("KRB5_CONFIG", self.krb5_conf())];
        files.map(|(name, path)| (name.into(), path.display().to_string())).into()
    }

    pub(super) fn kerberos_jvm_options(&self) -> String {
        if !self.spec.kerberos {
            return String::new();
        }
        format!(" -Djava.security.krb5.conf={}", self.krb5_conf().display())
    }

    fn kdc_dir(&self) -> PathBuf {
        self.dir.join("kdc")
    }

    /// Not in the KDC's folder, where Kerby writes one of its own.
    fn krb5_conf(&self) -> PathBuf {
        self.dir.join("krb5.conf")
    }

    fn web_hdfs(&self, path: &str, operation: &str, parameters: String) -> String {
        let web = self.ports.address(Port::NameNodeWeb);
        format!("http://{web}/webhdfs/v1{path}?op={operation}&{parameters}")
    }
}

/// Each field follows its length, which below 128 is one byte.
fn token_parameter(token: &Token) -> String {
    let Token { identifier, password, kind, service } = token;
    let fields = [identifier, password, kind.as_bytes(), service.as_bytes()];
    let length = |field: &[u8]| i8::try_from(field.len()).expect("a long token").cast_unsigned();
    let bytes = fields.iter().flat_map(|field| iter::once(length(field)).chain(field.to_vec()));
    format!("delegation={}", BASE64_URL_SAFE_NO_PAD.encode(Vec::from_iter(bytes)))
}

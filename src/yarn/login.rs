//! Who the user of a command is to the cluster.

use super::ipc;
use crate::hadoop::{ConfigError, Configuration};

const AUTHENTICATION: &str = "hadoop.security.authentication";
pub(super) const RM_PRINCIPAL: &str = "yarn.resourcemanager.principal";

#[derive(Clone, Debug)]
pub struct Login {
    user: String,
    pub(super) kerberos: Option<Kerberos>,
}

#[derive(Clone, Debug)]
pub(super) struct Kerberos {
    pub has_ticket: bool,
    /// Who the ResourceManager must prove to be. The pattern wins.
    pub server_pattern: Option<String>,
    pub server_principal: Option<String>,
}

impl Login {
    pub fn read(conf: &Configuration) -> Result<Self, ConfigError> {
        let set = |key: &str| Ok::<_, ConfigError>(conf.get(key)?.filter(|it| !it.is_empty()));
        let is_secure = set(AUTHENTICATION)?.is_some_and(|it| !it.eq_ignore_ascii_case("simple"));
        let (user, has_ticket) = ipc::current_user(is_secure);
        let kerberos = Kerberos {
            has_ticket,
            server_pattern: set(&format!("{RM_PRINCIPAL}.pattern"))?,
            server_principal: set(RM_PRINCIPAL)?,
        };
        Ok(Self { user, kerberos: is_secure.then_some(kerberos) })
    }

    /// With Kerberos, `HADOOP_PROXY_USER` or else the first part of the ticket's principal: the
    /// site's `auth_to_local` rules are not applied. Without, `HADOOP_USER_NAME` or the account.
    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn uses_kerberos(&self) -> bool {
        self.kerberos.is_some()
    }
}

//! Where the ResourceManagers are.

use std::fmt;

use url::{Host, Url};

use crate::hadoop::{ConfigError, Configuration};

pub const HA_ENABLED: &str = "yarn.resourcemanager.ha.enabled";
pub const HA_IDS: &str = "yarn.resourcemanager.ha.rm-ids";
const HOSTNAME: &str = "yarn.resourcemanager.hostname";
const DEFAULT_HOSTNAME: &str = "0.0.0.0";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RmAddress {
    /// The ResourceManager's id, with high availability.
    pub id: Option<String>,
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
}

/// One service's address on each ResourceManager, in failover order. Never empty; uses no DNS.
///
/// `key` is that service's setting, such as `yarn.resourcemanager.scheduler.address`. Where it is
/// not set, `yarn.resourcemanager.hostname` is used. With high availability both keys carry the
/// ResourceManager's id as a suffix, and those without one do not count.
pub fn rm_addresses(
    conf: &Configuration,
    key: &str,
    default_port: u16,
) -> Result<Vec<RmAddress>, ConfigError> {
    if !conf.boolean(HA_ENABLED, false)? {
        return Ok(vec![rm_address(conf, key, None, default_port)?]);
    }
    let ids = conf.list(HA_IDS)?;
    if ids.is_empty() {
        let problem = format!("must be set, because {HA_ENABLED} is true");
        return Err(ConfigError::Setting { key: HA_IDS.to_owned(), problem });
    }
    ids.into_iter().map(|id| rm_address(conf, key, Some(id), default_port)).collect()
}

pub(super) fn rm_address(
    conf: &Configuration,
    key: &str,
    id: Option<String>,
    default_port: u16,
) -> Result<RmAddress, ConfigError> {
    let [key, hostname_key] =
        [key, HOSTNAME].map(|key| id.as_ref().map_or(key.to_owned(), |id| format!("{key}.{id}")));
    let (key, value) = match (conf.get(&key)?, conf.get(&hostname_key)?) {
        // Copies of Hadoop's default value refer to a host name that itself may have no value.
        (Some(address), _) => (key, address.replace(&format!("${{{HOSTNAME}}}"), DEFAULT_HOSTNAME)),
        (None, Some(hostname)) => (hostname_key, hostname),
        (None, None) if id.is_none() => (hostname_key, DEFAULT_HOSTNAME.to_owned()),
        (None, None) => {
            let problem = format!("or {hostname_key} must be set, because {HA_ENABLED} is true");
            return Err(ConfigError::Setting { key, problem });
        }
    };
    let (host, port) = host_and_port(&key, &value)?;
    Ok(RmAddress { id, host, port: port.unwrap_or(default_port) })
}

/// The scheme of YARN's web services, and the setting and default port of the ResourceManager's.
pub(super) fn web_service(
    conf: &Configuration,
) -> Result<(&'static str, &'static str, u16), ConfigError> {
    let policy = conf.get("yarn.http.policy")?.unwrap_or_default();
    Ok(if policy.eq_ignore_ascii_case("HTTPS_ONLY") {
        ("https://", "yarn.resourcemanager.webapp.https.address", 8090)
    } else {
        ("http://", "yarn.resourcemanager.webapp.address", 8088)
    })
}

/// Splits a setting's `host`, `host:port` or `[v6]:port`. Like Hadoop, it also takes a URL.
pub(super) fn host_and_port(key: &str, value: &str) -> Result<(String, Option<u16>), ConfigError> {
    split(value).ok_or_else(|| ConfigError::invalid(key, value, "a host or host:port"))
}

fn split(address: &str) -> Option<(String, Option<u16>)> {
    let authority = match address.split_once("://") {
        Some((_scheme, rest)) => rest.split('/').next()?,
        None => address,
    };
    // A scheme unknown to the parser leaves the host's spelling and the port alone.
    let url = Url::parse(&format!("address://{authority}")).ok()?;
    let host = match url.host()? {
        Host::Ipv6(address) => address.to_string(),
        host => host.to_string(),
    };
    (url.path().is_empty() && !host.contains(['$', ','])).then_some((host, url.port()))
}

/// A host as it stands before a port: an IPv6 address in brackets, anything else as it is.
pub(super) fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

impl fmt::Display for RmAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", bracketed(&self.host), self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keys are given without `yarn.resourcemanager.`.
    fn schedulers(settings: &[(&str, &str)]) -> Result<Vec<String>, String> {
        let conf = Configuration::from_pairs(
            settings.iter().map(|(key, value)| (format!("yarn.resourcemanager.{key}"), *value)),
        );
        let addresses = rm_addresses(&conf, "yarn.resourcemanager.scheduler.address", 8030);
        Ok(addresses.map_err(|error| error.to_string())?.iter().map(|a| a.to_string()).collect())
    }

    #[test]
    fn one_resource_manager_is_found_by_address_then_host_name() {
        assert_eq!(schedulers(&[]).unwrap(), ["0.0.0.0:8030"]);
        assert_eq!(schedulers(&[("hostname", "Rm")]).unwrap(), ["Rm:8030"]);
        for (address, expected) in [
            (" other:1 ", "other:1"),
            ("other", "other:8030"),
            ("http://other:80/", "other:80"),
            ("[::1]:2", "[::1]:2"),
            ("${yarn.resourcemanager.hostname}:3", "0.0.0.0:3"),
        ] {
            assert_eq!(schedulers(&[("scheduler.address", address)]).unwrap(), [expected]);
        }
    }

    #[test]
    fn with_high_availability_only_keys_with_an_id_count() {
        let mut settings = vec![
            ("ha.enabled", "true"),
            ("ha.rm-ids", "b, a"),
            ("scheduler.address", "unused:1"),
            ("hostname.b", "unused"),
            ("scheduler.address.b", "second:2"),
        ];
        let message = schedulers(&settings).unwrap_err();
        assert!(message.contains("address.a or yarn.resourcemanager.hostname.a must"), "{message}");
        assert!(schedulers(&settings[..1]).unwrap_err().contains("rm-ids must be set"));
        settings.push(("hostname.a", "first"));
        assert_eq!(schedulers(&settings).unwrap(), ["second:2", "first:8030"]);
    }

    #[test]
    fn a_bad_address_is_refused_with_its_key_and_value() {
        for address in ["", "rm:port", "rm:70000", "rm:1/path", "${unknown}:1", "a,b", "::1"] {
            let message = schedulers(&[("scheduler.address", address)]).unwrap_err();
            assert!(message.contains(&format!("scheduler.address is {address:?}")), "{message}");
        }
    }
}

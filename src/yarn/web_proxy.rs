//! Where YARN's web proxy is, as the filter in front of an application's UI needs to know.

use std::net::IpAddr;

use super::addresses::{
    HA_ENABLED, HA_IDS, RmAddress, bracketed, host_and_port, rm_address, rm_addresses, web_service,
};
use super::dns;
use crate::hadoop::{ConfigError, Configuration};

const STANDALONE_ADDRESS: &str = "yarn.web-proxy.address";

#[derive(Clone, Debug)]
pub struct WebProxy {
    scheme: &'static str,
    proxies: Proxies,
    /// The web address of each ResourceManager that has an id.
    ha_addresses: Vec<RmAddress>,
}

#[derive(Clone, Debug)]
enum Proxies {
    Standalone { host: String, port: Option<u16> },
    InResourceManagers(Vec<RmAddress>),
}

impl WebProxy {
    pub fn new(conf: &Configuration) -> Result<Self, ConfigError> {
        let (scheme, key, port) = web_service(conf)?;

        // As in Hadoop, one ResourceManager without a usable web address does not stop the job.
        let ids = conf.list(HA_IDS)?.into_iter();
        let ha_addresses: Vec<_> =
            ids.filter_map(|id| rm_address(conf, key, Some(id), port).ok()).collect();

        let proxies = match conf.get(STANDALONE_ADDRESS)?.filter(|address| !address.is_empty()) {
            Some(address) => {
                let (host, port) = host_and_port(STANDALONE_ADDRESS, &address)?;
                Proxies::Standalone { host, port }
            }
            None if conf.boolean(HA_ENABLED, false)? && !ha_addresses.is_empty() => {
                Proxies::InResourceManagers(ha_addresses.clone())
            }
            None => Proxies::InResourceManagers(rm_addresses(conf, key, port)?),
        };
        Ok(Self { scheme, proxies, ha_addresses })
    }

    /// `http://` or `https://`. Links to the NodeManagers' logs use it too.
    pub fn scheme(&self) -> &'static str {
        self.scheme
    }

    /// The parameters of `AmIpFilter`, for a `proxy_base` such as `/proxy/application_1_0001`.
    ///
    /// This may block on DNS, so call it off the runtime's thread.
    pub fn filter_params(&self, proxy_base: &str) -> Vec<(String, String)> {
        self.params(proxy_base, public_name)
    }

    fn params(&self, proxy_base: &str, name: impl Fn(&str) -> String) -> Vec<(String, String)> {
        let with_port = |host: &str, port: u16| format!("{host}:{port}");
        let (hosts, authorities): (Vec<_>, Vec<_>) = match &self.proxies {
            Proxies::Standalone { host, port } => {
                let host = bracketed(host);
                (vec![host.clone()], vec![port.map_or(host.clone(), |port| with_port(&host, port))])
            }
            Proxies::InResourceManagers(addresses) => addresses
                .iter()
                .map(|address| {
                    let host = bracketed(&name(&address.host));
                    (host.clone(), with_port(&host, address.port))
                })
                .unzip(),
        };
        let bases = authorities.iter().map(|at| format!("{}{at}{proxy_base}", self.scheme));
        let mut params = vec![("PROXY_HOSTS", hosts), ("PROXY_URI_BASES", bases.collect())];
        if !self.ha_addresses.is_empty() {
            // To redirect, the filter looks these up among several bases, so they must be spelled
            // alike. Spark passes the settings as they stand, or "null", and then that fails.
            let as_set = || self.ha_addresses.iter().map(RmAddress::to_string).collect();
            params.push(("RM_HA_URLS", if authorities.len() > 1 { authorities } else { as_set() }));
        }
        params.into_iter().map(|(name, values)| (name.to_owned(), values.join(","))).collect()
    }
}

/// The name under which a browser or a driver elsewhere can reach a configured host.
fn public_name(host: &str) -> String {
    let name = match dns::address_of(host) {
        Some(address) if address.is_unspecified() || address.is_loopback() => dns::local_name(),
        Some(address) if host.parse::<IpAddr>().is_ok() => Some(dns::name_of(address)),
        _ => None,
    };
    name.unwrap_or_else(|| host.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keys are given without `yarn.`, and a host's public name is its name in capitals.
    fn params(settings: &[(&str, &str)]) -> Result<Vec<String>, ConfigError> {
        let pairs = settings.iter().map(|(key, value)| (format!("yarn.{key}"), *value));
        let proxy = WebProxy::new(&Configuration::from_pairs(pairs))?;
        let params = proxy.params("/proxy/app", str::to_uppercase);
        Ok(params.iter().map(|(name, value)| format!("{name}={value}")).collect())
    }

    const TWO: [(&str, &str); 5] = [
        ("resourcemanager.ha.enabled", "true"),
        ("resourcemanager.ha.rm-ids", "a,b,unknown"),
        ("resourcemanager.hostname.a", "first"),
        ("resourcemanager.webapp.https.address.b", "[::2]:443"),
        ("http.policy", "https_only"),
    ];

    #[test]
    fn one_resource_manager_is_its_own_proxy() {
        assert_eq!(
            params(&[("resourcemanager.hostname", "rm"), ("http.policy", "HTTP_AND_HTTPS")])
                .unwrap(),
            ["PROXY_HOSTS=RM", "PROXY_URI_BASES=http://RM:8088/proxy/app"]
        );
    }

    #[test]
    fn with_two_resource_managers_each_redirect_candidate_matches_a_base() {
        assert_eq!(
            params(&TWO).unwrap(),
            [
                "PROXY_HOSTS=FIRST,[::2]",
                "PROXY_URI_BASES=https://FIRST:8090/proxy/app,https://[::2]:443/proxy/app",
                "RM_HA_URLS=FIRST:8090,[::2]:443",
            ]
        );
    }

    #[test]
    fn a_standalone_proxy_is_named_as_it_was_set() {
        assert_eq!(
            params(&[&TWO[..], &[("web-proxy.address", "gate:9046")]].concat()).unwrap(),
            [
                "PROXY_HOSTS=gate",
                "PROXY_URI_BASES=https://gate:9046/proxy/app",
                "RM_HA_URLS=first:8090,[::2]:443",
            ]
        );
    }

    #[test]
    fn settings_that_leave_no_proxy_are_refused() {
        for (settings, cause) in [
            (&TWO[..1], "rm-ids must be set"),
            (&TWO[..2], "webapp.address.a or yarn.resourcemanager.hostname.a must be set"),
            (&[("web-proxy.address", "gate:port")], "web-proxy.address is \"gate:port\""),
        ] {
            let message = params(settings).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}

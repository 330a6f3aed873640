//! Name look-ups that give the answers a JVM would. All of them may block.

use std::net::IpAddr;

/// A host's first address, IPv4 preferred.
pub fn address_of(host: &str) -> Option<IpAddr> {
    dns_lookup::lookup_host(host).ok()?.min_by_key(IpAddr::is_ipv6)
}

/// The name of an address, provided that it leads back to the address. Else the address as text.
pub fn name_of(address: IpAddr) -> String {
    let leads_back = |name: &String| {
        dns_lookup::lookup_host(name).is_ok_and(|mut found| found.any(|found| found == address))
    };
    dns_lookup::lookup_addr(&address).ok().filter(leads_back).unwrap_or_else(|| address.to_string())
}

/// This machine's canonical name.
pub fn local_name() -> Option<String> {
    address_of(&dns_lookup::get_hostname().ok()?).map(name_of)
}

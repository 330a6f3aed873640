use rcgen::{CertificateParams, DnType, KeyPair};

use super::*;

fn certificate() -> CertificateDer<'static> {
    let mut params = CertificateParams::new(["alternative".to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, "Common");
    params.self_signed(&KeyPair::generate().unwrap()).unwrap().der().clone()
}

#[test]
fn a_trusted_certificate_serves_the_hosts_that_it_names_and_no_other() {
    let certificate = certificate();
    let accepts = |host: &str, checks_name| {
        let algorithms = provider().signature_verification_algorithms;
        let verifier =
            Verifier { trusted: Some(vec![certificate.clone()]), checks_name, algorithms };
        let host = host.try_into().unwrap();
        verifier.verify_server_cert(&certificate, &[], &host, &[], UnixTime::now()).is_ok()
    };
    assert!(accepts("alternative", true) && accepts("common", true));
    assert!(!accepts("other", true) && accepts("other", false));
}

#[test]
fn a_wildcard_in_the_common_name_stands_for_one_label_of_a_host() {
    assert!(names_host(b"*.Site.example", "node.site.example"));
    for host in ["site.example", "a.node.site.example", "node.offsite.example", "node"] {
        assert!(!names_host(b"*.site.example", host), "{host}");
    }
    assert!(!names_host(b"*.example", "site.example") && !names_host(b"*.0.0.1", "127.0.0.1"));
}

#[test]
fn no_prefix_of_a_certificate_has_a_name() {
    let certificate = certificate();
    assert!((0..certificate.len()).all(|end| common_name(&certificate[..end]).is_none()));
}

//! The common name in a certificate's subject, where keytool puts a host's name.

use std::net::IpAddr;

const VERSION_TAG: u8 = 0xA0;
const COMMON_NAME_OID: [u8; 3] = [0x55, 0x04, 0x03];

/// The last in the encoding, which is the most specific.
pub(super) fn common_name(certificate: &[u8]) -> Option<&[u8]> {
    let signed_part = first_content(first_content(certificate)?)?;
    // The serial number, the algorithm, the issuer and the validity come before it.
    let (_, subject) = elements(signed_part).filter(|&(tag, _)| tag != VERSION_TAG).nth(4)?;
    let names = elements(subject).flat_map(|(_, set)| elements(set)).filter_map(|(_, pair)| {
        let mut pair = elements(pair).map(|(_, content)| content);
        (pair.next()? == COMMON_NAME_OID).then(|| pair.next())?
    });
    names.last()
}

/// `*` stands for a host's first label, within a domain of at least two. It matches no address.
pub(super) fn names_host(common_name: &[u8], host: &str) -> bool {
    let domain = host.split_once('.').map(|(_, domain)| domain);
    let domain = domain.filter(|it| it.contains('.') && host.parse::<IpAddr>().is_err());
    match common_name.strip_prefix(b"*.") {
        Some(wanted) => domain.is_some_and(|it| wanted.eq_ignore_ascii_case(it.as_bytes())),
        None => common_name.eq_ignore_ascii_case(host.as_bytes()),
    }
}

fn first_content(bytes: &[u8]) -> Option<&[u8]> {
    elements(bytes).next().map(|(_, content)| content)
}

/// The tag and content of each DER element in a row, up to the first that is malformed.
fn elements(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, first], rest) = bytes.split_first_chunk()?;
        let (length, rest) = match first {
            0..=0x7F => (first.into(), rest),
            0x81..=0x83 => {
                let (digits, rest) = rest.split_at_checked((first & 0x7F).into())?;
                (digits.iter().fold(0, |sum, &digit| sum << 8 | usize::from(digit)), rest)
            }
            _ => return None,
        };
        let content;
        (content, bytes) = rest.split_at_checked(length)?;
        Some((tag, content))
    })
}

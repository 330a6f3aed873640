//! What needs no JVM. The harness runs every mode against Spark's own classes.

use bytes::BytesMut;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::net::TcpListener;

use super::aes::{Ctr, Gcm};
use super::cipher::Cipher;
use super::settings::{AesMode, KeyVersion, Secret, Trust};
use super::*;
use crate::spark::conf::SparkConf;

const SECRET: &[u8] = b"hunter2";

fn read(settings: &[(&str, &str)], secret: Option<&[u8]>) -> Result<LinkSecurity, String> {
    let conf = SparkConf::from_pairs(settings.iter().copied());
    let reader = conf.reader();
    let security = LinkSecurity::from_settings(&reader, secret);
    reader.finish().map(|()| security).map_err(|error| error.to_string())
}

#[test]
fn the_key_exchange_goes_before_sasl_and_neither_runs_without_authentication() {
    let method = |keys: &[&str]| {
        let settings: Vec<_> = keys.iter().map(|&key| (key, "true")).collect();
        read(&settings, Some(SECRET)).unwrap().authentication.map(|(_, method)| method)
    };
    let (on, crypto) = ("spark.authenticate", "spark.network.crypto.enabled");
    let sasl = "spark.authenticate.enableSaslEncryption";
    assert_eq!(method(&[crypto, sasl]), None);
    assert_eq!(method(&[on]), Some(Method::Sasl { encrypt: false }));
    assert_eq!(method(&[on, sasl]), Some(Method::Sasl { encrypt: true }));
    let exchange = Method::KeyExchange { mode: AesMode::Ctr, version: KeyVersion::Raw };
    assert_eq!(method(&[on, sasl, crypto]), Some(exchange));
}

#[test]
fn a_missing_secret_and_unknown_ciphers_are_all_named() {
    let settings = [
        ("spark.authenticate", "true"),
        ("spark.network.crypto.enabled", "true"),
        ("spark.network.crypto.cipher", "AES/ECB/NoPadding"),
        ("spark.network.crypto.authEngineVersion", "3"),
    ];
    let error = read(&settings, None).unwrap_err();
    for part in ["no secret", "AES/ECB/NoPadding", "authEngineVersion"] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn tls_inherits_general_settings_only_when_those_are_on_and_debug_shows_no_secret() {
    let security = |general| {
        let settings = [
            ("spark.authenticate", "true"),
            ("spark.ssl.rpc.enabled", "true"),
            ("spark.ssl.enabled", general),
            ("spark.ssl.trustStore", "store.jks"),
            ("spark.ssl.trustStorePassword", "hunter2"),
        ];
        read(&settings, Some(SECRET)).unwrap()
    };
    assert_eq!(security("false").tls.unwrap().trust, None);
    let store = Trust::Store("store.jks".into(), Some(Secret("hunter2".into())));
    assert_eq!(security("true").tls.unwrap().trust, Some(store));
    let shown = format!("{:?}", security("true"));
    assert!(!shown.contains("hunter2") && !shown.contains("104, 117"), "{shown}");
}

/// Authenticates with a peer that gives these answers, and returns why that failed.
async fn failure_against(method: Method, answers: Vec<&'static [u8]>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let socket = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let mut peer = Framed::new(listener.accept().await.unwrap().0, Codec);
    tokio::spawn(async move {
        for answer in answers {
            peer.next().await;
            peer.send(Frame::Response { id: 0, body: answer.into() }).await.unwrap();
        }
    });
    let mut wire = Framed::new(Either::Left(Ciphered::new(socket)), Codec);
    authenticate(&mut wire, SECRET, method).await.unwrap_err().to_string()
}

const PLAIN_OFFER: &[u8] = br#"realm="default",nonce="abc",qop="auth""#;

#[tokio::test]
async fn sasl_without_the_demanded_encryption_is_refused() {
    let error = failure_against(Method::Sasl { encrypt: true }, vec![PLAIN_OFFER]).await;
    assert!(error.contains("enableSaslEncryption"), "{error}");
}

#[tokio::test]
async fn a_peer_that_does_not_know_the_secret_is_refused() {
    let proof = b"rspauth=00000000000000000000000000000000";
    let error = failure_against(Method::Sasl { encrypt: false }, vec![PLAIN_OFFER, proof]).await;
    assert!(error.contains("did not prove"), "{error}");

    let response =
        [b"\xFB\0\0\0\x0DsparkSaslUser\0\0\0\x10".as_slice(), &[1; 16], b"\0\0\0\x3C", &[2; 60]];
    let response = response.concat().leak();
    let method = Method::KeyExchange { mode: AesMode::Gcm, version: KeyVersion::Derived };
    let error = failure_against(method, vec![response]).await;
    assert!(error.contains("did not prove"), "{error}");
    for length in 0..response.len() {
        let error = failure_against(method, vec![&response[..length]]).await;
        assert!(error.contains("ends too soon"), "{error}");
    }
}

#[test]
fn gcm_notices_a_change_to_any_byte() {
    let mut gcm = Gcm(vec![7; 16]);
    let mut sealed = BytesMut::new();
    gcm.seal(b"a message", &mut sealed).unwrap();
    for index in 0..sealed.len() {
        let mut changed = sealed.clone();
        changed[index] ^= 1;
        assert!(!matches!(gcm.open(&mut changed), Ok(Some(_))), "byte {index}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn ciphers_cope_with_any_split_or_merge(
        messages in prop::collection::vec(prop::collection::vec(any::<u8>(), 1..200), 1..6),
        chunk in 1..400usize,
        key_bytes in prop::sample::select(vec![16, 32]),
    ) {
        let key = vec![9; key_bytes];
        let ciphers: [Box<dyn Cipher>; 2] = [Box::new(Ctr::new(&key, &[1; 16], &[1; 16]).unwrap()), Box::new(Gcm(key))];
        for mut cipher in ciphers {
            let (mut sealed, mut input, mut opened) = (BytesMut::new(), BytesMut::new(), Vec::new());
            messages.iter().for_each(|message| cipher.seal(message, &mut sealed).unwrap());
            for piece in sealed.chunks(chunk) {
                input.extend_from_slice(piece);
                while let Some(unit) = (!input.is_empty()).then(|| cipher.open(&mut input).unwrap()).flatten() {
                    opened.extend_from_slice(&unit);
                }
            }
            prop_assert_eq!(opened, messages.concat());
        }
    }
}

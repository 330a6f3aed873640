//! The server's side of SASL DIGEST-MD5 (RFC 2831), without signing or encryption.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};

pub const REALM: &str = "default";
const NONCE: &str = "fake";

pub fn challenge() -> Vec<u8> {
    format!(r#"realm="{REALM}",nonce="{NONCE}",qop="auth",charset=utf-8,algorithm=md5-sess"#).into()
}

/// A client's answer to the challenge.
pub struct Response<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Response<'a> {
    pub fn parse(text: &'a str) -> Self {
        let fields = text.split(',').filter_map(|field| field.split_once('='));
        Self(fields.map(|(name, value)| (name, value.trim_matches('"'))).collect())
    }

    /// The identifier of the token that the client claims to hold.
    pub fn identifier(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(self.field("username")).unwrap_or_default()
    }

    /// The server's own proof, if the client has shown that it knows the password.
    pub fn confirm(&self, password: &[u8]) -> Option<Vec<u8>> {
        (self.proof(password, "AUTHENTICATE") == self.field("response"))
            .then(|| format!("rspauth={}", self.proof(password, "")).into())
    }

    fn proof(&self, password: &[u8], method: &str) -> String {
        let [user, cnonce, uri] = ["username", "cnonce", "digest-uri"].map(|it| self.field(it));
        let secret = Md5::digest(format!("{user}:{REALM}:{}", BASE64_STANDARD.encode(password)));
        let session = hex_md5([&secret, format!(":{NONCE}:{cnonce}").as_bytes()].concat());
        let request = hex_md5(format!("{method}:{uri}"));
        hex_md5(format!("{session}:{NONCE}:00000001:{cnonce}:auth:{request}"))
    }

    fn field(&self, name: &str) -> &str {
        self.0.get(name).unwrap_or(&"")
    }
}

fn hex_md5(data: impl AsRef<[u8]>) -> String {
    hex::encode(Md5::digest(data))
}

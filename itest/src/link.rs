//! For tests of the driver link: its security modes, and a proxy that re-chunks its bytes.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::thread::{sleep, spawn};
use std::time::Duration;

use crate::{JavaProgram, cache, must};

pub const STORE_PASSWORD: &str = "store-password";

/// Spark's settings, by name.
pub type Settings = Vec<(String, String)>;

/// `spark.authenticate` alone.
pub fn sasl() -> Settings {
    vec![("spark.authenticate".into(), "true".into())]
}

pub fn sasl_encryption() -> Settings {
    with(sasl(), "spark.authenticate.enableSaslEncryption", "true")
}

/// `mode` is `CTR` or `GCM`. The driver is told not to fall back to SASL.
pub fn aes(mode: &str, key_version: u8) -> Settings {
    let cipher = format!("AES/{mode}/NoPadding");
    let own = [
        ("enabled", "true"),
        ("saslFallback", "false"),
        ("cipher", &cipher),
        ("authEngineVersion", &key_version.to_string()),
    ];
    let own = own.map(|(name, value)| (format!("spark.network.crypto.{name}"), value.into()));
    [sasl(), own.into()].concat()
}

/// TLS with two of the files that `java/jdk/KeyStores.java` makes.
pub fn tls_stores(keys: &str, trust: &str) -> Settings {
    tls(&[
        ("keyStore", &key_file(keys)),
        ("keyStorePassword", STORE_PASSWORD),
        ("trustStore", &key_file(trust)),
        ("trustStorePassword", STORE_PASSWORD),
    ])
}

pub fn tls_pem() -> Settings {
    let (chain, key) = (key_file("signed.pem"), key_file("signed.key"));
    tls(&[("openSslEnabled", "true"), ("certChain", &chain), ("privateKey", &key)])
}

/// Sets or replaces one setting.
pub fn with(settings: Settings, name: &str, value: &str) -> Settings {
    [without(settings, name), vec![(name.into(), value.into())]].concat()
}

pub fn without(mut settings: Settings, name: &str) -> Settings {
    settings.retain(|(other, _)| other != name);
    settings
}

fn tls(options: &[(&str, &str)]) -> Settings {
    let options = options.iter().chain(&[("enabled", "true")]);
    options.map(|(name, value)| (format!("spark.ssl.rpc.{name}"), (*value).into())).collect()
}

fn key_file(name: &str) -> String {
    let program = JavaProgram::jdk("KeyStores");
    let folder: PathBuf =
        must(cache::entry(&format!("keys-{}", cache::fingerprint(program.jar())), |dir| {
            program.run(&[&dir.to_string_lossy(), STORE_PASSWORD]);
            Ok(())
        }));
    folder.join(name).to_string_lossy().into()
}

/// Forwards each connection to `target` for the rest of this process's life. Messages that follow
/// each other closely are merged, and all are cut at places that have nothing to do with them.
pub fn rechunk(listener: TcpListener, target: SocketAddr) {
    spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(target) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                spawn(move || {
                    let _ = forward(&from, &to);
                    let _ = to.shutdown(Shutdown::Write);
                });
            }
        }
    });
}

fn forward(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut sizes = [1, 2, 7, 1, 13, 3, 61, 5, 509, 4, 9001].into_iter().cycle();
    let mut buffer = vec![0; 1 << 16];
    while from.peek(&mut buffer[..1])? > 0 {
        sleep(Duration::from_millis(2));
        let length = from.read(&mut buffer)?;
        let mut rest = &buffer[..length];
        while let Some(size) = sizes.next().filter(|_| !rest.is_empty()) {
            let (piece, tail) = rest.split_at(rest.len().min(size));
            to.write_all(piece)?;
            sleep(Duration::from_micros(300));
            rest = tail;
        }
    }
    Ok(())
}

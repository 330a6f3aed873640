//! An S3 server on loopback, and the jars that Hadoop needs to reach it.

use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Process, distribution, http, logs, must, scratch_dir, tools, wait_until};

const SERVER_PACKAGES: [&str; 3] = ["moto[s3]==5.1.14", "flask", "flask-cors"];

/// Spark and Hadoop bring these themselves, in the versions that they need.
const PROVIDED_GROUPS: &str = "io.netty,org.slf4j,com.fasterxml,commons-,org.apache.httpcomponents";

/// Holds one bucket, in memory, and takes any keys.
#[derive(Debug)]
pub struct S3Server {
    bucket_url: String,
    _process: Process,
}

impl S3Server {
    pub fn start(port: u16, bucket: &str) -> Self {
        let log = scratch_dir("s3").join("log");
        let mut python = Command::new(tools::python());
        python.args(["-m", "moto.server", "--host", "127.0.0.1", "--port", &port.to_string()]);
        python
            .env("PYTHONPATH", tools::python_packages("s3-server", &SERVER_PACKAGES))
            .env("AWS_EC2_METADATA_DISABLED", "true");
        let process = must(Process::spawn(&python, Stdio::null(), &log, &log));
        wait_until("the S3 server to start", || {
            assert!(process.status().is_none(), "the S3 server ended{}", logs::tail(&log, 40));
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
        });
        let bucket_url = format!("http://127.0.0.1:{port}/{bucket}");
        must(http::put_empty(&bucket_url));
        Self { bucket_url, _process: process }
    }

    /// Whether the name of any object holds this text.
    pub fn has_key_with(&self, text: &str) -> bool {
        let listing = must(http::get(&self.bucket_url));
        assert_eq!(listing.status, 200, "{listing:?}");
        listing.body.contains(text)
    }
}

/// The folder of jars that give this version of Hadoop the `s3a:` scheme.
pub fn s3a_jars(hadoop_version: &str) -> PathBuf {
    let sdk = if hadoop_version.starts_with("3.3.") { "-Psdk1" } else { "-Psdk2" };
    let version = format!("-Dhadoop.version={hadoop_version}");
    let options = [sdk, &version, &format!("-DexcludeGroupIds={PROVIDED_GROUPS}")];
    distribution::maven_jars(&format!("s3a-{hadoop_version}"), "assets/s3a-pom.xml", &options)
}

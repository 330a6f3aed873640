//! A real job under each security mode, with the driver behind a proxy that re-chunks its bytes.
//!
//! `itest/tests/link/` has every combination of mode and Spark line, which is cheaper there.

use std::net::{Ipv4Addr, TcpListener};

use itest::link::{
    STORE_PASSWORD, Settings, aes, rechunk, sasl, sasl_encryption, tls_pem, tls_stores,
};
use itest::{Cluster, DeployMode, Spark};

/// The driver gives out the first address and binds the second, with the same ports.
const PROXY: Ipv4Addr = Ipv4Addr::new(127, 0, 2, 1);
const DRIVER: Ipv4Addr = Ipv4Addr::new(127, 0, 2, 2);

fn proxied_port() -> u16 {
    let listener = TcpListener::bind((PROXY, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    rechunk(listener, (DRIVER, port).into());
    port
}

fn run_job(spark: Spark, settings: Settings, expected_in_log: &[&str]) {
    run_job_in(DeployMode::Client, spark, settings, expected_in_log);
}

fn run_job_in(mode: DeployMode, spark: Spark, settings: Settings, expected_in_log: &[&str]) {
    let mut submission = Cluster::shared()
        .submit(&spark)
        .mode(mode)
        // Spark keeps these off the executors' command line, and on YARN offers no other way.
        .conf("spark.executorEnv._SPARK_SSL_RPC_KEY_STORE_PASSWORD", STORE_PASSWORD)
        .conf("spark.executorEnv._SPARK_SSL_RPC_TRUST_STORE_PASSWORD", STORE_PASSWORD);
    // In cluster mode Spark drops `spark.driver.host`, so no proxy can stand in front.
    if mode == DeployMode::Client {
        submission = submission
            .conf("spark.driver.host", PROXY)
            .conf("spark.driver.bindAddress", DRIVER)
            .conf("spark.driver.port", proxied_port())
            .conf("spark.driver.blockManager.port", proxied_port());
    }
    for (name, value) in settings {
        submission = submission.conf(&name, value);
    }
    let mut app = submission.start_interactive();
    app.check_shuffle();
    app.succeed();
    let log = app.am_log();
    // The request that a stopping driver sends shows that its calls got through too.
    for text in expected_in_log.iter().chain(&["Driver requested a total number of 0"]) {
        assert!(log.contains(text), "no {text:?} in the AM's log");
    }
    assert!(!log.contains(STORE_PASSWORD));
}

#[test]
fn sasl_spark3() {
    run_job(Spark::v3(), sasl(), &["by SASL\n"]);
}

#[test]
fn sasl_encryption_spark4() {
    run_job(Spark::v4(), sasl_encryption(), &["by SASL with encryption"]);
}

#[test]
fn aes_ctr_version_1_spark4() {
    run_job(Spark::v4(), aes("CTR", 1), &["version 1 with AES-CTR"]);
}

#[test]
fn aes_ctr_version_2_spark3() {
    run_job(Spark::v3(), aes("CTR", 2), &["version 2 with AES-CTR"]);
}

#[test]
fn aes_gcm_version_1_spark3() {
    run_job(Spark::v3(), aes("GCM", 1), &["version 1 with AES-GCM"]);
}

#[test]
fn aes_gcm_version_2_spark4() {
    run_job(Spark::v4(), aes("GCM", 2), &["version 2 with AES-GCM"]);
}

#[test]
fn tls_with_pem_spark4() {
    run_job(Spark::v4(), tls_pem(), &["Speaking TLS"]);
}

#[test]
fn tls_with_jks_spark4() {
    run_job(Spark::v4(), tls_stores("self.jks", "trust-self.jks"), &["Speaking TLS"]);
}

#[test]
fn tls_with_pkcs12_and_sasl_spark4() {
    let settings = [tls_stores("signed.pkcs12", "trust-ca.pkcs12"), sasl()].concat();
    run_job(Spark::v4(), settings, &["Speaking TLS", "by SASL\n"]);
}

#[test]
fn sasl_encryption_in_cluster_mode_spark3() {
    run_job_in(DeployMode::Cluster, Spark::v3(), sasl_encryption(), &["by SASL with encryption"]);
}

#[test]
fn tls_and_aes_gcm_in_cluster_mode_spark4() {
    let settings = [tls_stores("signed.pkcs12", "trust-ca.pkcs12"), aes("GCM", 2)].concat();
    run_job_in(DeployMode::Cluster, Spark::v4(), settings, &["Speaking TLS", "with AES-GCM"]);
}

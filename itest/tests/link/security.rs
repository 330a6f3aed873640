//! Every security mode against Spark's own server, through a proxy that re-chunks the bytes.

use std::net::TcpListener;

use itest::link::{
    Settings, aes, rechunk, sasl, sasl_encryption, tls_pem, tls_stores, with, without,
};
use itest::{Spark, on_both_spark_lines};
use yarnmaster::spark::rpc::Incoming;

use crate::driver::{Driver, SECRET, block_on, link_settings};
use crate::messages::{check_request, loss};

on_both_spark_lines!(each_mode_carries_messages_and_refuses_a_wrong_secret);

/// Sends bursts and large messages both ways.
async fn converse(driver: &mut Driver, drivers: &Settings, ours: &Settings) {
    eprintln!("Trying {ours:?}");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = link_settings(proxy.local_addr().unwrap().port(), ours, SECRET);
    rechunk(proxy, ([127, 0, 0, 1], driver.listen(drivers).await).into());
    let mut master = driver.register(&settings).await;

    let messages = [1, 2, 100_000, 3].map(|length| "x".repeat(length));
    messages.iter().for_each(|message| master.link.remove_executor(&loss(message)));
    for message in messages {
        assert!(driver.ask("next").await == format!("5 -104 true {message}"));
    }
    let sizes = [1, 2, 200_000, 3];
    driver.tell(&sizes.map(|size| format!("tokens\t{size}")).join("\n")).await;
    for size in sizes {
        assert!(
            matches!(master.next().await, Incoming::UpdateTokens(tokens) if tokens == vec![7; size])
        );
        driver.reply().await;
    }
    check_request(driver, &mut master, "immutable.Map", 5).await;
}

async fn refusal(driver: &mut Driver, drivers: &Settings, ours: &Settings, secret: &str) -> String {
    let settings = link_settings(driver.listen(drivers).await, ours, secret);
    let error = match driver.connect(&settings).await {
        Ok(master) => master.link.last_executor_id().await.expect_err("a refusal"),
        Err(error) => error,
    };
    assert!(!error.to_string().contains(secret));
    error.to_string()
}

fn each_mode_carries_messages_and_refuses_a_wrong_secret(spark: &Spark) {
    block_on(async {
        let mut driver = Driver::new(spark);
        let modes =
            [sasl(), sasl_encryption(), aes("CTR", 1), aes("CTR", 2), aes("GCM", 1), aes("GCM", 2)];
        for mode in &modes {
            converse(&mut driver, mode, mode).await;
        }
        let insisting = with(sasl(), "spark.network.sasl.serverAlwaysEncrypt", "true");
        converse(&mut driver, &insisting, &sasl()).await;
        driver.assert_no_errors();

        for mode in &modes {
            let error = refusal(&mut driver, mode, mode, "a wrong secret").await;
            assert!(error.contains("its secret or its settings differ"), "{error}");
        }
        let error = refusal(&mut driver, &sasl(), &vec![], SECRET).await;
        assert!(error.contains("does not have SASL enabled"), "{error}");
        let error = refusal(&mut driver, &vec![], &aes("GCM", 2), SECRET).await;
        assert!(error.contains("refused our authentication"), "{error}");
    });
}

#[test]
fn tls_works_with_each_kind_of_store_and_under_authentication() {
    block_on(async {
        let mut driver = Driver::new(&Spark::v4());
        let signed = tls_stores("signed.pkcs12", "trust-ca.pkcs12");
        let older = with(signed.clone(), "spark.ssl.rpc.protocol", "TLSv1.2");
        let modes = [
            tls_pem(),
            tls_stores("signed.jks", "trust-ca.jks"),
            tls_stores("self.pkcs12", "self.pkcs12"),
            tls_stores("self.jks", "self.jks"),
            without(tls_stores("self.jks", "trust-self.jks"), "spark.ssl.rpc.trustStorePassword"),
            without(signed.clone(), "spark.ssl.rpc.trustStore"),
            with(signed.clone(), "spark.ssl.rpc.enabledAlgorithms", "TLS_AES_256_GCM_SHA384"),
            with(older, "spark.ssl.rpc.enabledAlgorithms", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
            [signed.clone(), sasl()].concat(),
            [signed.clone(), sasl_encryption()].concat(),
            [signed.clone(), aes("CTR", 1)].concat(),
            [signed, aes("GCM", 2)].concat(),
        ];
        for mode in &modes {
            converse(&mut driver, mode, mode).await;
        }
        driver.assert_no_errors();
    });
}

#[test]
fn tls_never_settles_for_less_than_the_settings_demand() {
    block_on(async {
        let mut driver = Driver::new(&Spark::v4());
        let good = tls_stores("signed.pkcs12", "trust-ca.pkcs12");
        let (password, protocol) = ("spark.ssl.rpc.trustStorePassword", "spark.ssl.rpc.protocol");
        let cases = [
            (tls_stores("signed.pkcs12", "trust-self.pkcs12"), "UnknownIssuer"),
            (tls_stores("signed.pkcs12", "absent.jks"), "absent.jks: No such file"),
            (with(good.clone(), password, "guess"), "the password is wrong"),
            (
                with(tls_stores("signed.jks", "trust-ca.jks"), password, "guess"),
                "the password is wrong",
            ),
            (with(good.clone(), protocol, "TLSv1.1"), protocol),
            (
                with(
                    good.clone(),
                    "spark.ssl.rpc.enabledAlgorithms",
                    "TLS_RSA_WITH_AES_128_CBC_SHA",
                ),
                "enabledAlgorithms",
            ),
        ];
        for (ours, expected) in cases {
            let error = refusal(&mut driver, &good, &ours, SECRET).await;
            assert!(error.contains(expected), "{error}");
        }
        for weaker in [with(good.clone(), protocol, "TLSv1.2"), vec![]] {
            let error = refusal(
                &mut driver,
                &weaker,
                &with(good.clone(), "spark.network.auth.rpcTimeout", "5s"),
                SECRET,
            )
            .await;
            assert!(error.starts_with("cannot connect"), "{error}");
        }
    });
}

#[test]
fn the_tls_setting_has_no_effect_under_a_spark_without_it() {
    block_on(async { converse(&mut Driver::new(&Spark::v3()), &tls_pem(), &tls_pem()).await });
}

//! Ends of the link that Spark's own classes cannot be made to produce.

use std::sync::Arc;
use std::time::Duration;

use itest::Spark;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use yarnmaster::spark::jars::SparkJars;
use yarnmaster::spark::rpc::{DriverLink, Incoming};

use crate::driver::{Master, SECRET, link_settings};

async fn linked() -> (TcpStream, Master) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = link_settings(listener.local_addr().unwrap().port(), &vec![], SECRET);
    let jars = SparkJars::find(&format!("{}/*", Spark::v3().jars().display())).unwrap();
    let (link, calls) = DriverLink::connect(&settings, Arc::new(jars)).await.unwrap();
    (listener.accept().await.unwrap().0, Master { link, calls })
}

async fn assert_broken(mut master: Master, cause: &str) {
    let last = master.next().await;
    assert!(
        matches!(&last, Incoming::Broken(error) if error.to_string().contains(cause)),
        "{last:?}"
    );
    assert!(master.calls.recv().await.is_none());
}

#[tokio::test]
async fn another_protocol_breaks_the_link_and_fails_the_open_asks() {
    let (mut peer, master) = linked().await;
    let answer = async {
        peer.read_u8().await.unwrap();
        peer.write_all(b"HTTP/1.1 400 Bad Request\r\n").await.unwrap();
    };
    let (asked, ()) = tokio::join!(master.link.last_executor_id(), answer);
    assert!(asked.unwrap_err().to_string().ends_with("the connection is closed"));
    assert_broken(master, "is this Spark's RPC port").await;
}

#[tokio::test]
async fn a_close_within_a_frame_is_not_clean() {
    let (mut peer, master) = linked().await;
    peer.write_u64(100).await.unwrap();
    drop(peer);
    assert_broken(master, "in the middle of a frame").await;
}

#[tokio::test]
async fn a_reset_is_not_clean() {
    let (peer, master) = linked().await;
    // Closing with bytes unread resets the connection.
    master.link.register_cluster_manager();
    peer.peek(&mut [0]).await.unwrap();
    drop(peer);
    assert_broken(master, "reset").await;
}

#[tokio::test]
async fn dropping_both_ends_writes_what_is_queued_and_closes() {
    let (mut peer, master) = linked().await;
    master.link.decommission_host("the-last-word");
    drop(master);
    let mut sent = Vec::new();
    tokio::time::timeout(Duration::from_secs(120), peer.read_to_end(&mut sent))
        .await
        .unwrap()
        .unwrap();
    assert!(sent.ends_with(b"the-last-word"));
}

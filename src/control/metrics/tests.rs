use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;
use crate::allocator::{Obstacle, WaitReason};
use crate::control::record::sample;

fn start_with(ports: &str, token: Option<&str>, security: &str) -> Result<Journal, MetricsError> {
    let settings =
        MetricsSettings { ports: Ports::parse(ports).unwrap(), token: token.map(Into::into) };
    let container = Container { node_host: "127.0.0.1".into(), ..Container::default() };
    let hadoop = Configuration::from_pairs([("hadoop.security.authentication", security)]);
    let journal = Journal::default();
    start(settings, &container, &hadoop, &journal).map(|()| journal)
}

async fn address(journal: &Journal) -> String {
    match journal.subscribe().recv().await.unwrap().fact {
        Fact::Metrics { address } => address,
        other => panic!("{other:?}"),
    }
}

async fn ask(address: &str, request: &str, header: &str) -> String {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!("{request} HTTP/1.1\r\nHost: {address}\r\n{header}\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

#[tokio::test]
async fn the_page_has_the_times_the_exits_and_the_wait() {
    let tally = Arc::new(Tally::new(Default::default(), Journal::default()));
    let (sender, receiver) = tokio::sync::mpsc::unbounded_channel();
    let mut entries = sample::entries(4);
    let obstacle = Obstacle { reason: WaitReason::Locality, message: String::new() };
    entries.last_mut().unwrap().fact = Fact::Waiting { since: 0, obstacle };
    entries.into_iter().for_each(move |entry| sender.send(entry).unwrap());
    tally.clone().count(receiver).await;

    let page = tally.text().replace("application_id=\"application_0_0000\"", "").replace("{,", "{");
    for line in [
        "yarnmaster_request_to_grant_seconds_bucket{le=\"1.024\"} 1",
        "yarnmaster_request_to_grant_seconds_bucket{le=\"65.536\"} 3",
        "yarnmaster_request_to_grant_seconds_count{} 4",
        "yarnmaster_grant_to_launch_seconds_bucket{le=\"0.256\"} 3",
        "yarnmaster_grant_to_launch_seconds_bucket{le=\"0.512\"} 4",
        "yarnmaster_executor_exits_total{kind=\"released\"} 2",
        "yarnmaster_waiting{reason=\"locality\"} 1",
    ] {
        assert!(page.lines().any(|it| it == line), "{line} is not in\n{page}");
    }
    assert!(!page.contains("no-headroom"), "{page}");
}

#[tokio::test]
async fn a_kerberos_cluster_demands_a_token_and_only_its_bearer_is_served() {
    for token in [None, Some("")] {
        assert!(matches!(start_with("0", token, "KERBEROS"), Err(MetricsError::NoToken)));
    }
    let address = address(&start_with("0", Some("open-sesame"), "kerberos").unwrap()).await;
    for header in ["", "Authorization: Bearer open-sesam\r\n", "Authorization: open-sesame\r\n"] {
        let answer = ask(&address, "GET /metrics", header).await;
        assert!(answer.starts_with("HTTP/1.1 401") && !answer.contains("yarnmaster"), "{answer}");
    }
    let bearer = "Authorization: Bearer open-sesame\r\n";
    assert!(ask(&address, "GET /metrics", bearer).await.ends_with("# EOF\n"));
    for request in ["POST /metrics", "GET /"] {
        assert!(ask(&address, request, bearer).await.starts_with("HTTP/1.1 404"));
    }
}

#[tokio::test]
async fn a_silent_caller_does_not_keep_others_out() {
    let address = address(&start_with("0", None, "simple").unwrap()).await;
    let _silent = TcpStream::connect(&address).await.unwrap();
    assert!(ask(&address, "GET /metrics", "").await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn a_port_that_is_taken_is_passed_over_if_the_range_has_another() {
    let (_taken, port) = Ports(0..=0).listen("127.0.0.1").await.unwrap();
    assert!(Ports(port..=port).listen("127.0.0.1").await.is_err());
    assert!(Ports(port..=u16::MAX).listen("127.0.0.1").await.unwrap().1 > port);
}

#[test]
fn ports_are_one_number_or_a_rising_range() {
    for text in ["0", "9400", "9400-9409"] {
        assert_eq!(Ports::parse(text).unwrap().to_string(), text);
    }
    for text in ["", "-1", "65536", "9409-9400", "1-2-3", "host:9400"] {
        assert!(Ports::parse(text).is_none(), "{text}");
    }
}

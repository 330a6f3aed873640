//! The server on loopback, with a real client.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use futures::StreamExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;
use tonic::Code;

use super::v1::driver_service_client::DriverServiceClient;
use super::v1::watch_executors_response::Event;
use super::v1::*;
use super::{Access, Board, Endpoint, Keys, MAX_TOTAL, Order, board, lobby, serve};
use crate::allocator::{ApplicationId, ExecutorId};
use crate::hadoop::Credentials;

struct Master {
    endpoint: Endpoint,
    board: Board,
    orders: mpsc::UnboundedReceiver<Order>,
}

fn keys(number: i32) -> Keys {
    Keys::generate(ApplicationId { cluster_timestamp: 1_700_000_000_000, number }).unwrap()
}

/// Answers every order with "executor 7 was killed".
async fn master() -> Master {
    let (keys, board) = (keys(1), Board::new(2));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let mut calls = serve(listener, &keys, board.clone()).unwrap();
    let (seen, orders) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(call) = calls.recv().await {
            seen.send(call.order).unwrap();
            call.answer.send(Ok(vec![ExecutorId(7)])).unwrap();
        }
    });
    Master { endpoint: Endpoint::new("127.0.0.1", port, keys.access), board, orders }
}

fn total(total: u32) -> RequestExecutorsRequest {
    RequestExecutorsRequest { total: Some(total), ..Default::default() }
}

fn excluding(excluded_hosts: Vec<String>) -> RequestExecutorsRequest {
    let placement = Some(Placement { excluded_hosts, ..Default::default() });
    RequestExecutorsRequest { placement, ..total(1) }
}

fn executor(id: u32) -> Executor {
    Executor { id, host: "a".into(), ..Default::default() }
}

#[tokio::test]
async fn only_the_applications_own_secret_over_tls_is_taken() {
    let mut master = master().await;
    let own = &master.endpoint;
    let secret = &own.access.secret;

    for secret in [keys(2).access.secret, format!("{secret}x"), secret[1..].into(), String::new()] {
        let wrong = Endpoint { access: Access { secret, ..own.access.clone() }, ..own.clone() };
        let mut client = wrong.connect().await.unwrap();
        let refusal = client.request_executors(total(1)).await.unwrap_err();
        assert_eq!(refusal.code(), Code::Unauthenticated);
        let refusal = client.watch_executors(WatchExecutorsRequest {}).await.unwrap_err();
        assert_eq!(refusal.code(), Code::Unauthenticated);
    }
    let mut without = DriverServiceClient::new(own.channel().await.unwrap());
    assert_eq!(
        without.request_executors(total(1)).await.unwrap_err().code(),
        Code::Unauthenticated
    );

    let plain = tonic::transport::Endpoint::from_shared(format!("http://{}", own.address)).unwrap();
    let mut plain = DriverServiceClient::with_interceptor(plain.connect_lazy(), own.access.clone());
    plain.request_executors(total(1)).await.unwrap_err();

    // The same name, so that only the signature can tell the two apart.
    let impostor = Endpoint { access: keys(1).access, ..own.clone() };
    assert!(impostor.connect().await.is_err());

    assert!(master.orders.is_empty());
    let answer = own.connect().await.unwrap().request_executors(total(3)).await.unwrap();
    assert_eq!(answer.into_inner().killed, [7]);
    let order = Order::Request { total: 3, placement: None, kill_surplus: false };
    assert_eq!(master.orders.recv().await, Some(order));
}

#[tokio::test]
async fn strangers_who_stall_push_out_only_each_other() {
    let master = master().await;
    let mut admitted = master.endpoint.connect().await.unwrap();
    let mut watch = admitted.watch_executors(WatchExecutorsRequest {}).await.unwrap().into_inner();
    watch.message().await.unwrap();

    let mut strangers = Vec::new();
    for _ in 0..2 * lobby::CAPACITY {
        let mut stranger = TcpStream::connect(&master.endpoint.address).await.unwrap();
        // The first byte of a handshake.
        stranger.write_all(&[0x16]).await.unwrap();
        strangers.push(stranger);
    }
    for stranger in &mut strangers[..lobby::CAPACITY] {
        let _ = stranger.read_to_end(&mut Vec::new()).await;
    }

    master.endpoint.connect().await.unwrap().request_executors(total(1)).await.unwrap();
    master.board.post_total(5);
    assert_eq!(watch.message().await.unwrap().unwrap().event, Some(Event::Total(5)));
}

#[tokio::test]
async fn a_crowd_from_one_address_spares_an_older_visitor_and_all_leave_in_time() {
    let (lobby, listener) =
        (lobby::Lobby::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let mut visitors = Vec::new();
    for from in ["127.0.0.2:0"].into_iter().chain(["127.0.0.1:0"; lobby::CAPACITY]) {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(from.parse().unwrap()).unwrap();
        let _client = socket.connect(listener.local_addr().unwrap()).await.unwrap();
        let (server, peer) = listener.accept().await.unwrap();
        lobby.enter(peer, &server).unwrap();
        visitors.push((server.into_std().unwrap(), _client));
    }
    let is_expelled = |at: usize| std::io::Write::write(&mut &visitors[at].0, b"x").is_err();
    assert_eq!([0, 1, 2].map(is_expelled), [false, true, false]);

    tokio::time::pause();
    while let Some(next) = lobby.expel_overdue() {
        tokio::time::sleep_until(next).await;
    }
    assert!((0..visitors.len()).all(is_expelled));
}

#[tokio::test]
async fn bad_arguments_are_named_and_change_nothing() {
    let master = master().await;
    let mut client = master.endpoint.connect().await.unwrap();
    let bad_host = |name: &str| (excluding(vec![name.into()]), "not a host name");
    for (request, words) in [
        (RequestExecutorsRequest::default(), "total is required"),
        (total(MAX_TOTAL + 1), "at most 1000000"),
        (excluding(vec!["a".into(); 10_001]), "excluded_hosts has 10001 hosts"),
        (excluding(vec!["a".repeat(256)]), "at most 255"),
    ]
    .into_iter()
    .chain(["", "*", "/rack0", "-f", "a b", "a\nb"].map(bad_host))
    {
        let refusal = client.request_executors(request).await.unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument);
        assert!(refusal.message().contains(words), "{refusal}");
    }
    for (status, message) in [(0, String::new()), (99, String::new()), (1, "x".repeat(4097))] {
        let refusal = client.finish(FinishRequest { status, message }).await.unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument);
    }
    let kill = KillExecutorsRequest { executor_ids: vec![1; 100_001], replace: false };
    assert_eq!(client.kill_executors(kill).await.unwrap_err().code(), Code::InvalidArgument);
    let huge = excluding(vec!["a".repeat(200); 6000]);
    assert_eq!(client.request_executors(huge).await.unwrap_err().code(), Code::OutOfRange);
    assert!(master.orders.is_empty());
}

#[tokio::test]
async fn a_watcher_gets_the_present_and_then_every_change() {
    let board = Board::new(2);
    board.post_total(2);
    (1..=2).for_each(|id| board.post_start(executor(id)));
    board.post_end(1, ExecutorEnd { message: "€".repeat(999), ..Default::default() });
    let mut watch = board.watch().unwrap().boxed();
    board.post_start(executor(3));
    // Neither is a change.
    board.post_end(1, ExecutorEnd::default());
    board.post_total(2);
    board.post_total(1);

    let ended =
        ExecutorEnd {
            executor: Some(executor(1)), message: "€".repeat(341), ..Default::default()
        };
    let snapshot =
        Snapshot { attempt: 2, total: 2, running: vec![executor(2)], ended: vec![ended] };
    for event in [Event::Snapshot(snapshot), Event::Started(executor(3)), Event::Total(1)] {
        assert_eq!(watch.next().await, Some(event));
    }
}

#[tokio::test]
async fn a_slow_watcher_gets_a_snapshot_in_place_of_a_backlog() {
    let board = Board::new(1);
    let mut watch = board.watch().unwrap().boxed();
    watch.next().await;
    for id in 0..2 * board::QUEUED_EVENTS as u32 {
        board.post_start(executor(id + 1));
        board.post_end(id, ExecutorEnd::default());
    }
    let Some(Event::Snapshot(snapshot)) = watch.next().await else { panic!("no snapshot") };
    assert_eq!((snapshot.running.len(), snapshot.ended.len()), (1, board::REMEMBERED_ENDS));
    board.post_total(9);
    assert_eq!(watch.next().await, Some(Event::Total(9)));
}

#[tokio::test(start_paused = true)]
async fn watches_are_limited_and_count_as_contact_while_open() {
    let board = Board::new(1);
    let watches = Vec::from_iter((0..board::MAX_WATCHERS).map(|_| board.watch().unwrap()));
    assert_eq!(board.watch().err().unwrap().code(), Code::ResourceExhausted);
    let hour = std::time::Duration::from_secs(3600);
    tokio::time::sleep(hour).await;
    assert!(board.last_contact().elapsed().is_zero());
    drop(watches);
    tokio::time::sleep(hour).await;
    assert_eq!(board.last_contact().elapsed(), hour);
}

#[test]
fn the_keys_leave_the_credentials_and_the_owners_file_is_private() {
    let (keys, mut credentials) = (keys(1), Credentials::default());
    keys.store(&mut credentials);
    let mut credentials = Credentials::parse(&credentials.to_bytes()).unwrap();
    assert_eq!(Keys::take(&mut credentials).unwrap().private_key, keys.private_key);
    assert_eq!(credentials.tokens().count(), 0);

    let folder = tempfile::tempdir().unwrap();
    let (path, endpoint) = (folder.path().join("api"), Endpoint::new("::1", 7, keys.access));
    fs::write(&path, "readable by all").unwrap();
    endpoint.write(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains("\"[::1]:7\"") && !text.contains("PRIVATE"));
    assert!(!format!("{endpoint:?}").contains(&endpoint.access.secret));
    assert!(endpoint.write(folder.path()).is_err());
}

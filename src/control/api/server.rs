//! The port: TLS, the check of the secret, and the limits on connections.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use ring::hmac;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{sleep, sleep_until};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::{Request, Status};

use super::lobby::Lobby;
use super::service::Service;
use super::v1::driver_service_server::DriverServiceServer;
use super::{Board, Call, Keys};

const MAX_REQUEST_BYTES: usize = 1 << 20;
const MAX_CALLS_PER_CONNECTION: u32 = 64;
/// A client whose machine has gone is noticed after two of these.
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// After a failed `accept`, which means that the process has no descriptor or memory to spare.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

type Connections = mpsc::UnboundedSender<io::Result<TlsStream<TcpStream>>>;

/// Serves the API for as long as the runtime lasts, and returns the calls that want an answer.
/// Once that receiver is dropped, callers are told that the attempt has ended.
pub fn serve(listener: TcpListener, keys: &Keys, board: Board) -> io::Result<mpsc::Receiver<Call>> {
    let lobby = Lobby::default();
    let (connections, incoming) = mpsc::unbounded_channel();
    tokio::spawn(accept(listener, acceptor(keys)?, lobby.clone(), connections));

    let (calls, to_answer) = mpsc::channel(1);
    let service = DriverServiceServer::new(Service { calls, board });
    let service = service.max_decoding_message_size(MAX_REQUEST_BYTES);
    let service = InterceptedService::new(service, Guard::new(&keys.access.secret, lobby));
    let server = Server::builder()
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_INTERVAL));
    tokio::spawn(server.serve_with_incoming(service, UnboundedReceiverStream::new(incoming)));
    Ok(to_answer)
}

fn acceptor(keys: &Keys) -> io::Result<TlsAcceptor> {
    let damaged = |_| io::Error::other("the application's certificate or its key is damaged");
    let certificate =
        CertificateDer::from_pem_slice(keys.certificate.as_bytes()).map_err(damaged)?;
    let key = PrivateKeyDer::from_pem_slice(keys.private_key.as_bytes()).map_err(damaged)?;
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds for old systems"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(vec![certificate], key))
        .map_err(io::Error::other)?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

async fn accept(listener: TcpListener, tls: TlsAcceptor, lobby: Lobby, connections: Connections) {
    loop {
        let next_expulsion = OptionFuture::from(lobby.expel_overdue().map(sleep_until));
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(()) = next_expulsion => continue,
        };
        let Ok((socket, peer)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        if socket.set_nodelay(true).and_then(|()| lobby.enter(peer, &socket)).is_err() {
            continue;
        }
        let (handshake, lobby, connections) =
            (tls.accept(socket), lobby.clone(), connections.clone());
        tokio::spawn(async move {
            match handshake.await {
                Ok(stream) => drop(connections.send(Ok(stream))),
                Err(_) => lobby.expel(peer),
            }
        });
        // Those who are in the lobby get their turn before the next can push them out.
        tokio::task::yield_now().await;
    }
}

/// Sees a call's headers before its body is read. It logs no refusal, or strangers could fill the log.
#[derive(Clone)]
struct Guard {
    /// Verifying a MAC compares in constant time, whatever the lengths.
    key: hmac::Key,
    expected: hmac::Tag,
    lobby: Lobby,
}

impl Guard {
    fn new(secret: &str, lobby: Lobby) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        Self { expected: hmac::sign(&key, format!("Bearer {secret}").as_bytes()), key, lobby }
    }
}

impl Interceptor for Guard {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let shown = request.metadata().get("authorization").ok_or_else(|| {
            Status::unauthenticated("the call lacks the metadata `authorization: Bearer SECRET`")
        })?;
        hmac::verify(&self.key, shown.as_encoded_bytes(), self.expected.as_ref())
            .map_err(|_| Status::unauthenticated("that is not this application's secret"))?;
        if let Some(peer) = request.remote_addr() {
            self.lobby.admit(peer);
        }
        Ok(request)
    }
}

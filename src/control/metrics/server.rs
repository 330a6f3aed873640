//! The one page on the metrics port. It takes no commands.

use std::convert::Infallible;
use std::time::Duration;

use futures::stream::{self, StreamExt};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use ring::digest::{SHA256, digest};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::tally::Tally;

pub(super) const PATH: &str = "/metrics";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// With these, no caller can use up the master's memory or its file descriptors.
const CONNECTIONS: usize = 16;
const CONNECTION_TIME: Duration = Duration::from_secs(30);
const REQUEST_BYTES: usize = 16 << 10;

pub(super) async fn serve(listener: TcpListener, token: Option<&str>, tally: &Tally) {
    let converse = async |stream| {
        let service =
            service_fn(async |request| Ok::<_, Infallible>(answer(&request, token, tally)));
        let mut http = http1::Builder::new();
        let http = http.keep_alive(false).max_buf_size(REQUEST_BYTES);
        let _ =
            timeout(CONNECTION_TIME, http.serve_connection(TokioIo::new(stream), service)).await;
    };
    let callers = stream::repeat(&listener).then(accept);
    callers.for_each_concurrent(CONNECTIONS, converse).await;
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => sleep(Duration::from_secs(1)).await,
        }
    }
}

fn answer<Body>(request: &Request<Body>, token: Option<&str>, tally: &Tally) -> Response<String> {
    let response = Response::builder();
    let response = if token.is_some_and(|token| !shows(request, token)) {
        let response = response.status(StatusCode::UNAUTHORIZED).header(WWW_AUTHENTICATE, "Bearer");
        response.body(String::new())
    } else if request.method() == Method::GET && request.uri().path() == PATH {
        response.header(CONTENT_TYPE, OPEN_METRICS).body(tally.text())
    } else {
        response.status(StatusCode::NOT_FOUND).body(format!("Only GET {PATH} is served.\n"))
    };
    response.expect("the headers are constants")
}

/// Compares digests, so that the time that it takes says nothing about the token.
fn shows<Body>(request: &Request<Body>, token: &str) -> bool {
    let header = request.headers().get(AUTHORIZATION);
    let shown = header.and_then(|header| header.as_bytes().strip_prefix(b"Bearer "));
    shown.is_some_and(|it| {
        digest(&SHA256, it).as_ref() == digest(&SHA256, token.as_bytes()).as_ref()
    })
}

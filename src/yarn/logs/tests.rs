use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use super::framing::tests::{CONTAINER, framed};
use super::*;
use crate::hadoop::Configuration;
use crate::yarn::Login;

/// A server on loopback that answers by the request's first line.
fn serve(answer: impl Fn(&str) -> (String, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let (head, body) = answer(request.first().map_or("", String::as_str));
            let _ = write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}");
        }
    });
    address
}

async fn read(address: &str, mut position: Position) -> Result<(String, Position), LogError> {
    let conf = Configuration::default();
    let nodes = NodeLogs::new(&conf, &Login::read(&conf).unwrap()).unwrap();
    let mut output = Vec::new();
    nodes.read(address, (CONTAINER.parse().unwrap(), "stderr"), &mut position, &mut output).await?;
    Ok((String::from_utf8(output).unwrap(), position))
}

#[tokio::test]
async fn reading_goes_on_from_any_offset_and_starts_over_in_a_shorter_file() {
    let log: String = (0..20_000).map(|number| format!("{number}\n")).collect();
    let (served, length) = (log.clone(), log.len());
    let address = serve(move |request| {
        let last = request.split_once("size=-").map(|(_, rest)| rest.split('&').next().unwrap());
        let start = last.map_or(0, |count| length.saturating_sub(count.parse().unwrap()));
        ("200 OK".into(), framed(length, &served[start..]))
    });
    let at = |offset: usize| Position::Offset(offset as u64);
    for (position, start) in [
        (at(0), 0),
        (at(7), 7),
        (at(length - 5), length - 5),
        (at(length), length),
        (at(length + 1), 0),
        (Position::Last(0), length),
        (Position::Last(9), length - 9),
        (Position::Last(u64::MAX), 0),
    ] {
        let found = read(&address, position).await.unwrap();
        assert!(found == (log[start..].to_owned(), at(length)), "{position:?}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let head = format!("307 Moved\r\nLocation: http://{}/", elsewhere.local_addr().unwrap());
    let address = serve(move |_| (head.clone(), String::new()));
    assert!(matches!(read(&address, Position::START).await, Err(LogError::NotOnNode)));
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[tokio::test]
async fn a_refusal_is_quoted_and_a_log_that_breaks_off_is_an_error() {
    let refusing = serve(|_| ("500 Error".into(), "User [eve] is not\nauthorized".into()));
    let message = read(&refusing, Position::START).await.unwrap_err().to_string();
    assert!(message.ends_with("User [eve] is not authorized"), "{message}");
    let breaking = serve(|_| ("200 OK".into(), framed(1000, "little")));
    assert!(matches!(read(&breaking, Position::START).await, Err(LogError::Transfer(_))));
}

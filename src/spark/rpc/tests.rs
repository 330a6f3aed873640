//! Bad and odd input. The harness checks real messages against Spark's own classes.

use bytes::{BufMut, BytesMut};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio_util::codec::Decoder;

use super::classes::MESSAGE_PREFIX;
use super::error::summary;
use super::scala::Message;
use super::wire::Codec;
use super::*;
use crate::allocator::ExecutorId;
use crate::java::{self, Class, Field, Value};

fn class(name: &str, fields: &[&str]) -> Class {
    let field =
        |name: &&str| Field { name: (*name).into(), signature: "Ljava/lang/Object;".into() };
    let fields = fields.iter().map(field).collect();
    Class { name: name.into(), superclass: None, serial_id: 1, fields, has_write_replace: false }
}

fn stream(class: &Class, fields: Vec<(&str, Value<'_>)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    java::write(&mut bytes, &Value::Object { lineage: vec![class], fields }).unwrap();
    bytes
}

/// A call that has a sender's address, as the driver's do.
fn kill(id: &str) -> Vec<u8> {
    let set = class("scala.collection.immutable.Set$Set1", &["elem1"]);
    let ids = Value::Object { lineage: vec![&set], fields: vec![("elem1", Value::Text(id))] };
    let message = class(&format!("{MESSAGE_PREFIX}KillExecutors"), &["executorIds"]);
    [b"\x01\0\x01h\0\0\0\x50\0\0\x06YarnAM".to_vec(), stream(&message, vec![("executorIds", ids)])]
        .concat()
}

#[test]
fn every_prefix_of_a_call_fails_cleanly() {
    let body = kill("7");
    assert!(matches!(Call::decode(&body), Ok(Call::KillExecutors(ids)) if ids == [ExecutorId(7)]));
    for length in 0..body.len() {
        assert!(Call::decode(&body[..length]).is_err(), "{length}");
    }
}

#[test]
fn an_executor_id_must_be_a_number() {
    let error = Call::decode(&kill("driver")).err().unwrap().to_string();
    assert_eq!(error, "expected an executor's number, found a string");
}

#[test]
fn a_collection_that_contains_itself_is_refused() {
    let cell = class("scala.collection.immutable.Stream$Cons", &["hd", "tlVal"]);
    let mut bytes = stream(&cell, vec![]);
    // The tail becomes the cell, whose handle follows those of its class and two field types.
    bytes.pop();
    bytes.put_slice(&[0x71, 0, 0x7E, 0, 3]);
    assert_eq!(
        Message::read(&bytes).unwrap().root().elements().err(),
        Some(MessageError::TooLarge)
    );
}

#[test]
fn each_use_of_a_shared_string_counts_towards_the_limit() {
    let long = "h".repeat(1 << 20);
    let bytes = stream(&class("Holder", &["text"]), vec![("text", Value::Text(&long))]);
    let message = Message::read(&bytes).unwrap();
    let text = message.root().field("text").unwrap();
    assert_eq!((0..100).take_while(|_| text.text().is_ok()).count(), 63);
}

#[test]
fn a_frame_of_impossible_size_is_refused_from_its_first_bytes() {
    for claimed in [0, 8, MAX_FRAME_BYTES as u64 + 1, u64::MAX] {
        let mut input = BytesMut::from(&claimed.to_be_bytes()[..]);
        assert_eq!(Frame::decode(&mut input), Err(FrameError::BadLength(claimed)));
    }
}

#[test]
fn every_prefix_of_a_frame_waits_for_more_and_is_an_error_at_the_end() {
    let mut whole = BytesMut::new();
    Frame::Request { id: 1, body: "body".into() }.encode(&mut whole);
    for length in 1..whole.len() {
        let mut input = BytesMut::from(&whole[..length]);
        assert_eq!(Frame::decode(&mut input), Ok(None));
        assert!(matches!(
            Codec.decode_eof(&mut input),
            Err(LinkFault::Frame(FrameError::CutShort))
        ));
    }
}

#[test]
fn a_stack_trace_becomes_one_line_of_its_messages() {
    let trace = b"a.Outer: one\n\tat a.B.c(B.java:1)\nCaused by: a.Inner: \x1Btwo\n\t... 3 more\n";
    assert_eq!(summary(trace), "a.Outer: one Caused by: a.Inner: two");
}

fn frames() -> impl Strategy<Value = Frame> {
    (0..4, any::<i64>(), any::<Vec<u8>>()).prop_map(|(kind, id, body)| match (kind, body.into()) {
        (0, body) => Frame::Request { id, body },
        (1, body) => Frame::Response { id, body },
        (2, body) => Frame::Failure { id, body },
        (_, body) => Frame::OneWay { body },
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn frames_survive_any_split_or_merge(sent in prop::collection::vec(frames(), 0..8), chunk in 1..300usize) {
        let (mut bytes, mut input, mut received) = (BytesMut::new(), BytesMut::new(), Vec::new());
        sent.iter().for_each(|frame| frame.encode(&mut bytes));
        for piece in bytes.chunks(chunk) {
            input.put_slice(piece);
            received.extend(std::iter::from_fn(|| Frame::decode(&mut input).unwrap()));
        }
        prop_assert_eq!(received, sent);
    }

    #[test]
    fn a_damaged_call_is_refused_or_stays_a_kill(place: prop::sample::Index, byte: u8) {
        let mut body = kill("7");
        *place.get_mut(&mut body) = byte;
        prop_assert!(matches!(Call::decode(&body), Err(_) | Ok(Call::KillExecutors(_))));
    }
}

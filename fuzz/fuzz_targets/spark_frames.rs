//! Bytes from the driver: frames, and the calls inside them.

#![no_main]

use bytes::BytesMut;
use yarnmaster::spark::rpc::{Call, Frame};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = BytesMut::from(bytes);
    while let Ok(Some(frame)) = Frame::decode(&mut input) {
        let mut again = BytesMut::new();
        frame.encode(&mut again);
        assert!(Frame::decode(&mut again) == Ok(Some(frame.clone())));
        if let Frame::Request { body, .. } | Frame::OneWay { body } = frame {
            let _ = Call::decode(&body);
        }
    }
    // A change of length inside a frame would otherwise never get past the frame's own length.
    const REQUEST_HEADER_BYTES: usize = 21;
    let _ = Call::decode(bytes.get(REQUEST_HEADER_BYTES..).unwrap_or_default());
});

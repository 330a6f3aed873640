//! A class file, and the stream that is written from what it says.

#![no_main]

use yarnmaster::java::{self, Class, ReadError, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = Class::parse(bytes) else { return };
    let mut stream = Vec::new();
    if java::write(&mut stream, &Value::Object { lineage: vec![&class], fields: vec![] }).is_ok() {
        match java::read(&stream, &[]) {
            Ok(graph) => assert_eq!(graph.root().class(), Some(class.name.as_str())),
            Err(error) => assert!(matches!(error, ReadError::Limit(..)), "{error}"),
        }
    }
});

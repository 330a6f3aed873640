//! The limits, and input that no JDK writes. `tests/java_codec` compares with the JDK.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;

use bytes::BufMut;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::protocol::{FIRST_HANDLE, HEADER, tag};
use super::*;

/// The start of a stream with an `Object[]`, up to its length.
fn array_start() -> Vec<u8> {
    let mut bytes = [HEADER.as_slice(), &[tag::ARRAY, tag::DESCRIPTOR]].concat();
    put_utf(&mut bytes, "[Ljava.lang.Object;").unwrap();
    bytes.put_bytes(0, 11);
    bytes.put_slice(&[tag::END, tag::NULL]);
    bytes
}

fn nested_arrays(depth: usize) -> Vec<u8> {
    let mut bytes = array_start();
    for _ in 1..depth {
        bytes.put_slice(&[0, 0, 0, 1, tag::ARRAY, tag::REFERENCE]);
        bytes.put_u32(FIRST_HANDLE as u32);
    }
    bytes.put_u32(0);
    bytes
}

fn class(fields: &[(&str, &str)]) -> Class {
    let field = |&(name, signature): &(&str, &str)| Field {
        name: name.into(),
        signature: signature.into(),
    };
    let fields = fields.iter().map(field).collect();
    Class { name: "C".into(), superclass: None, serial_id: 1, fields, has_write_replace: false }
}

fn written(value: &Value<'_>) -> Result<Vec<u8>, WriteError> {
    let mut bytes = Vec::new();
    write(&mut bytes, value).map(|()| bytes)
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_beyond() {
    assert!(read(&nested_arrays(MAX_DEPTH), &[]).is_ok());
    let error = read(&nested_arrays(MAX_DEPTH + 1), &[]).err();
    assert_eq!(error, Some(ReadError::Limit(MAX_DEPTH, "levels of nesting")));
}

#[test]
fn a_huge_array_is_refused_whether_or_not_its_elements_come() {
    let mut bytes = array_start();
    bytes.put_i32(i32::MAX);
    assert_eq!(read(&bytes, &[]).err(), Some(DataError::Truncated.into()));
    bytes.put_bytes(tag::NULL, MAX_VALUES);
    assert_eq!(read(&bytes, &[]).err(), Some(ReadError::Limit(MAX_VALUES, "values")));
}

#[test]
fn a_class_cannot_be_its_own_superclass_nor_have_too_many() {
    let class = class(&[]);
    let mut bytes = written(&Value::Object { lineage: vec![&class], fields: vec![] }).unwrap();
    bytes.pop();
    bytes.put_u8(tag::REFERENCE);
    bytes.put_u32(FIRST_HANDLE as u32);
    assert_eq!(read(&bytes, &[]).err(), Some(ReadError::BadReference));

    let bytes = written(&Value::Object { lineage: vec![&class; 10_000], fields: vec![] }).unwrap();
    assert!(matches!(read(&bytes, &[]), Err(ReadError::Limit(16, _))));
}

#[test]
fn a_value_that_the_class_cannot_take_is_an_error_and_not_dropped() {
    let class = class(&[("count", "I")]);
    let error = |name, value| {
        let object = Value::Object { lineage: vec![&class], fields: vec![(name, value)] };
        written(&object).unwrap_err().to_string()
    };
    assert_eq!(error("amount", Value::Int(1)), "class C has no field amount");
    assert_eq!(error("count", Value::Long(1)), "count cannot hold the value given");
}

/// A class whose methods all have one name of 60,000 bytes.
fn class_file(methods: u16) -> Vec<u8> {
    let mut bytes = vec![0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 52, 0, 4, 7, 0, 2, 1, 0, 1, b'C', 1];
    put_utf(&mut bytes, &"m".repeat(60_000)).unwrap();
    [1, 1, 0, 0, 0, methods].into_iter().for_each(|number| bytes.put_u16(number));
    (0..methods).flat_map(|_| [1, 3, 2, 0]).for_each(|number| bytes.put_u16(number));
    bytes.put_u16(0);
    bytes
}

#[test]
fn a_small_class_file_cannot_expand_without_bound() {
    assert_eq!(Class::parse(&class_file(2)).unwrap().name, "C");
    assert_eq!(Class::parse(&class_file(u16::MAX)), Err(ClassError::TooLarge));
}

#[test]
fn a_class_path_expands_wildcards_and_drops_what_is_missing() {
    let dir = tempfile::tempdir().unwrap();
    ["a.jar", "notes.txt"].iter().for_each(|name| fs::write(dir.path().join(name), "").unwrap());
    let class_path =
        "{d}/none.jar:{d}/*:{d}/none/*:{d}/*.jar:{d}:".replace("{d}", dir.path().to_str().unwrap());
    let expected = [
        ClassPathEntry::Jar(dir.path().join("a.jar")),
        ClassPathEntry::Directory(dir.path().into()),
        ClassPathEntry::Directory(".".into()),
    ];
    assert_eq!(expand_class_path(&class_path).collect::<Vec<_>>(), expected);
}

#[test]
fn a_jar_gives_the_files_wanted_unless_one_is_too_large() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut jar = ZipArchiveWriter::new(&mut file);
    for (name, size) in [("small", 3), ("large", MAX_CLASS_BYTES + 1)] {
        let (mut entry, config) =
            jar.new_file(name).compression_method(CompressionMethod::STORE).start().unwrap();
        let mut content = config.wrap(&mut entry);
        content.write_all(&vec![7; size]).unwrap();
        let (_, descriptor) = content.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    jar.finish().unwrap();
    let read = |name: &str| {
        ClassPathEntry::Jar(file.path().into())
            .read(&BTreeSet::from([name.into(), "absent".into()]))
    };
    assert_eq!(read("small").unwrap(), [("small".to_owned(), vec![7; 3])]);
    assert!(read("large").unwrap_err().to_string().contains("larger than"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(flag: bool, int: i32, long: i64, text in "(?s).{0,40}") {
        let (child, parent) = (class(&[("int", "I"), ("a$B$$text", "LT;")]), class(&[("flag", "Z"), ("long", "J")]));
        let fields = vec![
            ("flag", Value::Bool(flag)), ("int", Value::Int(int)), ("long", Value::Long(long)), ("text", Value::Text(&text)),
        ];
        let graph = read(&written(&Value::Object { lineage: vec![&child, &parent], fields }).unwrap(), &[]).unwrap();
        let field = |name| graph.root().field(name).unwrap();
        prop_assert_eq!(field("flag").primitive(), Some(Primitive::Bool(flag)));
        prop_assert_eq!(field("int").primitive(), Some(Primitive::Int(int)));
        prop_assert_eq!(field("long").primitive(), Some(Primitive::Long(long)));
        prop_assert_eq!(field("text").text(), Some(text.as_str()));
    }
}

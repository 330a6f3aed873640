//! Compares the Java codec with the JDK, in both directions. It needs `javac` and `java`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use yarnmaster::java::{self, Class, Item, Primitive, Value};

const TEXT: &str = "nul \0, é, 🦀";

/// Holds `Codec.java`'s classes, and the streams that it has written.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("java_codec");
    fs::create_dir_all(&folder).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java_codec/Codec.java");
    jdk(&folder, "javac", &["-d", ".", source]);
    jdk(&folder, "java", &["-cp", ".", "Codec", "write", "."]);
    folder
});

fn jdk(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin"));
    let mut command = Command::new(home.unwrap_or_default().join(program));
    let output = command.args(arguments).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("please install a JDK: {program}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn codec(command: &str, arguments: &[&str]) -> Vec<String> {
    let printed = jdk(&FOLDER, "java", &[&["-cp", ".", "Codec", command], arguments].concat());
    printed.lines().map(Into::into).collect()
}

fn file(name: &str) -> Vec<u8> {
    fs::read(FOLDER.join(name)).unwrap()
}

fn class(name: &str) -> Class {
    Class::parse(&file(&format!("{name}.class"))).unwrap()
}

#[test]
fn serial_ids_and_field_order_are_the_jdks() {
    let names = ["Codec$Base", "Codec$Sample", "Codec$Custom", "Codec$Marker", "Codec$Action"];
    let describe = |class: Class| {
        let fields = class.fields.iter().map(|field| format!(" {}", field.name));
        class.serial_id.to_string() + &fields.collect::<String>()
    };
    assert_eq!(names.map(class).map(describe), *codec("describe", &names));
}

#[test]
fn we_read_what_the_jdk_writes() {
    let graph = java::read(&file("sample"), &[]).unwrap();
    let field = |name| graph.root().field(name).unwrap();
    let primitives = [
        ("wide", Primitive::Long(i64::MIN)),
        ("flag", Primitive::Bool(true)),
        ("small", Primitive::Byte(-2)),
        ("letter", Primitive::Char(0x20AC)),
        ("medium", Primitive::Short(-3)),
        ("number", Primitive::Int(-4)),
        ("single", Primitive::Float(1.5)),
        ("real", Primitive::Double(-0.25)),
        ("boxed", Primitive::Long(7)),
    ];
    for (name, value) in primitives {
        assert_eq!(field(name).primitive(), Some(value), "{name}");
    }
    assert_eq!(
        ["inherited", "text", "same"].map(|name| field(name).text().unwrap()),
        ["base", TEXT, TEXT]
    );
    assert_eq!(field("self").field("self").unwrap().class(), Some("Codec$Sample"));
    assert!(field("nothing").is_null() && graph.root().field("skipped").is_none());
    assert_eq!(field("unit").enum_constant(), Some("SECONDS"));
    assert_eq!(field("type").class_literal(), Some("Codec$Base"));
    assert_eq!(field("bytes").bytes(), Some([1, 255].as_slice()));
    let cells = field("grid").elements().unwrap().flat_map(|row| row.elements().unwrap());
    assert_eq!(
        cells.filter_map(Item::primitive).collect::<Vec<_>>(),
        [1, 2, 3].map(Primitive::Int)
    );
    let extras = |name| field(name).extras().filter_map(Item::text).collect::<Vec<_>>();
    assert_eq!((extras("list"), extras("custom")), (vec!["a", "b"], vec!["between"]));

    let long = java::read(&file("long-text"), &[]).unwrap();
    assert_eq!(long.root().text(), Some("é".repeat(40_000).as_str()));
}

#[test]
fn the_jdk_reads_what_we_write() {
    let (sample, base, long) = (class("Codec$Sample"), class("Codec$Base"), "é".repeat(40_000));
    let fields = vec![
        ("inherited", Value::Text("ours")),
        ("wide", Value::Long(-5)),
        ("flag", Value::Bool(true)),
        ("number", Value::Int(6)),
        ("text", Value::Text(TEXT)),
        ("boxed", Value::Bool(false)),
        ("unit", Value::Enum { class: "java.util.concurrent.TimeUnit", constant: "DAYS" }),
        ("type", Value::Class(&base)),
    ];
    let names = ["our-sample", "our-long-text", "our-boolean", "our-null"];
    let object = Value::Object { lineage: vec![&sample, &base], fields };
    for (name, value) in
        names.iter().zip([object, Value::Text(&long), Value::Bool(true), Value::Null])
    {
        let mut bytes = Vec::new();
        java::write(&mut bytes, &value).unwrap();
        fs::write(FOLDER.join(name), bytes).unwrap();
    }
    let sample = "[ours, -5, true, 6, 0.0, true, false, DAYS, class Codec$Base, null]";
    assert_eq!(codec("read", &names), [sample, "40000 chars ending 233", "true", "null"]);
}

#[test]
fn every_prefix_of_a_stream_or_class_file_fails_cleanly() {
    let (stream, class) = (file("sample"), file("Codec$Sample.class"));
    assert!((0..stream.len()).all(|length| java::read(&stream[..length], &[]).is_err()));
    assert!((0..class.len()).all(|length| Class::parse(&class[..length]).is_err()));
}

fn damaged(name: &str, changes: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = file(name);
    changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_gives_an_error_or_a_result_no_larger_than_the_input(
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let (stream, class) = (damaged("sample", &changes), damaged("Codec$Sample.class", &changes));
        if let Ok(graph) = java::read(&stream, &[]) {
            let rows = graph.root().field("grid").and_then(Item::elements).map_or(0, Iterator::count);
            prop_assert!(rows < stream.len());
        }
        if let Ok(parsed) = Class::parse(&class) {
            prop_assert!(parsed.fields.len() < class.len());
        }
    }
}

use std::fs;

use tempfile::TempDir;

use super::*;

fn directory(files: &[(&str, &dyn AsRef<[u8]>)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    directory
}

fn load(directory: &TempDir) -> Result<Configuration, ConfigError> {
    Configuration::for_container(directory.path().to_str().unwrap(), BTreeMap::new())
}

fn refusal(files: &[(&str, &dyn AsRef<[u8]>)]) -> String {
    load(&directory(files)).unwrap_err().to_string()
}

fn site(body: &str) -> String {
    format!("<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n{body}\n</configuration>")
}

fn property(name: &str, value: &str) -> String {
    format!("<property><name>{name}</name><value>{value}</value></property>")
}

fn value(configuration: &Configuration, key: &str) -> String {
    configuration.get(key).unwrap().unwrap_or_else(|| panic!("{key} is not set"))
}

#[test]
fn each_site_file_comes_from_the_first_directory_that_has_it() {
    let root = directory(&[
        ("node/core-site.xml", &site(&property("a", "node"))),
        ("shipped/core-site.xml", &site(&(property("a", "shipped") + &property("b", "shipped")))),
        ("shipped/yarn-site.xml", &site(&property("c", "shipped"))),
    ]);
    let class_path = format!("{0}/gone:{0}/lib/*:{0}/node:{0}/shipped", root.path().display());
    let configuration = Configuration::for_container(&class_path, BTreeMap::new()).unwrap();
    assert_eq!(configuration.keys().collect::<Vec<_>>(), ["a", "c"]);
    assert_eq!(value(&configuration, "a"), "node");
}

#[test]
fn a_later_file_respects_final_keys_and_set_does_not() {
    let node = "<property><name>fixed</name><value>node</value><final>true</final></property>\
        <property name='forced' value='node' final='true'/><property name='open' value='node'/>\
        <property name='kept' value='node'/>";
    let client = ["fixed", "open", "forced"].map(|key| property(key, "client")).concat();
    let root = directory(&[
        ("core-site.xml", &site(node)),
        ("yarn-site.xml", &site(&(client + &property("kept", "")))),
    ]);
    let mut configuration = load(&root).unwrap();
    configuration.set("forced", "user");
    let values = ["fixed", "open", "forced", "kept"].map(|key| value(&configuration, key));
    assert_eq!(values, ["node", "client", "user", "node"]);
    configuration.set_from_class_path("yarn-site.xml").unwrap();
    assert_eq!(value(&configuration, "fixed"), "client");
}

#[test]
fn includes_fallbacks_and_entities_are_followed() {
    let fallback = |href: &str, key: &str| {
        let body = property(key, "fallback");
        format!("<xi:include href='{href}'><xi:fallback>{body}</xi:fallback></xi:include>")
    };
    let body = fallback("more/rm.xml", "rm") + &fallback("gone.xml", "b") + &property("c", "&in;");
    let entities = "<!DOCTYPE configuration [<!ENTITY in 'inner'><!ENTITY out SYSTEM 'out.ent'>\
        <!ENTITY unused SYSTEM 'gone.ent'>]>";
    let root = directory(&[
        ("yarn-site.xml", &(entities.to_owned() + &site(&(body + "&out;")))),
        ("more/rm.xml", &site(&property("rm", "included"))),
        ("out.ent", &property("d", "outer")),
    ]);
    let configuration = load(&root).unwrap();
    let values = ["rm", "b", "c", "d"].map(|key| value(&configuration, key));
    assert_eq!(values, ["included", "fallback", "inner", "outer"]);
}

#[test]
fn files_are_read_in_the_encoding_they_were_saved_in() {
    let text = site(&property("name", "Zoë,\nRenée"));
    let marked = format!("\u{feff}{text}");
    let declared = format!("<?xml version='1.0' encoding = \"ISO-8859-1\"?>{text}");
    let saved: [Vec<u8>; 5] = [
        marked.clone().into(),
        text.replace('\n', "\r\n").into(),
        declared.chars().map(|character| u8::try_from(character).unwrap()).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in saved {
        let configuration = load(&directory(&[("core-site.xml", &bytes)])).unwrap();
        assert_eq!(value(&configuration, "name"), "Zoë,\nRenée");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_line_and_cause() {
    let entity = "<!DOCTYPE c [<!ENTITY e SYSTEM 'gone.ent'>]>\n<c>&e;</c>";
    for (content, cause) in [
        (site("<property></name>").into_bytes(), "expected 'property' tag"),
        (b"<configuration>\n<property/>".to_vec(), "never closed"),
        (b"<configuration>\n<!-- \xe9 --></configuration>".to_vec(), "not valid UTF-8"),
        (site("<xi:include href='gone.xml'/>").into(), "\"gone.xml\" is missing"),
        (site("<xi:include href='core-site.xml'/>").into(), "more than 16 deep"),
        (site("<xi:include href='http://localhost/a.xml'/>").into(), "only local files"),
        (entity.into(), "gone.ent: No such file"),
    ] {
        let message = refusal(&[("core-site.xml", &content)]);
        assert!(message.contains("core-site.xml, line 2: "), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn too_much_input_is_refused() {
    let many = site(&"<xi:include href='part.xml'/>".repeat(256));
    for content in [many.into_bytes(), vec![b' '; (16 << 20) + 1]] {
        let message = refusal(&[("core-site.xml", &content), ("part.xml", &site(""))]);
        assert!(message.contains("limited to 16 MiB and 256 files"), "{message}");
    }
}

#[test]
fn references_expand_as_in_hadoop() {
    let properties = BTreeMap::from([("both".to_owned(), "property".to_owned())]);
    let mut configuration = Configuration::for_container("/gone", properties).unwrap();
    for (key, value) in [("both", "xml"), ("a", "1"), ("b1", "${a}2"), ("own", "x${own}")] {
        configuration.set(key, value);
    }
    for (raw, expanded) in [
        (" ${both} ", "property"),
        ("${b${a}}", "12"),
        ("${a}${unknown}${a}", "1${unknown}${a}"),
        ("${a}${own}", "${a}${own}"),
        ("${} ${a b} $${a} ${a", "${} ${a b} $1 ${a"),
        ("${env.CARGO_PKG_NAME:-other}", "yarnmaster"),
        ("${env.YARNMASTER_UNSET-a}${env.YARNMASTER_UNSET:-b-c}", "ab-c"),
        ("${user.dir}", std::env::current_dir().unwrap().to_str().unwrap()),
        (&"${a}".repeat(19), &"1".repeat(19)),
    ] {
        configuration.set("key", raw);
        assert_eq!(value(&configuration, "key"), expanded);
    }
}

#[test]
fn a_cycle_of_references_is_refused_without_showing_the_value() {
    let configuration = Configuration::from_pairs([("a", "hunter2${b}"), ("b", "${a}")]);
    let message = configuration.get("a").unwrap_err().to_string();
    assert!(message.contains("setting a has 20 or more"), "{message}");
    assert!(!format!("{message}{configuration:?}").contains("hunter2"));
}

#[test]
fn values_convert_as_in_hadoop() {
    let configuration = Configuration::from_pairs([
        ("fs.default.name", "hdfs://old"),
        ("list", " a ,b\n c,, "),
        ("loud", "TRUE"),
        ("vague", "yes"),
        ("hex", "-0x10"),
        ("duration", "30s"),
    ]);
    assert_eq!(value(&configuration, "fs.defaultFS"), "hdfs://old");
    assert_eq!(configuration.list("list").unwrap(), ["a", "b", "c"]);
    assert!(configuration.boolean("loud", false).unwrap());
    assert!(!configuration.boolean("vague", false).unwrap());
    assert_eq!(configuration.integer("hex", 0).unwrap(), -16);
    assert_eq!(configuration.integer("unset", 7).unwrap(), 7);
    assert_eq!(
        configuration.integer("duration", 0).unwrap_err().to_string(),
        "the Hadoop setting duration is \"30s\", not a whole number"
    );
}

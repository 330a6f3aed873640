//! Settings, credentials and UI filter parameters, compared with Hadoop's and Spark's own classes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itest::{JavaProgram, Spark, on_both_spark_lines, tools};
use yarnmaster::hadoop::{ConfigError, Configuration, Credentials, Token};
use yarnmaster::yarn::web_proxy::WebProxy;

type Files = Vec<(&'static str, Vec<u8>)>;

/// A site file, in which `[name|value]` is short for a property.
fn site(body: &str) -> String {
    let body = body.replace('[', "<property><name>").replace('|', "</name><value>");
    let body = body.replace(']', "</value></property>");
    format!("<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>{body}</configuration>")
}

fn sites(files: &[(&'static str, &str)]) -> Files {
    files.iter().map(|&(name, body)| (name, site(body).into())).collect()
}

fn core(content: impl Into<Vec<u8>>) -> Files {
    vec![("core-site.xml", content.into())]
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

fn awkward_files() -> Vec<Files> {
    let accented = site("[a|Zoë,\nRenée]");
    let utf16 = format!("\u{feff}<?xml version='1.0' encoding='UTF-16'?>{accented}");
    let entities = "<!DOCTYPE configuration [<!ENTITY in 'inner'><!ENTITY out SYSTEM 'sub/e.ent'>\
        <!ENTITY unused SYSTEM 'gone.ent'>]>";
    vec![
        core(site("[ a\n| 1 ][b| ][c|][d|x<!-- no -->y&amp;&#xe9;][e|\u{a0}1]")),
        core("<c><property><name>a</name><value>1<![CDATA[ <&> ]]>2</value></property></c>"),
        core(site("<property name='a' value='1'/><property name='b' value=''/><property/>")),
        core(site("<property name='a' value='1'><value>2</value><value/></property>")),
        core(site("<configuration><group>[a|1]</group></configuration>[a|2][b|1][b|]")),
        core(site("[fs.default.name|old][topology.script.file.name|a][c|${fs.default.name}]")),
        core(site("[a|1][b1|${a}2][c|${b${a}}][d|${a}${no}${a}][e|${a}${e}][f|${} ${a b}$${a}]")),
        core(site("[both|xml][a|${both}][b|${user.name} ${user.home} ${user.dir}]")),
        core(site("[a|${env.PATH}][b|${env.ITEST_NO-a:-b}][c|${env.ITEST_NO:-}][d|${env.}]")),
        core(site(&format!("[a|1][b|{}]", "${a}".repeat(19)))),
        core(format!("\u{feff}{}", accented.replace('\n', "\r\n"))),
        core(latin1(&format!("<?xml version='1.0' encoding='ISO-8859-1'?>{accented}"))),
        core(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        core(utf16.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()),
        vec![
            ("core-site.xml", format!("{entities}{}", site("[a|&in;]&out;")).into()),
            (
                "sub/e.ent",
                "<?xml version='1.0' encoding='UTF-8'?><property name='b' value='o'/>".into(),
            ),
        ],
        sites(&[
            ("core-site.xml", "<property name='a' value='1' final='true'/>[a|2][d|1]"),
            ("yarn-site.xml", "<property name='b'><final>true</final></property>[d|2][e|2]"),
            ("hdfs-site.xml", "[a|3][b|3][e|3]"),
        ]),
        core(site("<property name='a' value='1'><final> true </final></property>[a|2]")),
        sites(&[
            ("core-site.xml", "[a|1]<xi:include href='sub/one.xml' xpointer='x'/>[b|1]"),
            ("sub/one.xml", "[a|2][b|2]<xi:include href='two.xml'/>"),
            ("sub/two.xml", "[c|beside the including file]"),
            ("two.xml", "[c|on the class path]"),
        ]),
        sites(&[
            ("core-site.xml", "<include href='one.xml'><fallback>[a|no]</fallback></include>"),
            ("yarn-site.xml", "<include href='gone.xml'><fallback>[b|yes]</fallback></include>"),
            ("hdfs-site.xml", "<include href='gone.xml'><fallback/></include><include/>[c|1]"),
            ("one.xml", "[d|1]"),
        ]),
    ]
}

fn bad_files() -> Vec<Files> {
    vec![
        core(""),
        core("<configuration><property></configuration>"),
        core(latin1(&site("[a|Renée]"))),
        core(site("[a|&unknown;]")),
        core(site("<xi:include href='gone.xml'/>")),
        core(site("[a|${b}][b|${a}]")),
        core(site(&format!("[a|1][b|{}]", "${a}".repeat(20)))),
    ]
}

/// What `PrintSettings` prints.
fn our_settings(folder: &Path) -> Result<String, ConfigError> {
    let properties = BTreeMap::from([("both".to_owned(), "property".to_owned())]);
    let conf = Configuration::for_container(folder.to_str().unwrap(), properties)?;
    let pairs = conf.keys().map(|key| Ok(format!("{key}={}", conf.get(key)?.unwrap())));
    let pairs = pairs.collect::<Result<Vec<_>, ConfigError>>()?;
    Ok(format!("{{{}}}", pairs.join(", ").replace('\n', "\\n")))
}

#[test]
fn awkward_site_files_give_the_values_that_hadoop_gives() {
    let cases: Vec<_> = [(awkward_files(), true), (bad_files(), false)]
        .into_iter()
        .flat_map(|(cases, is_good)| cases.into_iter().map(move |files| (files, is_good)))
        .collect();
    let root = tempfile::tempdir().unwrap();
    let folders: Vec<_> = (0..cases.len()).map(|n| root.path().join(format!("case {n}"))).collect();
    for (folder, (files, _)) in folders.iter().zip(&cases) {
        for (name, content) in files {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), content).unwrap();
        }
    }

    let mut java = JavaProgram::hadoop("PrintSettings").command_with(&["-Dboth=property"]);
    let hadoop = tools::output_of(java.args(&folders)).unwrap();
    assert_eq!(hadoop.lines().count(), cases.len(), "{hadoop}");
    for ((folder, (_, is_good)), hadoop) in folders.iter().zip(&cases).zip(hadoop.lines()) {
        let ours = our_settings(folder);
        assert_eq!(ours.is_ok(), *is_good, "{folder:?}: {ours:?}");
        assert_eq!(ours.as_deref().unwrap_or("refused"), hadoop, "{folder:?}");
    }
}

#[test]
fn credentials_written_by_either_side_are_read_by_the_other() {
    let token = |kind: &str, service: &str, length, password: &[u8]| Token {
        identifier: vec![0; length],
        password: password.to_vec(),
        kind: kind.to_owned(),
        service: service.to_owned(),
    };
    let mut credentials = Credentials::default();
    credentials.set_token("", token("AMRM", "", 127, b"first"));
    credentials.set_token("ha-hdfs:zoë", token("HDFS", "ha-hdfs:zoë", 70_000, b"second"));
    credentials.set_secret("cookie", "third");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens");
    fs::write(&file, credentials.to_bytes()).unwrap();

    let printed = JavaProgram::hadoop("RewriteCredentials").run(&[file.to_str().unwrap()]);
    let mut entries: Vec<_> = printed.lines().collect();
    entries.sort_unstable();
    let hdfs = "token [ha-hdfs:zoë] HDFS [ha-hdfs:zoë] 70000 second";
    assert_eq!(entries, ["secret [cookie] third", "token [] AMRM [] 127 first", hdfs]);

    credentials.set_token("java", token("JAVA", "j:1", 128, &[255]));
    credentials.set_secret("java", [0, 128]);
    for format in ["WRITABLE", "PROTOBUF"] {
        let read = Credentials::read_file(file.with_extension(format)).unwrap();
        assert!(read.tokens().eq(credentials.tokens()), "{format}: {read:?}");
        for alias in ["cookie", "java"] {
            assert_eq!(read.secret(alias), credentials.secret(alias), "{format}");
        }
    }
}

on_both_spark_lines!(filter_parameters_are_those_that_spark_computes);

/// Only this machine's own names are looked up: a standalone proxy's never is.
fn filter_parameters_are_those_that_spark_computes(spark: &Spark) {
    let two = "RM.ha.enabled=true RM.ha.rm-ids=a,b RM.webapp.address.a=127.0.0.1:1";
    let cases = [
        "yarn.http.policy=HTTP_ONLY".to_owned(),
        "yarn.http.policy=HTTP_AND_HTTPS RM.hostname=localhost".to_owned(),
        "yarn.http.policy=https_only RM.webapp.address=127.0.0.1:1".to_owned(),
        "RM.webapp.address=127.0.0.1 yarn.web-proxy.address=".to_owned(),
        "yarn.web-proxy.address=gate.example:9046 yarn.http.policy=HTTPS_ONLY".to_owned(),
        "yarn.web-proxy.address=gate.example".to_owned(),
        "yarn.web-proxy.address=[::1]:9046".to_owned(),
        format!("{two} RM.webapp.address.b=localhost:2 yarn.web-proxy.address=gate.example:9046"),
        // Here Spark's RM_HA_URLS match none of its bases, so that its filter cannot redirect.
        format!("{two} RM.hostname.b=localhost"),
    ]
    .map(|settings| settings.replace("RM.", "yarn.resourcemanager."));
    let printed =
        JavaProgram::spark(spark, "PrintFilterParams").run(&cases.each_ref().map(String::as_str));
    assert_eq!(printed.lines().count(), cases.len(), "{printed}");

    for (settings, stock) in cases.iter().zip(printed.lines()) {
        let pairs = settings.split(' ').map(|setting| setting.split_once('=').unwrap());
        let proxy = WebProxy::new(&Configuration::from_pairs(pairs)).unwrap();
        let ours = proxy.filter_params("/proxy/app");
        let ours: Vec<_> = ours.iter().map(|(name, value)| format!("{name} -> {value}")).collect();
        match stock.strip_suffix("; RM_HA_URLS -> 127.0.0.1:1,null") {
            Some(hosts_and_bases) => assert_eq!(ours[..2].join("; "), hosts_and_bases),
            None => assert_eq!(ours.join("; "), stock, "{settings}"),
        }
    }
}

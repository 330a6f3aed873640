//! Stat and delete on a real NameNode.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use itest::{Cluster, ClusterSpec, JavaProgram, Port, tools};
use yarnmaster::hadoop::{Configuration, Credentials, FileStamp, Staging};

const SHELL: &str = "org.apache.hadoop.fs.FsShell";

#[tokio::test]
async fn staging_is_reached_directly_by_a_logical_name_and_through_viewfs() {
    let cluster = Cluster::shared();
    let local = tempfile::tempdir().unwrap();
    let names = ["direct", "logical", "mounted"];
    for name in names {
        let application = local.path().join(name).join("a%20b #1");
        fs::create_dir_all(&application).unwrap();
        fs::write(application.join("conf.zip"), name).unwrap();
    }
    cluster.hadoop_tool(SHELL, &["-put", local.path().to_str().unwrap(), "/staging-test"]);
    let stamps = cluster.hadoop_tool(SHELL, &["-stat", "%b %Y", "/staging-test/*/*/conf.zip"]);
    assert_eq!(stamps.lines().count(), names.len(), "{stamps}");

    let class_path = cluster.conf_dir(None).display().to_string();
    let mut conf = Configuration::for_container(&class_path, BTreeMap::new()).unwrap();
    let address = |port| format!("127.0.0.1:{}", cluster.port(port));
    conf.set("dfs.ha.namenodes.pair", "dead, live");
    // Reserved for a second ResourceManager, which this cluster does not have.
    conf.set("dfs.namenode.rpc-address.pair.dead", address(Port::RmClient(1)));
    conf.set("dfs.namenode.rpc-address.pair.live", address(Port::NameNode));
    conf.set("fs.viewfs.mounttable.view.link./user", "hdfs://pair/staging-test");
    conf.set("fs.viewfs.mounttable.view.link./cloud", "s3a://unused/");
    let (owner, stranger) = (Staging::new(&conf, &cluster.user()), Staging::new(&conf, "stranger"));
    let none = Credentials::default();

    let direct = format!("{}/staging-test", cluster.hdfs_url());
    let bases = [direct.as_str(), "hdfs://pair/staging-test", "viewfs://view/user"];
    for ((base, name), stamp) in bases.into_iter().zip(names).zip(stamps.lines()) {
        let directory = format!("{base}/{name}");
        let archive = format!("{directory}/a%20b #1/conf.zip");
        let FileStamp { size, modified_ms } = owner.stat(&archive, &none).await.unwrap();
        assert_eq!(format!("{size} {modified_ms}"), stamp);

        let refusal = stranger.delete(&directory, &none).await.unwrap_err().to_string();
        assert!(refusal.contains("Permission denied: user=stranger"), "{refusal}");
        for _ in 0..2 {
            owner.delete(&directory, &none).await.unwrap();
            assert!(!cluster.hdfs_exists(&format!("/staging-test/{name}")));
        }
        let missing = owner.stat(&archive, &none).await.unwrap_err();
        assert_eq!(missing.to_string(), format!("cannot stat {archive}: no such file"));
    }
    assert!(cluster.hdfs_exists("/staging-test"));
}

/// Tokens are found through the environment, so the checks run in a second copy of this test.
#[tokio::test]
async fn staging_uses_the_newest_delegation_token() {
    const TOKEN_FILE: &str = "HADOOP_TOKEN_FILE_LOCATION";
    const NAME_NODE: &str = "ITEST_TOKEN_NAME_NODE";

    if let (Ok(name_node), Ok(file)) = (env::var(NAME_NODE), env::var(TOKEN_FILE)) {
        let conf = Configuration::from_pairs([("hadoop.security.authentication", "kerberos")]);
        let staging = Staging::new(&conf, "unused");
        let cancelled = Credentials::read_file(&file).unwrap();
        let newest = Credentials::read_file(format!("{file}.newest")).unwrap();
        let directory = format!("{name_node}/by-token");
        let refusal = staging.stat(&directory, &cancelled).await.unwrap_err().to_string();
        assert!(refusal.contains("InvalidToken"), "{refusal}");
        return staging.delete(&directory, &newest).await.unwrap();
    }

    let spec = ClusterSpec::default().nodes(0);
    let cluster = spec.set("dfs.namenode.delegation.token.always-use", true).start();
    cluster.hadoop_tool(SHELL, &["-mkdir", "/by-token"]);
    let file = cluster.dir().join("container_tokens").display().to_string();
    let arguments = [&cluster.hdfs_url(), &file, &format!("{file}.newest")];
    JavaProgram::hadoop("ReplaceHdfsToken").run(&arguments.map(String::as_str));

    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["--exact", "staging::staging_uses_the_newest_delegation_token", "--nocapture"]);
    tools::output_of(copy.env(NAME_NODE, cluster.hdfs_url()).env(TOKEN_FILE, file)).unwrap();
    assert!(!cluster.hdfs_exists("/by-token"));
}

#[tokio::test]
async fn a_saved_file_can_be_read_though_its_writer_never_closed_it() {
    let cluster = Cluster::shared();
    let class_path = cluster.conf_dir(None).display().to_string();
    let conf = Configuration::for_container(&class_path, BTreeMap::new()).unwrap();
    let (staging, none) = (Staging::new(&conf, &cluster.user()), Credentials::default());
    let folder = staging.folder("/never-closed", &none).await.unwrap();
    folder.create().await.unwrap();
    folder.save("ledger", b"content").await.unwrap().abort();

    assert_eq!(staging.read("/never-closed/ledger", &none).await.unwrap(), b"");
    let successor = staging.folder("/never-closed", &none).await.unwrap();
    assert_eq!(successor.read("ledger").await.unwrap(), b"content");

    assert!(staging.is_own("/never-closed").await.unwrap());
    assert!(!Staging::new(&conf, "stranger").is_own("/never-closed").await.unwrap());
}

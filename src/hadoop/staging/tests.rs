use std::fs::{self, File};
use std::time::UNIX_EPOCH;

use super::hdfs::NameService;
use super::*;

fn site() -> Configuration {
    Configuration::from_pairs([
        ("fs.defaultFS", "hdfs://main"),
        ("fs.viewfs.mounttable.view.link./user", "hdfs://a:1/home"),
        ("fs.viewfs.mounttable.view.link./user/big/", "hdfs://b/"),
        ("fs.viewfs.mounttable.view.link./cloud", "s3a://bucket/"),
        ("fs.viewfs.mounttable.default.linkFallback", "file:///rest"),
        ("fs.viewfs.mounttable.clever.linkFallback", "hdfs://a:1/"),
        ("fs.viewfs.mounttable.clever.linkRegex.^/(\\w+)", "hdfs://b/$1"),
    ])
}

#[test]
fn paths_are_literal_and_resolve_through_the_default_and_mount_tables() {
    for (uri, authority, path) in [
        ("hdfs://nn:9000/a b/100%20#c?d:e", Some("nn:9000"), "/a b/100%20#c?d:e"),
        ("hdfs:/a//b/", Some("main"), "/a/b"),
        ("/a:b", Some("main"), "/a:b"),
        ("file:/a", None, "/a"),
        ("viewfs://view/user/bigger/x", Some("a:1"), "/home/bigger/x"),
        ("viewfs://view/user/big/x", Some("b"), "/x"),
        ("viewfs:///x", None, "/rest/x"),
    ] {
        let file_system = authority
            .map_or(FileSystem::Local, |name| FileSystem::Hdfs { authority: name.to_owned() });
        let expected = Location { file_system, path: path.to_owned(), is_root: false };
        assert_eq!(Location::resolve(uri, &site()).unwrap(), expected);
    }
}

#[test]
fn other_file_systems_are_left_to_java() {
    let mut overloaded = site();
    overloaded.set("fs.hdfs.impl", "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme");
    let mut custom = site();
    custom.set("dfs.client.failover.proxy.provider.main", "site.FindsNameNodesItself");
    for (conf, uri, expected) in [
        (&site(), "abfs://box@account/a", "abfs"),
        (&site(), "viewfs://view/cloud/a", "s3a"),
        (&site(), "viewfs://view/unmounted", "viewfs"),
        (&site(), "viewfs://clever/a", "viewfs"),
        (&overloaded, "hdfs://main/a", "hdfs"),
        (&custom, "hdfs://main/a", "hdfs"),
    ] {
        let error = Location::resolve(uri, conf).unwrap_err();
        assert!(matches!(&error, StagingError::UnsupportedScheme(s) if s == expected), "{error}");
    }
}

#[test]
fn every_spelling_of_a_root_is_known_as_one_or_refused() {
    for uri in ["file:///", "file:/./", "hdfs://main", "/", "viewfs://view/user/", "viewfs:/"] {
        assert!(Location::resolve(uri, &site()).unwrap().is_root, "{uri}");
    }
    for uri in ["", "a/b", "file:", "file:/a/..", "file://host/a"] {
        let error = Location::resolve(uri, &site()).unwrap_err();
        assert!(matches!(error, StagingError::BadPath { .. }), "{uri}: {error}");
    }
}

#[tokio::test]
async fn local_files_are_stamped_and_deleted_but_a_mount_point_is_not() {
    let root = tempfile::tempdir().unwrap();
    let application = root.path().join("app 100%");
    fs::create_dir_all(application.join("lib")).unwrap();
    let file = File::create(application.join("lib/conf.zip")).unwrap();
    file.set_len(5).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_micros(1_700_000_000_123_999)).unwrap();
    let target = format!("file:{}", root.path().display());
    let conf = Configuration::from_pairs([("fs.viewfs.mounttable.v.link./stage", &target)]);
    let (staging, none) = (Staging::new(&conf, "alice"), Credentials::default());

    let error = staging.delete("viewfs://v/stage", &none).await.unwrap_err();
    assert!(error.to_string().contains("never deleted"), "{error}");
    let archive = format!("{target}/app 100%/lib/conf.zip");
    let stamp = staging.stat(&archive, &none).await.unwrap();
    assert_eq!(stamp, FileStamp { size: 5, modified_ms: 1_700_000_000_123 });

    for _ in 0..2 {
        staging.delete("viewfs://v/stage/app 100%", &none).await.unwrap();
        assert!(root.path().exists() && !application.exists());
    }
    let message = staging.stat(&archive, &none).await.unwrap_err().to_string();
    assert!(message.starts_with(&format!("cannot stat {archive}: No such file")), "{message}");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_hangs_ends_at_the_time_limit() {
    let error = bounded::<()>("stat", "hdfs://nn/a", std::future::pending()).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot stat hdfs://nn/a: no answer within 120 s");
}

#[test]
fn a_name_is_logical_only_if_it_has_name_nodes() {
    let conf = Configuration::from_pairs([("dfs.ha.namenodes.main", " a, b")]);
    for (authority, url) in [
        ("main", "hdfs://main"),
        ("main:8020", "hdfs://main"),
        ("single", "hdfs://single:8020"),
        ("[::1]", "hdfs://[::1]:8020"),
        ("[::1]:9000", "hdfs://[::1]:9000"),
    ] {
        assert_eq!(NameService::new(authority, &conf, "alice").unwrap().url, url);
    }
}

#[test]
fn the_user_is_named_without_kerberos_and_protection_is_required_with_it() {
    for (method, user, protection) in
        [("SIMPLE", Some("alice"), None), ("kerberos", None, Some("privacy"))]
    {
        let conf = Configuration::from_pairs([
            ("hadoop.security.authentication", method),
            ("hadoop.rpc.protection", "privacy"),
        ]);
        let service = NameService::new("nn", &conf, "alice").unwrap();
        assert_eq!(service.user.as_deref(), user);
        assert_eq!(service.settings.get("hadoop.rpc.protection").map(String::as_str), protection);
    }
}

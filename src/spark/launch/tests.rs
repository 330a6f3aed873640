//! What a comparison with Spark's own master on a cluster cannot reach.

use super::*;
use crate::hadoop::FileStamp;
use crate::spark::conf::SparkConf;

fn shipped(settings: &str) -> Result<Resources, String> {
    let conf = SparkConf::of(&settings.replace("@.", "yarn.cache."));
    let reader = conf.reader();
    let files =
        ShippedFiles::read(&reader, &Configuration::from_pairs([("fs.defaultFS", "hdfs://ns_1")]));
    reader.finish().map_err(|error| error.to_string())?;
    Ok(files.with_conf_archive(FileStamp { size: 1, modified_ms: 2 }))
}

#[test]
fn options_split_on_blanks_outside_quotes() {
    let words = command::split_words("a\\b  'c \\d'\"e \\\" \\\\\"\t'' \"open end");
    assert_eq!(words, ["a\\b", "c \\de \" \\", "", "open end"]);
}

#[test]
fn shipped_files_are_linked_by_their_decoded_names_and_ours_are_left_out() {
    let resources = shipped(
        "@.filenames=abfs://box@acct:99/f%202.txt,hdfs://[::1]/a.zip#my%20env,hdfs:///y#__yarnmaster__ \
         @.sizes=1,2,3 @.timestamps=4,5,6 @.types=FILE,ARCHIVE,FILE \
         @.visibilities=PUBLIC,PRIVATE,PRIVATE @.confArchive=/100%/#1/conf.zip",
    )
    .unwrap();
    let described = resources.iter().map(|(link, resource)| {
        let crate::yarn::ResourceUrl { scheme, user_info, host, port, path } = &resource.url;
        format!("{link} {scheme} {user_info:?} {host:?} {port:?} {path} {}", resource.size)
    });
    assert_eq!(
        described.collect::<Vec<_>>(),
        [
            r#"__spark_conf__ hdfs None Some("ns_1") None /100%/#1/conf.zip 1"#,
            r#"f 2.txt abfs Some("box") Some("acct") Some(99) /f 2.txt 1"#,
            r#"my env hdfs None Some("[::1]") None /a.zip 2"#,
        ]
    );
}

#[test]
fn a_damaged_list_of_files_is_refused() {
    let message = shipped("@.filenames=hdfs:///a.jar @.sizes=1").unwrap_err();
    assert!(message.contains("a.jar is damaged") && message.contains("confArchive"), "{message}");
}

#[test]
fn the_shuffle_service_gets_the_secret_in_the_form_it_expects() {
    let data = |settings, secret| {
        let conf = SparkConf::of(&format!("shuffle.service.enabled=true {settings}"));
        service_data(&conf.reader(), secret)["spark_shuffle"].clone()
    };
    assert_eq!(data("", None), "");
    assert_eq!(data("", Some("s\"1")), "s\"1");
    assert_eq!(
        data("yarn.shuffle.server.recovery.disabled=true", Some("s\"1")),
        r#"{"secret":"s\"1","spark.yarn.shuffle.server.recovery.disabled":true}"#
    );
}

use std::time::Duration;

use super::*;

impl SparkConf {
    /// From `key=value` words, each key without its `spark.`.
    pub fn of(settings: &str) -> Self {
        let pairs = settings.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        Self::from_pairs(pairs.map(|(key, value)| (format!("spark.{key}"), value)))
    }
}

fn conf(pairs: &[(&str, &str)]) -> SparkConf {
    SparkConf::from_pairs(pairs.iter().copied())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let saved = [
        "spark.a=x:1\nspark.b=grüß\n",
        "\u{feff}spark.a x\\:1  \r\n# note\r\n\r\n\tspark.b : gr\\u00fc\\\r\n  ß",
        "! note\rspark.a\t\tx:1\rspark.b = old\rspark.b = grüß\r",
    ];
    for text in saved {
        let conf = SparkConf::from_pairs(properties(text.as_bytes()).map(Result::unwrap));
        assert_eq!(
            conf.with_prefix("").collect::<Vec<_>>(),
            [("spark.a", "x:1"), ("spark.b", "grüß")]
        );
    }
}

#[test]
fn a_line_break_at_the_end_of_a_value_stays() {
    let (_, value) = properties(b"spark.delimiter=\\n \n").next().unwrap().unwrap();
    assert_eq!(value, "\n");
}

#[test]
fn references_are_replaced_and_unknown_ones_stay() {
    let system = BTreeMap::from([("hdp.version".into(), "3.1".into())]);
    let text = "${spark.b}/${system:hdp.version}/${hdp.version}/${env:NO_SUCH_NAME}/${ ${spark.c}";
    let conf = conf(&[("spark.a", text), ("spark.b", "<${spark.c}>"), ("spark.c", "c")])
        .with_system_properties(system);
    assert_eq!(
        conf.reader().text("spark.a").unwrap(),
        "<c>/3.1/${hdp.version}/${env:NO_SUCH_NAME}/${ c"
    );
    assert_eq!(conf.raw("spark.a"), Some(text));
}

#[test]
fn circular_and_exploding_references_are_refused() {
    let mut pairs = vec![("spark.loop".to_owned(), "${spark.loop}".to_owned())];
    pairs
        .extend((0..30).map(|n| (format!("spark.{n}"), format!("${{spark.{}}}", n + 1).repeat(9))));
    let conf = SparkConf::from_pairs(pairs);
    let reader = conf.reader();
    assert_eq!((reader.text("spark.loop"), reader.text("spark.0")), (None, None));
    let message = reader.finish().unwrap_err().to_string();
    assert!(message.contains("refers to itself") && message.contains("too long"), "{message}");
}

#[test]
fn the_file_wins_over_system_properties_and_new_names_over_old() {
    let system = [("spark.a", "system"), ("spark.b", "system")].map(|(k, v)| (k.into(), v.into()));
    let conf = conf(&[
        ("spark.a", "file"),
        ("spark.yarn.executor.memoryOverhead", "1"),
        ("spark.yarn.jar", "old"),
        ("spark.yarn.jars", "new"),
    ])
    .with_system_properties(system.into());
    let keys = ["spark.a", "spark.b", "spark.executor.memoryOverhead", "spark.yarn.jars"];
    assert_eq!(keys.map(|key| conf.raw(key).unwrap()), ["file", "system", "1", "new"]);
}

#[test]
fn sizes_and_times_take_sparks_suffixes() {
    let size = |text| crate::units::size(text, ByteUnit::Mebibytes);
    assert_eq!(["512", "2G", "1536kb", "1t"].map(size), [512, 2048, 1, 1 << 20].map(Some));
    assert_eq!(["1.5g", "", "g", "-1", "2 g", "99999999p"].map(size), [None; 6]);
    let time = |text| TimeUnit::Seconds.parse(text).map(|time| time.as_millis());
    assert_eq!(["3", "200ms", "2MIN", "-1"].map(time), [3000, 200, 120_000, 0].map(Some));
    assert_eq!(["1.5s", "1w"].map(time), [None; 2]);
    let longest = TimeUnit::Seconds.parse("9223372036854775807d").unwrap();
    assert!(longest > Duration::from_secs(1 << 31));
}

#[test]
fn every_mistake_is_reported_at_once() {
    let conf = conf(&[("spark.on", "yes"), ("spark.n", "-2"), ("spark.fine", " TRUE ")]);
    let reader = conf.reader();
    assert!(!reader.is_on("spark.on") && reader.is_on("spark.fine"));
    assert_eq!(reader.count("spark.n"), None);
    assert_eq!(
        reader.finish().unwrap_err().to_string(),
        "bad setting: spark.on: \"yes\" is not true or false; \
         spark.n: \"-2\" is not a whole number from 0 to 2147483647"
    );
}

//! As much of `spark-submit`'s command line as adding a setting takes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Every other option takes a value, so one that a vendor or a new release adds is passed over.
const SWITCHES: [&str; 8] = [
    "--help",
    "-h",
    "--load-spark-defaults",
    "--supervise",
    "--usage-error",
    "--verbose",
    "-v",
    "--version",
];

/// Words that Spark's own scripts put in front of the options.
const LEADING_WORDS: [&str; 3] = ["pyspark-shell-main", "sparkr-shell-main", "run-example"];

pub(super) struct SubmitArguments {
    words: Vec<OsString>,
    /// Each with its value; that of a switch is empty.
    options: Vec<(String, OsString)>,
    /// Where the program and its own arguments begin.
    options_end: usize,
}

impl SubmitArguments {
    pub(super) fn parse(words: Vec<OsString>) -> Self {
        let is_in = |word: &OsString, list: &[&str]| list.iter().any(|known| word == known);
        let mut at = usize::from(words.first().is_some_and(|word| is_in(word, &LEADING_WORDS)));
        let mut options = Vec::new();
        while let Some(word) = words.get(at) {
            let text = word.to_string_lossy();
            let (name, value, length) = match (text.split_once('='), words.get(at + 1)) {
                _ if is_in(word, &SWITCHES) => (&*text, OsStr::new(""), 1),
                (Some((name, _)), _) if name.starts_with("--") => {
                    let value = word.as_bytes().splitn(2, |&byte| byte == b'=').last();
                    (name, OsStr::from_bytes(value.unwrap_or_default()), 1)
                }
                (_, Some(value)) if text.starts_with("--") || text == "-c" => (&*text, &**value, 2),
                _ => break,
            };
            options.push((name.to_owned(), value.to_owned()));
            at += length;
        }
        Self { words, options, options_end: at }
    }

    /// The `--conf` settings. A later one wins.
    pub(super) fn settings(&self) -> impl Iterator<Item = (String, String)> {
        self.values(&["--conf", "-c"]).filter_map(|setting| {
            let (key, value) = setting.to_str()?.split_once('=')?;
            Some((key.to_owned(), value.to_owned()))
        })
    }

    /// That of the last option of this name.
    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.options.iter().rfind(|(option, _)| option == name)?.1.to_str()
    }

    /// The files that Spark will read. A later one wins.
    pub(super) fn properties_files(&self, defaults: Option<PathBuf>) -> Vec<PathBuf> {
        let chosen = self.values(&["--properties-file"]).last();
        let uses_defaults = chosen.is_none() || self.values(&["--load-spark-defaults"]).count() > 0;
        let others = chosen.into_iter().chain(self.values(&["--extra-properties-file"]));
        defaults.filter(|_| uses_defaults).into_iter().chain(others.map(PathBuf::from)).collect()
    }

    /// The same command line with these `key=value` settings, which win over its own.
    pub(super) fn with_settings(mut self, settings: Vec<String>) -> Vec<OsString> {
        let added = settings.into_iter().flat_map(|setting| ["--conf".into(), setting.into()]);
        self.words.splice(self.options_end..self.options_end, added);
        self.words
    }

    fn values(&self, names: &[&str]) -> impl Iterator<Item = &OsString> {
        self.options.iter().filter(|(name, _)| names.contains(&&**name)).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> SubmitArguments {
        SubmitArguments::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn settings_go_after_the_options_and_before_the_program() {
        for expected in [
            "@ app.py --conf a=b",
            "--master yarn -v --name --verbose --conf=a=b -c c=d @ app.jar --class x",
            "run-example --master=yarn @ SparkPi 10",
            "--version @",
            "--master yarn @ --queue",
        ] {
            let line = expected.replace("@ ", "").replace(" @", "");
            let words = parse(&line).with_settings(vec!["ours=1".into()]);
            assert_eq!(words.join(" ".as_ref()), *expected.replace('@', "--conf ours=1"));
        }
    }

    #[test]
    fn settings_are_read_in_every_spelling_but_not_from_the_programs_arguments() {
        let arguments = parse("--conf a=1=2 --conf=b= -c c=3 app.py --conf d=4");
        let settings: Vec<_> =
            arguments.settings().map(|(key, value)| key + ":" + &value).collect();
        assert_eq!(settings, ["a:1=2", "b:", "c:3"]);
    }

    #[test]
    fn a_properties_file_replaces_the_defaults_unless_they_are_asked_for() {
        let files = |line| parse(line).properties_files(Some("defaults".into()));
        let paths = |names: &[&str]| names.iter().map(PathBuf::from).collect::<Vec<_>>();
        assert_eq!(files("--extra-properties-file x app"), paths(&["defaults", "x"]));
        assert_eq!(files("--properties-file a --properties-file=b app"), paths(&["b"]));
        assert_eq!(
            files("--properties-file a --load-spark-defaults app"),
            paths(&["defaults", "a"])
        );
    }
}

//! Looking for an application's secrets wherever other people can read.

use std::fs;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use itest::{App, Cluster, Daemon, Descendant, Submission};

/// Matches Spark's default `spark.redaction.regex`.
pub const CLOUD_KEY: (&str, &str) = ("spark.hadoop.fs.s3a.secret.key", "planted-cloud-key");
/// Matches only the site's.
pub const PIN: (&str, &str) = ("spark.shop.pin", "planted-pin");
const STORE_PASSWORDS: [(&str, &str); 3] = [
    ("spark.ssl.keyPassword", "planted-key-word"),
    ("spark.ssl.keyStorePassword", "planted-store-word"),
    ("spark.ssl.trustStorePassword", "planted-trust-word"),
];
pub const REDACTED: &str = "*********(redacted)";

/// The settings go in a file, as a careful user's would.
pub fn with_secrets(submission: Submission<'_>) -> Submission<'_> {
    let settings =
        [("spark.authenticate", "true"), ("spark.redaction.regex", r"(?i)secret|password|\\.pin$")];
    (settings.into_iter().chain(planted()))
        .fold(submission, |submission, (name, value)| submission.default_conf(name, value))
}

fn planted() -> impl Iterator<Item = (&'static str, &'static str)> {
    STORE_PASSWORDS.into_iter().chain([CLOUD_KEY, PIN])
}

/// Texts, each with the name of its source.
pub type Places = Vec<(String, Vec<u8>)>;

/// Of all processes that the tests have started and that run now.
pub fn command_lines() -> Places {
    let paths = Descendant::all().into_iter().map(|it| format!("/proc/{}/cmdline", it.pid()));
    paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
}

/// What the master writes, and those who quote it.
pub fn reports(app: &App<'_>) -> Places {
    let texts = [
        ("the diagnostics", app.report().diagnostics),
        ("the master's log", app.am_log()),
        ("the submitter's log", app.submitter_log() + &app.submitter_stdout()),
    ];
    let scripts = app.containers().into_iter().map(|it| (it.id, it.launch_script.into_bytes()));
    texts
        .map(|(name, text)| (name.to_owned(), text.into_bytes()))
        .into_iter()
        .chain(scripts)
        .collect()
}

/// Every file in the containers' log folders.
pub fn container_logs(app: &App<'_>) -> Places {
    let files = app.containers().into_iter().flat_map(|it| fs::read_dir(it.log_dir).unwrap());
    let paths = files.map(|file| file.unwrap().path());
    paths.map(|path| (path.display().to_string(), fs::read(path).unwrap())).collect()
}

/// Only the lines about this application, since the daemons serve other tests too.
pub fn daemon_logs(cluster: &Cluster, app: &App<'_>) -> Places {
    let number = app.id().trim_start_matches("application_");
    let about_app = |daemon: Daemon| {
        let log = cluster.daemon_log(daemon);
        let lines: String = log.lines().filter(|line| line.contains(number)).collect();
        assert!(!lines.is_empty(), "{daemon} has not heard of the application");
        (daemon.to_string(), lines.into_bytes())
    };
    [Daemon::NameNode, Daemon::ResourceManager(0), Daemon::NodeManager(0)].map(about_app).into()
}

/// Searches for the planted settings, and for each token and secret key of each container.
#[track_caller]
pub fn check_no_secret(cluster: &Cluster, app: &App<'_>, places: &[Places]) {
    let mut secrets: Vec<(String, Vec<u8>)> =
        planted().map(|(name, value)| (name.into(), value.into())).collect();
    for container in app.containers() {
        let credentials = cluster.launch_credentials(app.id(), &container);
        secrets.extend(credentials.tokens().map(|it| (it.kind.clone(), it.password.clone())));
        let cookie = credentials.secret("sparkCookie");
        assert!(cookie.is_some() || container.is_am(), "{} has no secret", container.id);
        secrets.extend(cookie.map(|cookie| ("spark.authenticate".into(), cookie.into())));
    }
    secrets.sort();
    secrets.dedup();
    for (place, bytes) in places.iter().flatten() {
        let text = String::from_utf8_lossy(bytes);
        for (name, secret) in &secrets {
            let shown = spellings(secret).into_iter().find(|spelling| text.contains(spelling));
            assert_eq!(shown, None, "{name} is in {place}");
        }
    }
}

/// As text, in hex, as Rust prints bytes, and at each offset in a longer Base64 string.
fn spellings(secret: &[u8]) -> Vec<String> {
    let listed = format!("{secret:?}").trim_matches(['[', ']']).to_owned();
    let mut spellings = vec![String::from_utf8_lossy(secret).into(), hex::encode(secret), listed];
    for rest in [secret, &secret[1..], &secret[2..]] {
        let whole_groups = &rest[..rest.len() / 3 * 3];
        let engines = [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD];
        spellings.extend(engines.map(|engine| engine.encode(whole_groups)));
    }
    spellings
}

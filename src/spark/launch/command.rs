//! An executor's command line.
//!
//! The NodeManager joins the words and runs `bash -c "<words>"`, so they pass two shells: first
//! inside double quotes, then bare.

use super::{Surroundings, default_and_extra, on_cluster};
use crate::allocator::Launch;
use crate::spark::conf::Reader;
use crate::spark::profiles::ExecutorKind;

const MAIN_CLASS: &str = "org.apache.spark.executor.YarnCoarseGrainedExecutorBackend";
const ON_OUT_OF_MEMORY: &str = "-XX:OnOutOfMemoryError";

pub(super) struct CommandTemplate {
    library_path: Option<String>,
    limits_processors: bool,
    /// Quoted, and still holding `{{EXECUTOR_ID}}`.
    user_options: Vec<String>,
    spark_options: Vec<String>,
    driver_url: String,
    application: String,
}

impl CommandTemplate {
    pub(super) fn read(conf: &Reader<'_>, around: &Surroundings<'_>) -> Self {
        let version = around.spark_version;
        let application = around.container.yarn.id.application.to_string();
        let option_keys = ["spark.executor.defaultJavaOptions", "spark.executor.extraJavaOptions"];
        let user_text = default_and_extra(conf, &option_keys, " ").unwrap_or_default();
        let user_text = user_text.replace("{{APP_ID}}", &application);
        let user_options: Vec<_> = split_words(&user_text).iter().map(|word| quote(word)).collect();

        let mut spark_options = vec!["-Djava.io.tmpdir={{PWD}}/tmp".to_owned()];
        let settings =
            conf.conf().with_prefix("").filter(|(key, _)| is_needed_to_connect(key, version));
        spark_options.extend(settings.map(|(key, value)| quote(&format!("-D{key}={value}"))));
        spark_options.push("-Dspark.yarn.app.container.log.dir=<LOG_DIR>".into());
        let kills =
            version < (4, 3) || conf.boolean("spark.yarn.executor.oomKill.enabled") != Some(false);
        if kills && !user_options.iter().any(|option| option.contains(ON_OUT_OF_MEMORY)) {
            spark_options.push(format!("{ON_OUT_OF_MEMORY}='kill %p'"));
        }

        Self {
            library_path: conf.text("spark.executor.extraLibraryPath").map(|path| {
                let path = on_cluster(conf, &path).replace('"', r#"\\\""#);
                format!(r#"LD_LIBRARY_PATH=\"{path}:$LD_LIBRARY_PATH\""#)
            }),
            limits_processors: version >= (4, 2)
                && conf.is_on("spark.executor.limitActiveProcessorCount.enabled"),
            user_options,
            spark_options,
            driver_url: format!("spark://CoarseGrainedScheduler@{}", around.driver_address),
            application,
        }
    }

    pub(super) fn words(&self, launch: &Launch, kind: &ExecutorKind) -> Vec<String> {
        let executor = launch.executor.to_string();
        let cores = kind.profile.resources.vcores.to_string();
        let mut words = Vec::from_iter(self.library_path.clone());
        words.extend(["{{JAVA_HOME}}/bin/java", "-server"].map(String::from));
        words.extend(self.limits_processors.then(|| format!("-XX:ActiveProcessorCount={cores}")));
        words.push(format!("-Xmx{}m", kind.heap.0));
        words.extend(self.user_options.iter().map(|it| it.replace("{{EXECUTOR_ID}}", &executor)));
        words.extend_from_slice(&self.spark_options);
        words.push(MAIN_CLASS.into());
        for (option, value) in [
            ("--driver-url", &*self.driver_url),
            ("--executor-id", &executor),
            ("--hostname", &launch.grant.node.host),
            ("--cores", &cores),
            ("--app-id", &self.application),
            ("--resourceProfileId", &kind.profile.id.to_string()),
        ] {
            words.extend([option.to_owned(), value.to_owned()]);
        }
        words.extend(["1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr"].map(String::from));
        words
    }
}

/// The settings that an executor needs before it can fetch the others from the driver.
fn is_needed_to_connect(key: &str, version: (u32, u32)) -> bool {
    let is_in = |family| key.starts_with(family);
    let is_secret =
        key == "spark.authenticate.secret" || (is_in("spark.ssl") && key.contains("Password"));
    let is_wanted =
        ["spark.auth", "spark.rpc", "spark.network", "spark.port."].into_iter().any(is_in)
            || (is_in("spark.") && key.ends_with(".port"))
            || (is_in("spark.ssl") && version >= (4, 0));
    is_wanted && !is_secret
}

/// Spark's quoting, gaps included: the outer shell still sees backquotes and backslashes, and jobs
/// rely on it for options such as ``-Dhost=`hostname` ``.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('$', r"\$").replace('"', r#"\""#).replace('\'', r"'\''"))
}

/// Splits on blanks outside quotes. A backslash escapes inside double quotes only.
pub(super) fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '"' | '\'') => {
                open_quote = Some(c);
                word.get_or_insert_default();
            }
            (Some(quote), _) if quote == c => open_quote = None,
            (Some('"'), '\\') => word.get_or_insert_default().extend(chars.next()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

//! `yarnmaster submit`: adds the settings that switch yarnmaster on, and becomes `spark-submit`.

mod arguments;
mod kept_copy;
mod short_jvms;

use std::error::Error;
use std::ffi::OsString;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use nix::unistd::Uid;
use tempfile::NamedTempFile;
use url::Url;

use super::site::{self, Site};
use crate::spark::conf::SparkConf;
use crate::spark::switch::{self, Delivery};
use crate::spark::{quick_close, unsupported};
use arguments::SubmitArguments;

pub(super) fn run(words: Vec<OsString>) -> Result<ExitCode, Box<dyn Error>> {
    let site = Site::find()?;
    let mut command = site.submit_command();
    if !words.is_empty() {
        let arguments = SubmitArguments::parse(words);
        let from_files = site::settings_in(&arguments.properties_files(site.defaults_file()));
        let conf = SparkConf::from_pairs(from_files.into_iter().chain(arguments.settings()));
        // Spark reports bad settings itself.
        let hadoop = site.hadoop(&conf).ok();
        let deploy_mode = arguments.value("--deploy-mode").or(conf.raw("spark.submit.deployMode"));
        let is_cluster_mode = deploy_mode == Some("cluster");
        unsupported::check_submission(&conf, hadoop.as_ref(), is_cluster_mode)?;
        short_jvms::tune(&mut command, is_cluster_mode);
        let kept = hadoop.as_ref().and_then(|hadoop| kept_copy::find(&arguments, &conf, hadoop));
        let settings = switch::on(&conf, hadoop.as_ref(), kept.map_or_else(from_this_host, Ok)?);
        let pauses = hadoop.iter().filter(|_| is_cluster_mode);
        let pauses = pauses.flat_map(|hadoop| quick_close::shorten(&conf, hadoop));
        let settings = settings.into_iter().map(|(key, value)| (key.to_owned(), value));
        let settings = settings.chain(pauses).map(|(key, value)| format!("{key}={value}"));
        command.args(arguments.with_settings(settings.collect()));
    }
    // Replacing this process hands over its signals, its standard input and its exit code.
    let cause = command.exec();
    Err(format!("cannot run {}: {cause}", command.get_program().display()).into())
}

fn from_this_host() -> io::Result<Delivery> {
    let uri = |path, link| {
        let url = Url::from_file_path(path).map_err(|()| io::Error::other("a path is relative"))?;
        io::Result::Ok(format!("{}#{link}", url.as_str().replace(',', "%2C")))
    };
    Ok(Delivery::Shipped([
        uri(env::current_exe()?, switch::BINARY_LINK)?,
        uri(script_file()?, switch::SCRIPT_LINK)?,
    ]))
}

/// Spark uploads the script long after this process has become `spark-submit`, so it has to stay.
/// Each user has one, which is replaced whole and never trusted to be there.
fn script_file() -> io::Result<PathBuf> {
    let name = format!("yarnmaster-{}-{}.sh", env!("CARGO_PKG_VERSION"), Uid::current());
    let path = std::path::absolute(env::temp_dir().join(name))?;
    let write = || {
        let mut draft = NamedTempFile::new()?;
        draft.write_all(switch::SCRIPT.as_bytes())?;
        // A wrapper may run Spark as another user.
        draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
        draft.persist(&path).map_err(|failure| failure.error)
    };
    let explain = |cause| format!("cannot write {} ({cause}); set TMPDIR", path.display());
    write().map_err(|cause| io::Error::other(explain(cause)))?;
    Ok(path)
}

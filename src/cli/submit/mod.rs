//! `yarnmaster submit`: adds the settings that switch yarnmaster on, and becomes `spark-submit`.

mod arguments;
mod installation;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use nix::fcntl::{FcntlArg, fcntl};
use url::Url;

use crate::spark::conf::{self, SparkConf};
use crate::spark::switch;
use arguments::SubmitArguments;
use installation::Installation;

/// Not `spark.yarn.dist.archives`: programs often set that one in code, which would replace ours.
const FILES: &str = "spark.yarn.dist.files";
const MASTER_ENVIRONMENT: &str = "spark.yarn.appMasterEnv.";

/// Clear of the descriptors that shell scripts use by number.
const FIRST_DESCRIPTOR: i32 = 100;

pub(super) fn run(words: Vec<OsString>) -> Result<ExitCode, Box<dyn Error>> {
    let spark = Installation::find()?;
    let mut command = spark.submit_command();
    if !words.is_empty() {
        let arguments = SubmitArguments::parse(words);
        let settings = switch_settings(&user_settings(&arguments, &spark))?;
        command.args(arguments.with_settings(settings));
    }
    // Replacing this process hands over its signals, its standard input and its exit code.
    let cause = command.exec();
    Err(format!("cannot run {}: {cause}", command.get_program().display()).into())
}

/// What Spark will take from the command line and from files. It reports bad ones itself.
fn user_settings(arguments: &SubmitArguments, spark: &Installation) -> SparkConf {
    let files = arguments.properties_files(spark.defaults_file());
    let contents: Vec<_> = files.iter().filter_map(|path| fs::read(path).ok()).collect();
    let from_files = contents.iter().flat_map(|bytes| conf::properties(bytes).flatten());
    SparkConf::from_pairs(from_files.chain(arguments.settings()))
}

fn switch_settings(user: &SparkConf) -> io::Result<Vec<String>> {
    let shipped = |path, link| {
        let url = Url::from_file_path(path).map_err(|()| io::Error::other("a path is relative"))?;
        io::Result::Ok(format!("{}#{link}", url.as_str().replace(',', "%2C")))
    };
    let mut files = Vec::from_iter(user.raw(FILES).filter(|it| !it.is_empty()).map(String::from));
    files.push(shipped(env::current_exe()?, switch::BINARY_LINK)?);
    files.push(shipped(inherited_file(switch::SCRIPT)?, switch::SCRIPT_LINK)?);

    let script_key = format!("{MASTER_ENVIRONMENT}BASH_ENV");
    let mut settings = vec![
        format!("{FILES}={}", files.join(",")),
        format!("{script_key}=./{}", switch::SCRIPT_LINK),
    ];
    let user_script = user.raw(&script_key).filter(|path| !path.ends_with(switch::SCRIPT_LINK));
    let variable = switch::USER_SCRIPT_VARIABLE;
    settings.extend(user_script.map(|path| format!("{MASTER_ENVIRONMENT}{variable}={path}")));
    Ok(settings)
}

/// A path at which the programs that we run find `text`. The file has no name, so it goes with the
/// last of them and nobody else can change it.
fn inherited_file(text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    let descriptor = fcntl(&file, FcntlArg::F_DUPFD(FIRST_DESCRIPTOR))?;
    Ok(format!("/proc/self/fd/{descriptor}").into())
}

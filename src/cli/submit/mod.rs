//! `yarnmaster submit`: adds the settings that switch yarnmaster on, and becomes `spark-submit`.

mod arguments;

use std::error::Error;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::{env, io};

use url::Url;

use super::site::{self, Site, inherited_file};
use crate::spark::conf::SparkConf;
use crate::spark::switch::{self, Delivery};
use crate::spark::unsupported;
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
        unsupported::check_submission(&conf, hadoop.as_ref(), arguments.deploy_mode())?;
        let settings = switch::on(&conf, hadoop.as_ref(), from_this_host()?);
        let settings = settings.into_iter().map(|(key, value)| format!("{key}={value}"));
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
        uri(inherited_file(switch::SCRIPT)?, switch::SCRIPT_LINK)?,
    ]))
}

//! The command line that Spark wrote for its own master.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

const CLIENT_MODE_CLASS: &str = "org.apache.spark.deploy.yarn.ExecutorLauncher";
const CLUSTER_MODE_CLASS: &str = "org.apache.spark.deploy.yarn.ApplicationMaster";

/// No `Debug`: the words may hold passwords.
pub struct AmCommand {
    /// Assignments in front of the program, such as `LD_LIBRARY_PATH=...`.
    pub environment: Vec<(String, String)>,
    /// The node's `java`.
    pub java: OsString,
    pub java_options: Vec<OsString>,
    /// The main class and its arguments.
    pub main: Vec<OsString>,
    pub mode: Mode,
    pub properties_file: PathBuf,
    pub cache_list_file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    Client { driver_host: String, driver_port: u16 },
    Cluster,
}

#[derive(Debug, thiserror::Error)]
#[error("this is not the command line of Spark's ApplicationMaster: it lacks {0}")]
pub struct CommandError(&'static str);

impl AmCommand {
    pub fn parse(words: &[OsString]) -> Result<Self, CommandError> {
        let is_main = |word: &OsString| word == CLIENT_MODE_CLASS || word == CLUSTER_MODE_CLASS;
        let main_at = words.iter().position(is_main).ok_or(CommandError("the main class"))?;
        let (jvm, main) = words.split_at(main_at);
        let environment: Vec<_> = jvm.iter().map_while(assignment).collect();
        let (java, java_options) =
            jvm[environment.len()..].split_first().ok_or(CommandError("the java program"))?;

        let option = |name: &'static str| {
            let pair = main[1..].chunks_exact(2).find(|pair| pair[0] == name);
            pair.map(|pair| &pair[1]).ok_or(CommandError(name))
        };
        let mode = if main[0] == CLUSTER_MODE_CLASS {
            Mode::Cluster
        } else {
            client_mode(option("--arg")?).ok_or(CommandError("the driver's host and port"))?
        };
        Ok(Self {
            environment,
            java: java.clone(),
            java_options: java_options.to_vec(),
            main: main.to_vec(),
            mode,
            properties_file: option("--properties-file")?.into(),
            cache_list_file: option("--dist-cache-conf")?.into(),
        })
    }

    /// The `-D` values. As in the JVM, the last of a name wins.
    pub fn system_properties(&self) -> BTreeMap<String, String> {
        let definitions =
            self.java_options.iter().filter_map(|word| word.to_str()?.strip_prefix("-D"));
        definitions
            .map(|text| text.split_once('=').unwrap_or((text, "")))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }
}

fn assignment(word: &OsString) -> Option<(String, String)> {
    let (name, value) = word.to_str()?.split_once('=')?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

fn client_mode(address: &OsString) -> Option<Mode> {
    let (host, port) = address.to_str()?.rsplit_once(':')?;
    Some(Mode::Client { driver_host: host.to_owned(), driver_port: port.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<AmCommand, CommandError> {
        AmCommand::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_client_mode_line_gives_the_driver_the_files_and_the_properties() {
        let command = parse(&format!(
            "LD_LIBRARY_PATH=/a=b: /j=k/bin/java -Dx=1 -Xmx1m -Dx=2=3 -Dflag {CLIENT_MODE_CLASS} \
             --arg [::1]:7077 --properties-file p --dist-cache-conf c"
        ))
        .unwrap();
        assert_eq!(command.environment, [("LD_LIBRARY_PATH".into(), "/a=b:".into())]);
        assert_eq!(command.java, "/j=k/bin/java");
        assert_eq!(command.mode, Mode::Client { driver_host: "[::1]".into(), driver_port: 7077 });
        let properties = [("flag", ""), ("x", "2=3")].map(|(k, v)| (k.into(), v.into()));
        assert_eq!(command.system_properties(), properties.into());
    }

    #[test]
    fn a_programs_arguments_are_never_taken_for_the_masters() {
        let command = parse(&format!(
            "java {CLUSTER_MODE_CLASS} --class App --arg --properties-file --arg -Dx=1 \
             --arg {CLIENT_MODE_CLASS} --properties-file p --dist-cache-conf c"
        ))
        .unwrap();
        assert_eq!((&command.mode, command.properties_file.to_str()), (&Mode::Cluster, Some("p")));
        assert!(command.system_properties().is_empty());
    }

    #[test]
    fn another_line_is_refused_with_what_it_lacks() {
        let lack = |line: &str| parse(line).err().unwrap().0;
        assert_eq!(lack("java Main"), "the main class");
        assert_eq!(
            lack(&format!("java {CLIENT_MODE_CLASS} --arg host")),
            "the driver's host and port"
        );
        assert_eq!(lack(&format!("java {CLUSTER_MODE_CLASS}")), "--properties-file");
    }
}

//! The programs that the harness needs from the machine.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use crate::{cache, must};

const JDK: &str = "a JDK (javac, in JAVA_HOME or on the PATH)";
const MAVEN: &str = "Maven (mvn)";
const PYTHON: &str = "Python (python3)";
const PIP: &str = "pip (python3 -m pip)";

/// Fails with the names of all that are missing.
pub fn require_all() -> Result<()> {
    let has_python = on_path("python3").is_some();
    let has_pip = output_of(Command::new("python3").args(["-c", "import pip"])).is_ok();
    let found = [
        (JDK, find_jdk().is_some()),
        (MAVEN, on_path("mvn").is_some()),
        (PYTHON, has_python),
        (PIP, has_pip),
    ];
    let missing: Vec<_> = found.iter().filter(|tool| !tool.1).map(|tool| tool.0).collect();
    ensure!(missing.is_empty(), "please install {}", missing.join(", and "));
    Ok(())
}

/// The JDK's folder.
pub fn java_home() -> PathBuf {
    must(find_jdk().with_context(|| format!("please install {JDK}")))
}

/// One of the JDK's programs, such as `java` or `keytool`.
pub fn jdk(program: &str) -> Command {
    Command::new(java_home().join("bin").join(program))
}

/// The interpreter itself, since a version manager's wrapper would not work in a container.
pub fn python() -> &'static Path {
    static INTERPRETER: LazyLock<Result<String>> = LazyLock::new(|| {
        output_of(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))
    });
    match &*INTERPRETER {
        Ok(path) => Path::new(path.trim_end()),
        Err(error) => panic!("please install {PYTHON}: {error:#}"),
    }
}

/// A folder for `PYTHONPATH`, which pip fills on first use.
pub fn python_packages(name: &str, requirements: &[&str]) -> PathBuf {
    // Some packages are built for one version of Python.
    let entry = format!("{name}-{}", cache::fingerprint((requirements, python())));
    must(cache::entry(&entry, |dir| {
        eprintln!("Fetching {name} with pip");
        let mut pip = Command::new(python());
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile", "--target"]);
        output_of(pip.arg(dir).args(requirements)).map(drop)
    }))
}

/// Runs a command to its end and returns its standard output. An error holds all that it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.output().with_context(|| format!("starting {program:?}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program:?} ended with {}\n{stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}

fn find_jdk() -> Option<PathBuf> {
    let home = match env::var_os("JAVA_HOME") {
        Some(home) => PathBuf::from(home),
        None => on_path("javac")?.canonicalize().ok()?.parent()?.parent()?.to_owned(),
    };
    home.join("bin/javac").is_file().then_some(home)
}

pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(program)).find(|path| path.is_file())
}

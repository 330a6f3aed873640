//! Java helpers and test jobs, compiled from `itest/java/` when first used.
//!
//! Each is a source file in the default package, with the neighbours whose members it names. Its
//! folder says what it is compiled against:
//!
//! ```no_run
//! # use itest::{JavaProgram, Spark};
//! let printed = JavaProgram::hadoop("Example").run(&["argument"]); // java/hadoop/Example.java
//! let jar = JavaProgram::spark(&Spark::v4(), "Example").jar().to_owned(); // java/spark/
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::distribution::kdc_jars;
use crate::tools::{self, jdk, output_of};
use crate::{Hadoop, Spark, cache, must, source_path};

/// The libraries that a program is compiled against and runs with.
#[derive(Clone, Debug)]
pub enum Jars {
    Jdk,
    Kdc,
    Hadoop(Hadoop),
    Spark(Spark),
}

impl Jars {
    /// Where the sources that use these libraries are.
    pub fn sources(&self) -> PathBuf {
        source_path(match self {
            Self::Jdk => "java/jdk",
            Self::Kdc => "java/kdc",
            Self::Hadoop(_) => "java/hadoop",
            Self::Spark(_) => "java/spark",
        })
    }

    pub fn class_path(&self) -> String {
        match self {
            Self::Jdk => String::new(),
            Self::Kdc => format!("{}/*", kdc_jars().display()),
            Self::Hadoop(hadoop) => format!("{}/*", hadoop.jars().display()),
            Self::Spark(spark) => format!("{}/*", spark.jars().display()),
        }
    }

    /// A `javac` that sees these libraries and writes to `classes`.
    pub fn javac(&self, classes: &Path) -> Command {
        let mut javac = jdk("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8"]);
        javac.arg("-cp").arg(self.class_path()).arg("-d").arg(classes);
        javac
    }
}

/// A compiled class with a `main`, or one that a daemon loads.
#[derive(Clone, Debug)]
pub struct JavaProgram {
    class: String,
    jar: PathBuf,
    jars: Jars,
}

impl JavaProgram {
    /// `java/jdk/{class}.java`, which needs only the JDK.
    pub fn jdk(class: &str) -> Self {
        Self::new(Jars::Jdk, class)
    }

    /// `java/hadoop/{class}.java`, against the default Hadoop's jars.
    pub fn hadoop(class: &str) -> Self {
        Self::new(Jars::Hadoop(Hadoop::default()), class)
    }

    /// `java/spark/{class}.java`, against the jars of one Spark line.
    pub fn spark(spark: &Spark, class: &str) -> Self {
        Self::new(Jars::Spark(spark.clone()), class)
    }

    pub fn new(jars: Jars, class: &str) -> Self {
        let jar = must(compile(&jars, class));
        Self { class: class.into(), jar, jars }
    }

    pub fn class(&self) -> &str {
        &self.class
    }

    /// A jar with this program's classes alone.
    pub fn jar(&self) -> &Path {
        &self.jar
    }

    /// A `java` command that lacks only the program's arguments.
    pub fn command(&self) -> Command {
        self.command_with(&[])
    }

    /// The same, with more options for the JVM.
    pub fn command_with(&self, jvm_options: &[&str]) -> Command {
        let mut java = jdk("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"]);
        java.args(jvm_options);
        java.arg("-cp").arg(format!("{}:{}", self.jar.display(), self.jars.class_path()));
        java.arg(&self.class);
        java
    }

    /// Runs the program, which must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        must(output_of(self.command().args(arguments)))
    }
}

fn compile(jars: &Jars, class: &str) -> Result<PathBuf> {
    let source = jars.sources().join(format!("{class}.java"));
    let text = fs::read_to_string(&source).with_context(|| format!("reading {source:?}"))?;
    let companions = companions(jars, class, &text)?;
    let texts = companions.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let inputs = cache::fingerprint((text, texts, jars.class_path(), tools::java_home()));
    let jar = format!("{class}.jar");
    let dir = cache::entry(&format!("java-{class}-{inputs}"), |dir| {
        let classes = tempfile::tempdir()?;
        output_of(jars.javac(classes.path()).arg(&source).args(&companions))?;
        output_of(jdk("jar").arg("cf").arg(dir.join(&jar)).arg(".").current_dir(&classes))?;
        Ok(())
    })?;
    Ok(dir.join(jar))
}

/// The other sources of the folder whose members `text` names.
fn companions(jars: &Jars, class: &str, text: &str) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for file in fs::read_dir(jars.sources())? {
        let path = file?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if name != class && text.contains(&format!(" {name}.")) {
            sources.push(path);
        }
    }
    sources.sort();
    Ok(sources)
}

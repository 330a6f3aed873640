//! Compiles every Java source of the tests against its libraries, with all warnings as errors.

use std::fs;

use anyhow::Result;
use itest::tools::output_of;
use itest::{Hadoop, Jars, Spark};

fn main() -> Result<()> {
    let libraries = [Jars::Hadoop(Hadoop::default()), Jars::Jdk, Jars::Kdc];
    for jars in libraries.into_iter().chain(Spark::both().map(Jars::Spark)) {
        let class_path = jars.class_path();
        let Ok(folder) = fs::read_dir(jars.sources()) else { continue };
        let sources = folder.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
        if sources.is_empty() {
            continue;
        }
        eprintln!("Checking {} sources against [{class_path}]", sources.len());
        let classes = tempfile::tempdir()?;
        // The two lints left out are about the libraries' own manifests and class files.
        let lints = ["-Xlint:all,-path,-classfile", "-Werror"];
        output_of(jars.javac(classes.path()).args(lints).args(sources))?;
    }
    Ok(())
}

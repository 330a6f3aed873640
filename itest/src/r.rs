//! R and SparkR from conda-forge. The `pyspark` package comes without them.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::tools::{self, jdk, output_of};
use crate::{Spark, cache, must, scratch_dir, source_path};

const SPARK_R: &str = "r-sparkr=4.1.0";

#[derive(Debug)]
pub struct RInstallation {
    pub rscript: PathBuf,
    /// That of the given Spark, with the `R` folder of a full distribution.
    pub spark_home: PathBuf,
}

pub fn r_installation(spark: &Spark) -> RInstallation {
    let r = must(fetch());
    let spark_home = scratch_dir("spark-with-r");
    must(assemble(&spark.home(), &r.join("lib/R/library"), &spark_home));
    RInstallation { rscript: r.join("bin/Rscript"), spark_home }
}

fn fetch() -> Result<PathBuf> {
    // A conda environment cannot be moved, so it is made in place and the cache entry vouches for it.
    let environment = cache::root()?.join(format!("{SPARK_R}-environment").replace('=', "-"));
    cache::entry(&SPARK_R.replace('=', "-"), |dir| {
        eprintln!("Fetching R and SparkR from conda-forge");
        let pip = ["-m", "pip", "install", "--quiet", "py-rattler==0.30.0", "--target"];
        output_of(Command::new(tools::python()).args(pip).arg(dir))?;
        let mut install = Command::new(tools::python());
        install.arg(source_path("assets/conda_install.py")).arg(&environment).arg(SPARK_R);
        output_of(install.env("PYTHONPATH", dir).env("RATTLER_CACHE_DIR", dir.join("packages")))
            .map(drop)
    })?;
    Ok(environment)
}

fn assemble(spark_home: &Path, r_library: &Path, home: &Path) -> Result<()> {
    for folder in ["bin", "jars"] {
        symlink(spark_home.join(folder), home.join(folder))?;
    }
    // Without this file Spark's scripts look for a build tree.
    File::create(home.join("RELEASE"))?;
    fs::create_dir_all(home.join("R/lib"))?;
    let archive = home.join("R/lib/sparkr.zip");
    output_of(jdk("jar").arg("cfM").arg(archive).arg("SparkR").current_dir(r_library)).map(drop)
}

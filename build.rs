//! Generates the Rust types for `hadoop-protos/` and `proto/`, compiles the Java classes in `shim/`,
//! and tells the linker which functions belong together.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const PROTOS: &str = "hadoop-protos";

fn main() -> Result<(), Box<dyn Error>> {
    generate_protos()?;
    generate_api()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    order_functions(&out)?;
    compile_shim(&out)
}

fn generate_protos() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROTOS}");
    let descriptors = protox::compile(["client.proto"], [PROTOS])?;
    prost_build::Config::new()
        // These hold secrets. `src/yarn/protos.rs` gives them a `Debug` that shows none.
        .skip_debug([".hadoop.common.TokenProto", ".hadoop.yarn.ContainerLaunchContextProto"])
        .include_file("hadoop_protos.rs")
        .compile_fds(descriptors)?;
    Ok(())
}

fn generate_api() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["yarnmaster/v1/driver.proto"], ["proto"])?;
    Ok(tonic_prost_build::configure().build_transport(false).compile_fds(descriptors)?)
}

/// `scripts/link-order.sh` makes the list, and says why.
fn order_functions(out: &Path) -> Result<(), Box<dyn Error>> {
    // These two linkers refuse such a script.
    let linker = ["RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS"].map(env::var);
    let refuses = linker.iter().flatten().any(|it| it.contains("mold") || it.contains("gold"));
    if env::var("PROFILE")? != "release" || env::var("CARGO_CFG_TARGET_OS")? != "linux" || refuses {
        return Ok(());
    }
    let names = include_str!("scripts/link-order.txt").lines();
    let sections: String =
        names.map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
    let script = out.join("order.ld");
    let text = format!("SECTIONS {{ .text.common : {{ *({sections}) }} }} INSERT BEFORE .text;");
    fs::write(&script, text)?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}

/// Leaves `shim_classes.rs`: a list of each class file's relative path and its bytes.
fn compile_shim(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shim");
    let classes = out.join("shim");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    fs::create_dir(&classes)?;

    let in_java_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac"));
    let javac = in_java_home.filter(|path| path.exists()).unwrap_or("javac".into());
    let missing =
        |cause| format!("building needs a JDK: set JAVA_HOME or put javac on the PATH ({cause})");
    // The classes must run on Java 8, whose own compiler has no `--release`.
    let has_release =
        Command::new(&javac).arg("--version").output().map_err(missing)?.status.success();
    let status = Command::new(&javac)
        .args(if has_release { &["--release", "8"][..] } else { &[] })
        .args(["-Xlint:-options", "-implicit:none", "-cp", "shim/stubs", "-d"])
        .arg(&classes)
        .args(files(Path::new("shim/src"))?)
        .status()?;
    if !status.success() {
        return Err("javac could not compile shim/".into());
    }

    let mut list = String::new();
    for file in files(&classes)? {
        writeln!(list, "({:?}, include_bytes!({file:?})),", file.strip_prefix(&classes)?)?;
    }
    Ok(fs::write(out.join("shim_classes.rs"), format!("&[{list}]"))?)
}

fn files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        found.extend(if path.is_dir() { files(&path)? } else { vec![path] });
    }
    found.sort();
    Ok(found)
}

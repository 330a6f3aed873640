//! Generates the Rust types for the messages in `hadoop-protos/`.

const DIRECTORY: &str = "hadoop-protos";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={DIRECTORY}");
    let descriptors =
        protox::compile(["resource_manager.proto", "node_manager.proto"], [DIRECTORY])?;
    prost_build::Config::new()
        // These hold secrets. `src/yarn/protos.rs` gives them a `Debug` that shows none.
        .skip_debug([".hadoop.common.TokenProto", ".hadoop.yarn.ContainerLaunchContextProto"])
        .include_file("hadoop_protos.rs")
        .compile_fds(descriptors)?;
    Ok(())
}

//! Real Hadoop and Spark on loopback: the harness behind the tests, the demo and the benchmark.
//!
//! What a test calls panics with a message that names the cause, so tests need no `Result`.

pub mod cache;
mod distribution;
pub mod fake;
mod java;
pub mod tools;

pub use distribution::{Hadoop, Spark};
pub use java::{Jars, JavaProgram};

/// The path of a file in the `itest` package.
pub fn source_path(relative: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Unwraps a step of the harness, printing the whole chain of causes if it failed.
#[track_caller]
fn must<T>(result: anyhow::Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}

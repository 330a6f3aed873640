//! `yarnmaster am`

use std::error::Error;
use std::io;
use std::process::ExitCode;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::redaction::RedactedStderr;

/// For DNS and files. Fixed, so that the master is as small on a node with many cores.
const BLOCKING_THREADS: usize = 8;
const BLOCKING_THREAD_STACK: usize = 512 << 10;

/// `attempt` gives the exit code.
pub(super) fn run(attempt: impl Future<Output = i32>) -> Result<ExitCode, Box<dyn Error>> {
    use_one_malloc_arena();
    // What libraries say below a warning includes the bytes that they send, tokens too.
    let filter = Targets::new().with_target("yarnmaster", Level::INFO).with_default(Level::WARN);
    // It asks for libgssapi to be installed, which tokens do not need.
    let filter = filter.with_target("hadoop_native::security::gssapi", Level::ERROR);
    // Only warnings and errors quote settings.
    let writer = (|| RedactedStderr).with_max_level(Level::WARN).or_else(io::stderr);
    let log = tracing_subscriber::fmt().with_writer(writer).with_target(false);
    log.finish().with(filter).init();

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_stack_size(BLOCKING_THREAD_STACK)
        .build()?;
    let code = runtime.block_on(attempt);
    // A DNS look-up that hangs must not keep the container alive.
    runtime.shutdown_background();
    // A code such as 256 must not wrap around to success.
    Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// glibc reserves 64 MiB of address space for each thread's arena, which YARN's virtual memory
/// check counts. `MALLOC_ARENA_MAX` would do this too, but a driver in cluster mode inherits it.
#[cfg_attr(target_env = "gnu", expect(unsafe_code))]
fn use_one_malloc_arena() {
    #[cfg(target_env = "gnu")]
    // SAFETY: It takes two numbers, and no other thread exists yet.
    unsafe {
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
}

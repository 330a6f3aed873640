//! `yarnmaster am`

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use tokio::time::timeout;
use tracing::error;

use crate::control::record::{self, Fact, Master};
use crate::logging;
use crate::master::{Container, Journal, exit_code};

/// For DNS and files. Fixed, so that the master is as small on a node with many cores.
const BLOCKING_THREADS: usize = 8;
const BLOCKING_THREAD_STACK: usize = 512 << 10;
/// How long a slow disk may keep the container alive for the record's last lines.
const LAST_WRITE: Duration = Duration::from_secs(5);

/// Gives a master of any kind its log, its runtime and its record.
///
/// `master` returns its exit code, or an error if it could not even tell the ResourceManager.
pub(super) fn run(
    master: impl AsyncFnOnce(Journal) -> Result<i32, Box<dyn Error>>,
) -> Result<ExitCode, Box<dyn Error>> {
    use_one_malloc_arena();
    logging::start();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_stack_size(BLOCKING_THREAD_STACK)
        .build()?;
    let code = runtime.block_on(with_record(master));
    // A DNS look-up that hangs must not keep the container alive.
    runtime.shutdown_background();
    // A code such as 256 must not wrap around to success.
    Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from))
}

async fn with_record(master: impl AsyncFnOnce(Journal) -> Result<i32, Box<dyn Error>>) -> i32 {
    let journal = Journal::default();
    // Outside a container there is no record, and the master says what is missing.
    let container = Container::from_environment().ok().zip(Container::log_folder());
    let recorder = container.map(|(container, folder)| {
        let recorder = tokio::spawn(record::keep(folder, journal.subscribe()));
        journal.note(Fact::Started(Master::from(&container)));
        recorder
    });
    let (exit_code, message) = match master(journal.clone()).await {
        Ok(code) => (code, String::new()),
        Err(cause) => {
            // YARN quotes the end of this log.
            let message = format!("Cannot start: {cause}");
            error!("{message}");
            (exit_code::CANNOT_RUN, message)
        }
    };
    // It counts only if the master did not get as far as its own conclusion.
    journal.note(Fact::Ended { exit_code, message });
    if let Some(recorder) = recorder {
        let _ = timeout(LAST_WRITE, recorder).await;
    }
    exit_code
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

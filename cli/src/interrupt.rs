//! Ctrl-C and `kill` stop the query, so that it removes its unfinished files.

use firesteel::Cancellation;

/// Runs `work`, which is cancelled by SIGINT or SIGTERM. The process then ends by that signal, as a
/// shell needs it to in order to stop its script.
#[cfg(unix)]
pub fn watch<T>(work: impl FnOnce(Cancellation) -> T) -> T {
    use std::thread;
    use std::time::Duration;

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// How long to wait for work that cannot notice, such as printing to a pipe that nobody reads.
    const GRACE: Duration = Duration::from_secs(2);

    let cancellation = Cancellation::default();
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return work(cancellation) };
    let switch = cancellation.clone();
    let watcher = thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            switch.cancel();
            thread::park_timeout(GRACE);
            _ = emulate_default_handler(signal);
        }
    });
    let outcome = work(cancellation.clone());
    if cancellation.is_cancelled() {
        watcher.thread().unpark();
        _ = watcher.join();
    }
    outcome
}

/// Runs `work`. Here Ctrl-C ends the process at once, and the next write clears up after it.
#[cfg(not(unix))]
pub fn watch<T>(work: impl FnOnce(Cancellation) -> T) -> T {
    work(Cancellation::default())
}

//! Blocking calls into the asynchronous clients of S3 and HDFS.

use std::io;
use std::sync::{LazyLock, mpsc};

/// Runs `work` on our own tokio threads, so the caller may be inside any runtime or none.
pub(super) fn wait<T: Send + 'static, E: Into<io::Error> + Send + 'static>(
    work: impl Future<Output = Result<T, E>> + Send + 'static,
) -> io::Result<T> {
    static RUNTIME: LazyLock<io::Result<tokio::runtime::Runtime>> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread().thread_name("firesteel-io").enable_all().build()
    });
    let runtime = RUNTIME.as_ref().map_err(io::Error::other)?;
    let (sender, receiver) = mpsc::channel();
    runtime.spawn(async move { _ = sender.send(work.await) });
    receiver
        .recv()
        .map_err(|_| io::Error::other("the storage client panicked"))?
        .map_err(Into::into)
}

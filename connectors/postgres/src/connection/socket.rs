//! A non-blocking socket, and an executor that runs futures over it on the calling thread.
//!
//! The client library needs no tokio runtime this way. So a call is safe inside one, and rows pass
//! between no threads.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// The client library asks for 8 KB at a time, and would make a system call for each.
const READ_BUFFER_BYTES: usize = 256 << 10;
/// How long a wait lasts before it looks for a cancellation.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// With the system's nine or ten probes, a peer that has vanished is noticed within two minutes.
const KEEPALIVE_IDLE: Duration = Duration::from_secs(30);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(9);

/// The stream that futures use.
pub struct Socket {
    reader: BufReader<TcpStream>,
    executor: Arc<Executor>,
}

/// Knows what the futures of one [`Socket`] wait for.
pub struct Executor {
    stream: TcpStream,
    is_woken: AtomicBool,
    wants_read: AtomicBool,
    wants_write: AtomicBool,
}

pub fn connect(to: SocketAddr, timeout: Option<Duration>) -> io::Result<(Socket, Arc<Executor>)> {
    let stream = match timeout {
        Some(timeout) => TcpStream::connect_timeout(&to, timeout)?,
        None => TcpStream::connect(to)?,
    };
    stream.set_nodelay(true)?;
    stream.set_nonblocking(true)?;
    let keepalive = TcpKeepalive::new().with_time(KEEPALIVE_IDLE).with_interval(KEEPALIVE_INTERVAL);
    SockRef::from(&stream).set_tcp_keepalive(&keepalive)?;
    let reader = BufReader::with_capacity(READ_BUFFER_BYTES, stream.try_clone()?);
    let (is_woken, wants_read, wants_write) = Default::default();
    let executor = Arc::new(Executor { stream, is_woken, wants_read, wants_write });
    Ok((Socket { reader, executor: executor.clone() }, executor))
}

impl Executor {
    /// Polls `step` until it is ready. It fails if the socket is silent for longer than `timeout`,
    /// and gives nothing if it `should_stop`.
    pub fn block_on<T>(
        self: &Arc<Self>,
        timeout: Option<Duration>,
        should_stop: impl Fn() -> bool,
        mut step: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> io::Result<Option<T>> {
        let waker = Waker::from(self.clone());
        let mut last_heard = Instant::now();
        loop {
            for flag in [&self.is_woken, &self.wants_read, &self.wants_write] {
                flag.store(false, Relaxed);
            }
            if let Poll::Ready(value) = step(&mut Context::from_waker(&waker)) {
                return Ok(Some(value));
            } else if self.is_woken.load(Relaxed) {
                continue;
            } else if should_stop() {
                return Ok(None);
            }
            if self.wait()? {
                last_heard = Instant::now();
            } else if let Some(timeout) = timeout.filter(|it| last_heard.elapsed() > *it) {
                let message = format!("the server was silent for {} s", timeout.as_secs());
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
        }
    }

    /// Says whether the socket became ready within a tick.
    fn wait(&self) -> io::Result<bool> {
        let mut events = PollFlags::empty();
        events.set(PollFlags::IN, self.wants_read.load(Relaxed));
        events.set(PollFlags::OUT, self.wants_write.load(Relaxed));
        match poll(&mut [PollFd::new(&self.stream, events)], Some(&TICK)) {
            Err(rustix::io::Errno::INTR) => Ok(false),
            ready => Ok(ready? > 0),
        }
    }
}

impl Wake for Executor {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Relaxed);
    }
}

fn pending_if_blocked<T>(outcome: io::Result<T>, wants: &AtomicBool) -> Poll<io::Result<T>> {
    use io::ErrorKind::{Interrupted, WouldBlock};
    match outcome {
        Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => {
            wants.store(true, Relaxed);
            Poll::Pending
        }
        outcome => Poll::Ready(outcome),
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // Reading into `buffer` itself would zero all of its room each time.
        let outcome = self.reader.fill_buf().map(|bytes| {
            let count = bytes.len().min(buffer.remaining());
            buffer.put_slice(&bytes[..count]);
            count
        });
        let outcome = outcome.map(|count| self.reader.consume(count));
        pending_if_blocked(outcome, &self.executor.wants_read)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        pending_if_blocked(self.reader.get_ref().write(bytes), &self.executor.wants_write)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Dropping it closes it.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

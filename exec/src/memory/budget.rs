use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use firesteel_encoders::{Error, ErrorKind, Result};

/// The memory that a runtime's queries may hold.
///
/// Half is for parked rows, which go to disk once it is full. The other half is the workers' room
/// for what they are busy with, such as a hash table.
#[derive(Debug)]
pub(crate) struct Budget {
    limit: usize,
    threads: usize,
    used: AtomicUsize,
}

/// Some bytes that count against a [`Budget`] until this is dropped.
#[derive(Debug)]
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    bytes: usize,
}

/// A single batch and its hash table must be allowed under any budget.
const LEAST_WORKING_BYTES: usize = 16 << 20;

impl Budget {
    pub fn new(limit: usize, threads: usize) -> Self {
        Self { limit, threads, used: AtomicUsize::new(0) }
    }

    /// How much one worker should plan to work on at a time.
    pub fn worker_share(&self) -> usize {
        self.limit / 2 / self.threads
    }

    /// Reserves room for bytes that could as well go to disk, if there is room.
    pub fn try_park(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        let grown = |used: usize| used.checked_add(bytes).filter(|&used| used <= self.limit / 2);
        self.used.try_update(Relaxed, Relaxed, grown).ok()?;
        Some(Reservation { budget: self.clone(), bytes })
    }

    /// A reservation of nothing, to be resized.
    pub fn reservation(self: &Arc<Self>) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0 }
    }
}

impl Reservation {
    /// Counts bytes that `holder` cannot do without, and fails if no budget of this size has room.
    pub fn resize(&mut self, bytes: usize, holder: &str) -> Result<()> {
        let limit = self.budget.limit;
        if bytes > limit.max(LEAST_WORKING_BYTES) {
            return Err(Error::new(
                ErrorKind::Limit,
                format_args!(
                    "{holder} needs more than the memory budget of {} MB; raise the session's \
                     `memory` setting (--memory)",
                    limit.div_ceil(1 << 20),
                ),
            ));
        }
        if bytes != self.bytes {
            self.budget.used.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}

//! A lock on an object store: an object that its holder keeps rewriting by conditional puts.
//!
//! Whoever sees it unchanged for a whole term may take it over. The old holder's next put then fails
//! on the entity tag. The object also holds the journal, so that put fences the commit point as well.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use bytes::Bytes;
use firesteel_exec::check_cancelled;
use object_store::{Error as StoreError, ObjectStore, PutMode, UpdateVersion};

use super::{Remote, wait};
use crate::storage::commit::Journal;
use crate::storage::heartbeat::Heartbeat;

const TERM: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(2);
/// A lease this old by our clock needs no watching. S3 refuses clocks that are 15 minutes off.
const LONG_EXPIRED: Duration = Duration::from_secs(20 * 60);
/// The first and the longest pause between two looks at another's lease.
const POLL: (Duration, Duration) = (Duration::from_millis(10), Duration::from_millis(500));

/// Dropping it frees the lock, unless it holds a journal for the next writer.
pub(super) struct Lease {
    holder: Arc<Holder>,
    renewer: Option<Heartbeat>,
}

struct Holder {
    remote: Arc<Remote>,
    path: String,
    last: Mutex<Revision>,
    is_lost: AtomicBool,
}

/// One content of the object.
struct Revision {
    bytes: Bytes,
    e_tag: Option<String>,
    journal: Option<Journal>,
    /// When we began to write it, or first saw it.
    since: Instant,
}

impl Lease {
    /// Waits until the object at `path` is free or has expired. It keeps a dead holder's journal.
    pub(super) fn acquire(remote: &Arc<Remote>, path: &str) -> io::Result<Self> {
        let (mut rival, mut pause) = (None::<Revision>, POLL.0);
        let mut may_take = true;
        loop {
            let journal = rival.as_ref().and_then(|it| it.journal.clone());
            if may_take && let Some(last) = put_if(remote, path, rival.as_ref(), journal)? {
                let (remote, path) = (remote.clone(), path.to_owned());
                return Self::keep(Holder {
                    remote,
                    path,
                    last: last.into(),
                    is_lost: false.into(),
                });
            }
            check_cancelled().map_err(io::Error::other)?;
            thread::sleep(pause);
            pause = POLL.1.min(pause * 3 / 2);

            let Some((bytes, meta)) = remote.read(path)? else {
                (rival, may_take) = (None, true);
                continue;
            };
            let since =
                rival.filter(|it| it.bytes == bytes).map_or_else(Instant::now, |it| it.since);
            let written =
                UNIX_EPOCH + Duration::from_secs(meta.last_modified.timestamp().max(0) as _);
            may_take =
                since.elapsed() > TERM || written.elapsed().is_ok_and(|it| it > LONG_EXPIRED);
            rival = Some(Revision {
                journal: Journal::decode(&bytes)?,
                bytes,
                e_tag: meta.e_tag,
                since,
            });
        }
    }

    fn keep(holder: Holder) -> io::Result<Self> {
        let mut lease = Self { holder: Arc::new(holder), renewer: None };
        let holder = lease.holder.clone();
        // The commit finds out by its own next put, if a failure lasts.
        lease.renewer = Some(Heartbeat::start(RENEWAL, move || _ = holder.rewrite(Clone::clone))?);
        Ok(lease)
    }

    pub(super) fn write_journal(&self, journal: Option<&Journal>) -> io::Result<()> {
        self.holder.rewrite(|_| journal.cloned())
    }

    /// Succeeds only if the lease has been ours all along.
    pub(super) fn renew(&self) -> io::Result<()> {
        self.holder.rewrite(Clone::clone)
    }

    /// A check that makes no request, and fails once a renewal has found the lease taken.
    pub(super) fn watch(&self) -> impl Fn() -> io::Result<()> + Send + Sync + use<> {
        let holder = self.holder.clone();
        move || holder.check()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewer = None;
        let Holder { remote, path, .. } = &*self.holder;
        let (is_idle, age) = {
            let last = self.holder.last();
            (last.journal.is_none(), last.since.elapsed())
        };
        // A delete has no condition, so it must come well within the term.
        if is_idle && self.holder.check().is_ok() && (age < TERM / 2 || self.renew().is_ok()) {
            _ = remote.delete(std::slice::from_ref(path));
        }
    }
}

impl Holder {
    fn rewrite(&self, next: impl FnOnce(&Option<Journal>) -> Option<Journal>) -> io::Result<()> {
        let mut last = self.last();
        self.check()?;
        match put_if(&self.remote, &self.path, Some(&last), next(&last.journal))? {
            Some(revision) => *last = revision,
            None => self.is_lost.store(true, Ordering::Relaxed),
        }
        self.check()
    }

    fn check(&self) -> io::Result<()> {
        match self.is_lost.load(Ordering::Relaxed) {
            true => Err(io::Error::other("this write stalled, and another took over its lock")),
            false => Ok(()),
        }
    }

    fn last(&self) -> MutexGuard<'_, Revision> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes the object if it is still as `expected`, or absent if nothing is. Gives `None` if not.
fn put_if(
    remote: &Remote,
    path: &str,
    expected: Option<&Revision>,
    journal: Option<Journal>,
) -> io::Result<Option<Revision>> {
    let (bytes, since) = (Bytes::from(Journal::encode(journal.as_ref())?), Instant::now());
    let put = |mode: PutMode| {
        let (objects, key, payload) = (remote.objects.clone(), remote.key(path)?, bytes.clone());
        wait(
            async move { io::Result::Ok(objects.put_opts(&key, payload.into(), mode.into()).await) },
        )
    };
    let is_as_expected = || -> io::Result<bool> {
        Ok(remote.read(path)?.as_ref().map(|it| &it.0) == expected.map(|it| &it.bytes))
    };
    // Some servers ignore the condition on an object that a later holder has deleted.
    if expected.is_some_and(|it| it.since.elapsed() > TERM / 2) && !is_as_expected()? {
        return Ok(None);
    }
    let outcome = put(expected.map_or(PutMode::Create, |it| {
        PutMode::Update(UpdateVersion { e_tag: it.e_tag.clone(), version: None })
    }))?;
    let e_tag = match outcome {
        Ok(written) => written.e_tag,
        // The put may have arrived though its answer did not. Its repetition then fails.
        Err(error) => match (remote.read(path)?, error) {
            (Some((found, meta)), _) if found == bytes => meta.e_tag,
            (_, StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => {
                return Ok(None);
            }
            (_, error) => return Err(error.into()),
        },
    };
    Ok(Some(Revision { bytes, e_tag, journal, since }))
}

//! Reads a table's log: the last checkpoint before a version, and the commits after that.

mod checkpoint;
mod history;
mod root;
mod segment;

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, Result};
use firesteel_formats::table_format::ListedFile;

pub(crate) use self::history::Moment;
pub(crate) use self::root::Root;
use self::segment::{Segment, prefix};
use crate::actions::Action;
use crate::lock;
use crate::snapshot::Snapshot;

/// Commits are applied this many at a time, so that a long log is never in memory at once.
const COMMITS_AT_ONCE: u64 = 512;

#[derive(Debug)]
pub(crate) struct Log {
    pub root: Arc<Root>,
    latest: Mutex<Option<Known>>,
    /// The last one that was asked for by its version.
    earlier: Mutex<Option<Known>>,
}

/// A snapshot, and a file by which to tell that its table has not been deleted and made again.
type Known = (Arc<Snapshot>, ListedFile);

impl Log {
    pub(crate) fn new(root: Root) -> Self {
        Self { root: Arc::new(root), latest: Mutex::default(), earlier: Mutex::default() }
    }

    /// The table as it is now, if it exists.
    pub(crate) fn latest(&self) -> Result<Option<Arc<Snapshot>>> {
        let known = lock(&self.latest).clone();
        let known = known.map(|known| self.list_after(known)).transpose()?.flatten();
        let (base, segment) = match known {
            Some((snapshot, segment)) => (Some(snapshot), segment),
            None => (None, self.list_from_last_checkpoint()?),
        };
        let Some(version) = segment.latest() else { return Ok(None) };
        self.load(base, &segment, version, &self.latest).map(Some)
    }

    pub(crate) fn existing(&self) -> Result<Arc<Snapshot>> {
        self.latest()?.ok_or_else(|| self.missing())
    }

    pub(crate) fn at(&self, version: u64) -> Result<Arc<Snapshot>> {
        let segment = self.list(0)?;
        let latest = segment.latest().ok_or_else(|| self.missing())?;
        let has_start = segment.commits.contains_key(&0);
        let first = segment.checkpoints.keys().next().filter(|_| !has_start).copied().unwrap_or(0);
        if !(first..=latest).contains(&version) {
            let message =
                format_args!("it has no version {version}; there are {first} to {latest}");
            return Err(self.root.within(Error::analysis(message)));
        }
        let is_usable = |(snapshot, witness): &Known| {
            snapshot.version == version && segment.witness(version) == Some(witness)
        };
        let known = [&self.earlier, &self.latest].map(|known| lock(known).clone());
        let base = known.into_iter().flatten().find(is_usable).map(|(snapshot, _)| snapshot);
        self.load(base, &segment, version, &self.earlier)
    }

    /// The actions of each of `versions`.
    pub(crate) fn commits(&self, versions: RangeInclusive<u64>) -> Result<Vec<Vec<Action>>> {
        let (first, count) = (*versions.start(), versions.count());
        self.root.session.context.runtime.map(count, |at| self.commit(first + at as u64))
    }

    pub(crate) fn commit(&self, version: u64) -> Result<Vec<Action>> {
        self.read_json(&self.commit_path(version))
    }

    pub(crate) fn commit_path(&self, version: u64) -> String {
        self.root.in_log(&format!("{}.json", prefix(version)))
    }

    /// The files of the versions from `first` on.
    pub(crate) fn list(&self, first: u64) -> Result<Segment> {
        self.root.storage.list(&self.root.log_folder(), &prefix(first)).map(Segment::new)
    }

    fn list_after(&self, (snapshot, witness): Known) -> Result<Option<(Arc<Snapshot>, Segment)>> {
        let segment = self.list(snapshot.version)?;
        Ok((segment.witness(snapshot.version) == Some(&witness)).then_some((snapshot, segment)))
    }

    /// Brings `base`, or else a checkpoint, up to `version`, and keeps the result in `memory`.
    ///
    /// Commits are read by name, as a listing may miss one that is made while it runs.
    fn load(
        &self,
        base: Option<Arc<Snapshot>>,
        segment: &Segment,
        version: u64,
        memory: &Mutex<Option<Known>>,
    ) -> Result<Arc<Snapshot>> {
        let checkpoint = segment.checkpoints.range(..=version).last();
        let is_recent = |base: &Arc<Snapshot>| {
            checkpoint.is_none_or(|(at, _)| *at <= base.version + COMMITS_AT_ONCE / 16)
        };
        let snapshot = match (base.filter(is_recent), checkpoint) {
            (Some(base), _) if base.version == version => base,
            (base, checkpoint) => {
                let mut state = base.as_ref().map(|base| base.state.clone()).unwrap_or_default();
                let mut next = base.as_ref().map_or(0, |base| base.version + 1);
                if let Some((at, files)) = checkpoint.filter(|_| base.is_none()) {
                    let actions;
                    (actions, next) = self.read_usable_checkpoint(*at, files)?;
                    state.apply(&self.root, actions);
                }
                while next <= version {
                    let last = version.min(next + COMMITS_AT_ONCE - 1);
                    state.apply(
                        &self.root,
                        self.commits(next..=last)?.into_iter().flatten().collect(),
                    );
                    next = last + 1;
                }
                Arc::new(
                    Snapshot::new(self.root.clone(), version, state)
                        .map_err(|it| self.root.within(it))?,
                )
            }
        };
        *lock(memory) = segment.witness(version).map(|witness| (snapshot.clone(), witness.clone()));
        Ok(snapshot)
    }

    fn read_json(&self, path: &str) -> Result<Vec<Action>> {
        let missing = || Error::data(format_args!("{path} is missing from its log; restore it"));
        let json = self.root.storage.read(path)?.ok_or_else(missing)?;
        match Action::parse_all(&json) {
            Ok(actions) if actions.is_empty() => {
                Err(Error::data(format_args!("{path} is damaged: it is empty")))
            }
            parsed => parsed.map_err(|why| Error::data(format_args!("{path} is damaged: {why}"))),
        }
    }

    fn missing(&self) -> Error {
        let cause = std::io::Error::new(
            std::io::ErrorKind::NotFound,
            "it is no Delta table, as it has no `_delta_log`",
        );
        Error::io(format_args!("read {}", self.root.path), cause)
    }
}

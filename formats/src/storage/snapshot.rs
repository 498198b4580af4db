//! Lists folders as they are between two commits.
//!
//! This is the reader's half of a sequence lock. It notes a table's commit stamp before it lists the
//! table's folders, looks at the journal and the stamp afterwards, and starts again if either changed.
//! A reader that is denied both needs two equal listings in a row, with no pending marker in them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use ahash::AHashMap;
use firesteel_core::{Error, Result};
use firesteel_exec::{Runtime, io_step};

use super::commit::{JOURNAL, Journal, PENDING, is_bookkeeping};
use super::{Entry, Store, base_name, below, join, table_root, unique_id};

/// A listing that commits keep overtaking fails once it has used up both of these.
const ATTEMPTS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a reader without the journal waits for a commit to end, and how often it looks.
const PENDING_PATIENCE: Duration = Duration::from_secs(3);
const PENDING_POLL: Duration = Duration::from_millis(100);

/// By their roots, a value for each table that changes with the files that readers see in it.
pub(crate) type TableVersions = BTreeMap<String, [Option<String>; 2]>;

/// One attempt at a listing. Its paths are [resolved](super::commit::Commits::resolve).
pub(crate) struct Snapshot<'a> {
    runtime: &'a Runtime,
    /// By their roots, the tables in which a folder was listed.
    tables: BTreeMap<String, Table>,
    /// No folder is listed twice, as a partition may be swapped before the stamp changes.
    folders: Folders,
    /// The listings of the attempt before.
    earlier: Folders,
}

type Folders = AHashMap<String, Vec<(String, Entry)>>;

struct Table {
    store: Arc<dyn Store>,
    stamp: Option<String>,
    /// Whether the stamp or the journal may only seem to be missing, as we may not list the root.
    is_root_denied: bool,
    /// The first attempt assumes that there is none, which saves a request.
    journal: Option<Journal>,
}

impl<'a> Snapshot<'a> {
    /// Runs `list` until no commit has changed what it looked at.
    pub(crate) fn take<T>(
        runtime: &'a Runtime,
        list: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (mut snapshot, start) = (Self::new(runtime), Instant::now());
        let (mut attempts, mut shared_locks) = (0, Vec::new());
        loop {
            let outcome = list(&mut snapshot);
            let changed = snapshot.refresh()?;
            let Some(root) = changed.first() else { return outcome };
            attempts += 1;
            if let Some(folder) = snapshot.pending_folder().filter(|_| attempts > 1) {
                if attempts >= ATTEMPTS && start.elapsed() > PENDING_PATIENCE {
                    return Err(unfinished_commit(folder));
                }
                thread::sleep(PENDING_POLL);
            }
            if attempts >= ATTEMPTS && start.elapsed() > PATIENCE {
                let why = "writers changed it each time that it was listed; try again later";
                return Err(Error::io(format_args!("list {root}"), why));
            }
            if attempts > 1 {
                let lock = |root: &String| snapshot.tables[root].store.lock_shared(root);
                let held = shared_locks.len();
                shared_locks.extend(changed.iter().filter_map(lock));
                if shared_locks.len() > held {
                    snapshot.refresh()?;
                }
            }
        }
    }

    /// For a writer's checks, which need not see one state but must not fail because of a commit.
    pub(crate) fn inspect<T>(
        runtime: &'a Runtime,
        check: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<T> {
        check(&mut Self::new(runtime)).or_else(|_| Self::take(runtime, check))
    }

    fn new(runtime: &'a Runtime) -> Self {
        Self { runtime, tables: BTreeMap::new(), folders: Folders::new(), earlier: Folders::new() }
    }

    /// The paths and entries of `starts` and of all below them that is wanted by name and entry.
    pub(crate) fn walk(
        &mut self,
        store: &Arc<dyn Store>,
        starts: Vec<(String, Entry)>,
        is_wanted: impl Fn(&str, &Entry) -> bool,
    ) -> Result<Vec<(String, Entry)>> {
        let (mut found, mut level) = (Vec::new(), starts);
        while !level.is_empty() {
            let mut next = self.children(store, &level)?;
            next.retain(|(path, entry)| is_wanted(base_name(path), entry));
            found.append(&mut level);
            level = next;
        }
        Ok(found)
    }

    /// What is directly in the folders among `parents`, apart from what a journal hides.
    pub(crate) fn children(
        &mut self,
        store: &Arc<dyn Store>,
        parents: &[(String, Entry)],
    ) -> Result<Vec<(String, Entry)>> {
        let folders = parents.iter().filter(|(_, entry)| matches!(entry, Entry::Folder));
        let folders: Vec<&str> = folders.map(|(path, _)| &**path).collect();
        let new = Vec::from_iter(folders.iter().filter(|it| !self.folders.contains_key(**it)));

        let roots: BTreeSet<_> = new.iter().map(|folder| table_root(folder)).collect();
        let roots = Vec::from_iter(roots.into_iter().filter(|it| !self.tables.contains_key(*it)));
        let tables = self.runtime.map(roots.len(), |at| Table::new(store, roots[at]))?;
        self.tables.extend(roots.into_iter().map(String::from).zip(tables));

        let listed = self.runtime.map(new.len(), |at| self.list(new[at]))?;
        self.folders.extend(new.into_iter().map(|folder| (*folder).to_owned()).zip(listed));
        let children = folders.into_iter().flat_map(|folder| &self.folders[folder]);
        Ok(children.filter(|(path, _)| base_name(path) != PENDING).cloned().collect())
    }

    /// The versions of the tables that were listed, which hold if this attempt is the last.
    pub(super) fn versions(&self) -> TableVersions {
        let version = |Table { stamp, is_root_denied, journal, .. }: &Table| {
            let stamp = stamp.clone().or_else(|| is_root_denied.then(unique_id));
            [stamp, journal.as_ref().map(|journal| journal.id.clone())]
        };
        self.tables.iter().map(|(root, table)| (root.clone(), version(table))).collect()
    }

    /// The folders that were seen inside the listed ones, and their stores.
    pub(super) fn subfolders(&self) -> impl Iterator<Item = (&Arc<dyn Store>, &str)> {
        self.folders.iter().flat_map(|(folder, children)| {
            let store = &self.tables[table_root(folder)].store;
            let folders = children.iter().filter(|(_, entry)| matches!(entry, Entry::Folder));
            folders.map(move |(path, _)| (store, &**path))
        })
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Entry)>> {
        let root = table_root(folder);
        let Table { store, journal, .. } = &self.tables[root];
        let mut children = step(folder, || match store.children(folder) {
            // A commit removes the folders that it has emptied.
            Err(error) if error.kind() == io::ErrorKind::NotFound && journal.is_some() => {
                Ok(vec![])
            }
            children => children,
        })?;
        children.retain_mut(|(name, entry)| {
            *name = join(folder, name);
            let is_hidden =
                |journal: &Journal| journal.hides(below(root, name).unwrap_or(name), entry);
            let is_protocol = is_bookkeeping(base_name(name)) && base_name(name) != PENDING;
            !is_protocol && !journal.as_ref().is_some_and(is_hidden)
        });
        Ok(children)
    }

    /// A folder in which the last attempt saw a pending marker, with no journal to go by.
    fn pending_folder(&self) -> Option<&str> {
        let mut marked = self.earlier.iter().filter(|(_, it)| is_pending(it)).map(|it| &**it.0);
        marked.find(|folder| self.tables[table_root(folder)].is_root_denied)
    }

    /// Forgets the listings, looks at each table again, and gives the roots of those that changed.
    fn refresh(&mut self) -> Result<BTreeSet<String>> {
        let marked = self.folders.iter().filter(|(_, children)| is_pending(children));
        for root in BTreeSet::from_iter(marked.map(|(folder, _)| table_root(folder))) {
            // Keys may be allowed the stamp, and still be denied the journal.
            let table = self.tables.get_mut(root).expect("a listed folder has a table");
            table.is_root_denied = is_denied(&*table.store, root);
        }
        let is_unsettled = |(folder, children): &(&String, &Vec<_>)| {
            self.tables[table_root(folder)].is_root_denied
                && (is_pending(children) || self.earlier.get(*folder) != Some(children))
        };
        let unsettled = self.folders.iter().filter(is_unsettled);
        let mut changed = BTreeSet::from_iter(unsettled.map(|it| table_root(it.0).to_owned()));
        self.earlier = std::mem::take(&mut self.folders);
        let tables = Vec::from_iter(&self.tables);
        let states = self.runtime.map(tables.len(), |at| {
            let (root, Table { store, .. }) = tables[at];
            // A writer changes the stamp before it removes its journal, so this order misses neither.
            step(root, || Ok((store.journal(root)?, store.stamp(root)?)))
        })?;
        for ((root, table), (journal, stamp)) in self.tables.iter_mut().zip(states) {
            if table.journal != journal || table.stamp != stamp {
                (table.journal, table.stamp) = (journal, stamp);
                changed.insert(root.clone());
            }
        }
        Ok(changed)
    }
}

impl Table {
    fn new(store: &Arc<dyn Store>, root: &str) -> Result<Self> {
        let stamp = step(root, || store.stamp(root))?;
        let is_root_denied = stamp.is_none() && is_denied(&**store, root);
        Ok(Self { store: store.clone(), stamp, is_root_denied, journal: None })
    }
}

fn is_denied(store: &dyn Store, root: &str) -> bool {
    store.conceals_denial() && store.are_folders(&[root.to_owned()]) != [true]
}

fn is_pending(children: &[(String, Entry)]) -> bool {
    children.iter().any(|(path, _)| base_name(path) == PENDING)
}

fn unfinished_commit(folder: &str) -> Error {
    let journal = join(table_root(folder), JOURNAL);
    let why = format!(
        "its {PENDING} shows an unfinished write, and only {journal} says which files count; try \
         again later, or use keys that may read that file"
    );
    Error::io(format_args!("list {folder}"), why)
}

fn step<T>(folder: &str, step: impl FnOnce() -> io::Result<T>) -> Result<T> {
    io_step("list", step).map_err(|cause| Error::io(format_args!("list {folder}"), cause))
}

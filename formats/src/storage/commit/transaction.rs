//! Adds and removes files so that readers see all of the change or none.
//!
//! | step | the journal hides | readers see |
//! | --- | --- | --- |
//! | move the new files in | the new files | the old rows |
//! | replace the journal: the commit point | the old files | the new rows |
//! | delete the old files, and replace the stamp | the old files | the new rows |
//! | remove the journal | | the new rows |
//!
//! Deleting what the journal hides thus undoes a commit before its commit point, and finishes it after.

use std::collections::BTreeSet;
use std::io;

use firesteel_exec::io_step;

use super::{Journal, Lock, Move, PENDING, Stage, after_commit};
use crate::storage::{SUCCESS, Store, base_name, below, join, parent};

/// What a write does to a table. All paths are resolved.
pub(crate) struct Change {
    /// The folder that was written to.
    pub target: String,
    pub added: Vec<Move>,
    /// The folders whose old contents go.
    pub replaced: Vec<String>,
    /// The files in those folders, and their sizes.
    pub removed: Vec<(String, u64)>,
}

/// A locked table with no unfinished commit.
pub(crate) struct Transaction<'a> {
    store: &'a dyn Store,
    root: &'a str,
    lock: Box<dyn Lock + 'a>,
}

impl<'a> Transaction<'a> {
    /// Waits for the table at `root`, and clears up after a writer that died in its commit.
    pub(crate) fn begin(
        store: &'a dyn Store,
        stage: &'a dyn Stage,
        root: &'a str,
    ) -> io::Result<Self> {
        let mut transaction = Self { store, root, lock: io_step("lock", || stage.lock(root))? };
        if let Some(journal) = store.journal(root)? {
            transaction.finish(&transaction.hidden_paths(&journal)?, &journal)?;
        }
        Ok(transaction)
    }

    pub(crate) fn commit(mut self, mut change: Change) -> io::Result<()> {
        if self.lock.swap(&mut change)? {
            return Ok(());
        }
        self.refuse_links(&change)?;
        let Change { target, added, replaced, removed } = change;
        let marker = join(&target, SUCCESS);
        let new_paths: Vec<_> = added.iter().map(|file| file.to.clone()).collect();
        if replaced.is_empty() && added.len() <= 1 {
            // One file appears in one step, so it needs no journal.
            self.lock.add(&added).inspect_err(|_| _ = self.lock.remove(&new_paths))?;
            return self.publish(Some(&marker)).map_err(after_commit);
        }

        let old_marker = self.store.entry(&marker)?.map(|_| &*marker);
        let pending = self.pending_markers(new_paths.iter().chain(removed.iter().map(|it| &it.0)));
        let pending = pending.iter().map(|path| (&**path, 0));
        let new_files = added.iter().map(|it| (&*it.to, it.size));
        let undo = Journal::new(self.root, new_files.chain(pending.clone()), old_marker);
        let old_files = removed.iter().map(|it| (&*it.0, it.1));
        let redo = Journal::new(self.root, old_files.chain(pending), Some(&marker));
        self.add_unseen(&added, &undo, &marker)
            .inspect_err(|_| _ = self.finish(&new_paths, &undo))?;
        if let Err(cause) = self.write_journal(Some(&redo)) {
            // The write may have taken effect, so the new files can go only once it is reverted.
            if self.write_journal(Some(&undo)).is_err() {
                let why =
                    format!("it holds the old data or the new, but which is unknown: {cause}");
                return Err(io::Error::other(why));
            }
            _ = self.finish(&new_paths, &undo);
            return Err(cause);
        }
        let old_paths: Vec<_> = removed.into_iter().map(|(path, _)| path).collect();
        self.finish(&old_paths, &redo).map_err(after_commit)
    }

    /// A marker for each partition folder of `paths`, if the store's readers need those.
    fn pending_markers<'p>(&self, paths: impl Iterator<Item = &'p String>) -> BTreeSet<String> {
        let folders = paths.filter(|_| self.store.conceals_denial()).filter_map(|it| parent(it));
        folders.filter(|folder| *folder != self.root).map(|folder| join(folder, PENDING)).collect()
    }

    /// A linked folder may belong to another table, which our lock and journal do not cover.
    fn refuse_links(&self, Change { added, removed, .. }: &Change) -> io::Result<()> {
        let paths = added.iter().map(|it| &it.to).chain(removed.iter().map(|it| &it.0));
        for folder in BTreeSet::from_iter(paths.filter_map(|path| parent(path))) {
            let resolved = self.store.resolve(folder);
            if resolved != folder {
                return Err(io::Error::other(format!(
                    "{folder} leads to {resolved} by a link; remove the link, or write to that path"
                )));
            }
        }
        Ok(())
    }

    fn add_unseen(&mut self, files: &[Move], undo: &Journal, marker: &str) -> io::Result<()> {
        self.write_journal(Some(undo))?;
        // Other engines know no journal, but can tell by this that the folder is in flux.
        io_step("remove", || self.lock.remove(&[marker.to_owned()]))?;
        self.lock.mark(&undo.pending(self.root))?;
        self.lock.add(files)
    }

    /// Deletes the `hidden` files of `journal`, and then the journal.
    fn finish(&mut self, hidden: &[String], journal: &Journal) -> io::Result<()> {
        io_step("remove", || self.lock.remove(hidden))?;
        self.publish(journal.marker.as_ref().map(|path| join(self.root, path)).as_deref())?;
        self.lock.remove(&journal.pending(self.root))?;
        self.write_journal(None)
    }

    fn publish(&mut self, marker: Option<&str>) -> io::Result<()> {
        io_step("stamp", || self.lock.stamp())?;
        marker.map_or(Ok(()), |marker| io_step("create", || self.lock.mark(&[marker.to_owned()])))
    }

    fn write_journal(&mut self, journal: Option<&Journal>) -> io::Result<()> {
        io_step("journal", || self.lock.write_journal(journal))
    }

    /// The data files of a dead writer's journal, but for those that now hold another file.
    fn hidden_paths(&self, journal: &Journal) -> io::Result<Vec<String>> {
        let files = journal.hidden.keys().filter(|path| base_name(path) != PENDING);
        let mut paths: BTreeSet<_> = files.map(|it| join(self.root, it)).collect();
        let folders: BTreeSet<_> =
            paths.iter().filter_map(|it| parent(it)).map(String::from).collect();
        for folder in folders {
            let children = match self.store.children(&folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                children => children?,
            };
            for (name, entry) in children {
                let path = join(&folder, &name);
                if !below(self.root, &path).is_some_and(|it| journal.hides(it, &entry)) {
                    paths.remove(&path);
                }
            }
        }
        Ok(Vec::from_iter(paths))
    }
}

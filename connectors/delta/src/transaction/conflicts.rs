//! Optimistic concurrency: a transaction may follow the commits that it did not see, if it would have
//! done the same after them.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_core::{Error, ErrorKind, Result};

use super::Transaction;
use crate::actions::Action;
use crate::files::{FileSet, LogFile};
use crate::snapshot::Snapshot;

/// Which of a table's rows the result of a transaction depends on.
pub(crate) enum Reads<'a> {
    Nothing,
    /// Tells whether some files have any of them.
    Some(Box<dyn Fn(FileSet) -> Result<bool> + 'a>),
    All,
}

impl Transaction<'_> {
    /// Checks the transaction's own `actions` against the versions after `checked`, up to `latest`.
    pub(super) fn check_conflicts(
        &self,
        actions: &[Action],
        checked: Option<u64>,
        latest: Option<&Snapshot>,
    ) -> Result<()> {
        let (base, checked, latest) = match (self.base.as_ref().zip(checked), latest) {
            (None, None) => return Ok(()),
            (None, Some(_)) => return Err(self.conflict("created it")),
            (Some((base, checked)), Some(latest)) if latest.version >= checked => {
                (base, checked, latest)
            }
            (Some(_), _) => return Err(self.conflict("deleted it")),
        };
        let root = &self.log.root;
        let others =
            Vec::from_iter(self.log.commits(checked + 1..=latest.version)?.into_iter().flatten());
        let redefines = |action: &Action| action.meta_data.is_some() || action.protocol.is_some();
        if latest.config != base.config || others.iter().any(redefines) {
            return Err(self.conflict("changed its schema or its properties"));
        }
        let own = actions.iter().filter_map(|action| Some(root.key(&action.remove.as_ref()?.path)));
        let (own, mut changed) = (AHashSet::from_iter(own), Vec::<Option<Arc<LogFile>>>::new());
        for Action { add, remove, .. } in others {
            if remove.as_ref().is_some_and(|remove| own.contains(&root.key(&remove.path))) {
                return Err(
                    self.conflict("rewrote or removed a file that this command changes too")
                );
            }
            changed.extend(add.filter(|it| it.data_change).map(|it| Some(LogFile::new(it))));
            changed
                .extend(remove.filter(|it| it.data_change).map(|it| it.file().map(LogFile::new)));
        }
        let is_affected = match (&self.reads, Option::<Vec<_>>::from_iter(changed)) {
            (Reads::Nothing, _) => false,
            (_, Some(files)) if files.is_empty() => false,
            (Reads::Some(has_any), Some(files)) => has_any(self.file_set(files))?,
            _ => true,
        };
        match is_affected {
            true => Err(self.conflict("added or removed rows that this command depends on")),
            false => Ok(()),
        }
    }

    fn conflict(&self, deed: &str) -> Error {
        let message =
            format_args!("another writer {deed} meanwhile; nothing was changed, so run it again");
        self.log.root.within(Error::new(ErrorKind::Conflict, message))
    }
}

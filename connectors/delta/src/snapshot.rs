//! What a table's actions come to at one version.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ahash::AHashSet;
use firesteel_core::{Error, Result};
use firesteel_plan::Table;

use crate::actions::{
    Action, Add, AppTransaction, DeletionVector, DomainMetadata, Metadata, Protocol, Remove,
};
use crate::config::Config;
use crate::files::{FileSet, LogFile};
use crate::log::Root;

pub(crate) struct Snapshot {
    pub root: Arc<Root>,
    pub version: u64,
    pub state: State,
    pub config: Arc<Config>,
    table: OnceLock<Result<Arc<dyn Table>>>,
}

/// The actions that no later one has superseded.
#[derive(Clone, Default)]
pub(crate) struct State {
    protocol: Option<Box<Protocol>>,
    metadata: Option<Box<Metadata>>,
    /// In the order in which they were added.
    pub files: Vec<Arc<LogFile>>,
    pub tombstones: Vec<Arc<Remove>>,
    pub applications: BTreeMap<String, AppTransaction>,
    domains: BTreeMap<String, DomainMetadata>,
}

impl Snapshot {
    pub(crate) fn new(root: Arc<Root>, version: u64, state: State) -> Result<Self> {
        let both = state.protocol.clone().zip(state.metadata.clone());
        let (protocol, metadata) =
            both.ok_or_else(|| Error::data("its log lacks a protocol or metadata"))?;
        let config = Arc::new(Config::new(*protocol, *metadata)?);
        Ok(Self { root, version, state, config, table: OnceLock::new() })
    }

    /// Its rows. The table remembers what it has learned of the files.
    pub(crate) fn table(&self) -> Result<Arc<dyn Table>> {
        let files = || FileSet::new(&self.root, &self.config, self.state.files.iter().cloned());
        let description = || format!("delta {} at version {}", self.root.path, self.version);
        self.table
            .get_or_init(|| files().into_table(description()).map_err(|it| self.root.within(it)))
            .clone()
    }
}

impl State {
    /// Applies later `actions`. Of those for one file with one deletion vector, the last counts.
    pub(crate) fn apply(&mut self, root: &Root, mut actions: Vec<Action>) {
        let mut seen = AHashSet::with_capacity(actions.len());
        let counts = actions.iter().rev().map(|action| match (&action.add, &action.remove) {
            (Some(add), _) => seen.insert(key(root, &add.path, &add.deletion_vector)),
            (_, Some(remove)) => seen.insert(key(root, &remove.path, &remove.deletion_vector)),
            _ => true,
        });
        let mut counts = Vec::from_iter(counts);
        self.files.retain(|it| !seen.contains(&key(root, &it.add.path, &it.add.deletion_vector)));
        self.tombstones.retain(|it| !seen.contains(&key(root, &it.path, &it.deletion_vector)));
        drop(seen);
        actions.retain(|_| counts.pop() == Some(true));
        for action in actions {
            self.files.extend(action.add.map(LogFile::new));
            self.tombstones.extend(action.remove.map(Arc::from));
            self.applications.extend(action.txn.map(|it| (it.app_id.clone(), *it)));
            self.domains.extend(action.domain_metadata.map(|it| (it.domain.clone(), *it)));
            if action.protocol.is_some() {
                self.protocol = action.protocol;
            }
            if action.meta_data.is_some() {
                self.metadata = action.meta_data;
            }
        }
    }

    /// The rows of its checkpoint, without the tombstones from before `oldest`.
    pub(crate) fn actions(&self, oldest: i64) -> impl Iterator<Item = Action> {
        let none = Action::default;
        let first = [
            Action { protocol: self.protocol.clone(), ..none() },
            Action { meta_data: self.metadata.clone(), ..none() },
        ];
        let applications = self
            .applications
            .values()
            .map(move |it| Action { txn: Some(it.clone().into()), ..none() });
        let domains = self.domains.values().filter(|it| !it.removed);
        let domains =
            domains.map(move |it| Action { domain_metadata: Some(it.clone().into()), ..none() });
        let files = self.files.iter().map(|file| {
            let modification_time = file.add.modification_time.or(Some(0));
            Add { data_change: false, modification_time, ..Add::clone(&file.add) }.into()
        });
        let tombstones =
            self.tombstones.iter().filter(move |it| it.deletion_timestamp >= Some(oldest));
        let tombstones =
            tombstones.map(|it| Remove { data_change: false, ..Remove::clone(it) }.into());
        first.into_iter().chain(applications).chain(domains).chain(files).chain(tombstones)
    }
}

/// What identifies a file with its deleted rows.
pub(crate) type FileKey<'a> = (std::borrow::Cow<'a, str>, Option<(&'a str, Option<i32>)>);

pub(crate) fn key<'a>(
    root: &Root,
    uri: &'a str,
    vector: &'a Option<DeletionVector>,
) -> FileKey<'a> {
    (root.key(uri), vector.as_ref().map(|it| (&*it.path_or_inline_dv, it.offset)))
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "version {}", self.version)
    }
}

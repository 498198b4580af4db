//! One change to a table: new files, and then a commit that takes the next version.

mod conflicts;
mod data;

use std::sync::Arc;

use firesteel_catalog::Engine;
use firesteel_core::{Error, Result};
use firesteel_formats::{Location, Options};
use firesteel_plan::Plan;
use firesteel_plan::unresolved::Relation;
use serde_json::{Map, Value as Json, json};
use uuid::Uuid;

pub(crate) use self::conflicts::Reads;
pub(crate) use self::data::CHANGE_FOLDER;
use crate::actions::{Action, Add, AppTransaction};
use crate::config::Config;
use crate::config::properties::{APPEND_ONLY, CHECKPOINT_INTERVAL, COMMIT_TIMESTAMPS};
use crate::files::{FileSet, LogFile, Part};
use crate::log::Log;
use crate::snapshot::Snapshot;

const DEFAULT_CHECKPOINT_INTERVAL: i64 = 10;
/// How often a commit tries a version that is taken, and yet does not appear in the log.
const TRIES_OF_VERSION: usize = 100;

/// If it is dropped before its commit, it deletes the files that it wrote.
pub(crate) struct Transaction<'a> {
    pub log: &'a Log,
    pub engine: &'a dyn Engine,
    /// The version that it has read, unless it creates the table.
    pub base: Option<Arc<Snapshot>>,
    /// What the table will have.
    pub config: Arc<Config>,
    /// Parquet's options for its files.
    pub options: Options,
    pub application: Option<AppTransaction>,
    pub user_metadata: Option<String>,
    reads: Reads<'a>,
    actions: Vec<Action>,
    parameters: Map<String, Json>,
    metrics: Map<String, Json>,
    written: Vec<String>,
}

impl<'a> Transaction<'a> {
    pub(crate) fn begin(
        log: &'a Log,
        base: Option<Arc<Snapshot>>,
        engine: &'a dyn Engine,
    ) -> Result<Self> {
        let config =
            base.as_ref().map_or_else(|| Arc::new(Config::empty()), |base| base.config.clone());
        config.check_writable().map_err(|error| log.root.within(error))?;
        let (options, application, user_metadata, actions, parameters, metrics, written) =
            Default::default();
        let reads = Reads::Nothing;
        Ok(Self {
            log,
            engine,
            base,
            config,
            options,
            application,
            user_metadata,
            reads,
            actions,
            parameters,
            metrics,
            written,
        })
    }

    /// The files of the version that it has read.
    pub(crate) fn files(&self) -> &[Arc<LogFile>] {
        self.base.as_ref().map_or(&[], |base| &base.state.files)
    }

    /// Some files, with the columns that the table will have.
    pub(crate) fn file_set(&self, parts: impl IntoIterator<Item = impl Into<Part>>) -> FileSet {
        FileSet::new(&self.log.root, &self.config, parts)
    }

    /// The rows of the version that it has read.
    pub(crate) fn rows(&self) -> Result<Relation> {
        self.file_set(self.files().iter().cloned()).into_relation()
    }

    pub(crate) fn change_config(
        &mut self,
        change: impl FnOnce(&mut Config) -> Result<()>,
    ) -> Result<()> {
        let mut config = Config::clone(&self.config);
        change(&mut config)?;
        config.settle(self.base.as_ref().map(|base| &*base.config))?;
        self.config = Arc::new(config);
        Ok(())
    }

    /// Notes what its result depends on, unless that is all of the table already.
    pub(crate) fn depend_on(&mut self, reads: Reads<'a>) {
        if !matches!(self.reads, Reads::All) {
            self.reads = reads;
        }
    }

    /// Analyzes one of its inputs, and notes whether that reads the table too.
    pub(crate) fn analyze(&mut self, input: &Relation) -> Result<Plan> {
        let (plan, tables) = self.engine.analyze_with_tables(input)?;
        let own = Location::of(&self.log.root.path)?;
        let mut locations = tables.iter().flat_map(|table| table.locations());
        if locations.any(|location| Location::of(&location).is_ok_and(|it| it == own)) {
            self.reads = Reads::All;
        }
        Ok(plan)
    }

    pub(crate) fn add(&mut self, file: Add) {
        self.actions.push(file.into());
    }

    pub(crate) fn remove(&mut self, file: &LogFile, data_change: bool) {
        self.actions.push(file.add.removal(data_change).into());
    }

    /// Says how the command was given, for the history.
    pub(crate) fn parameter(&mut self, name: &str, value: impl ToString) {
        self.parameters.insert(name.to_owned(), value.to_string().into());
    }

    /// Says what the command did, for the history.
    pub(crate) fn metric(&mut self, name: &str, count: u64) {
        self.metrics.insert(name.to_owned(), count.to_string().into());
    }

    /// Whether `snapshot` has this write already, by its application's version.
    pub(crate) fn is_repeated_in(&self, snapshot: &Snapshot) -> bool {
        let is_done = |own: &AppTransaction| {
            snapshot.state.applications.get(&own.app_id).is_some_and(|it| it.version >= own.version)
        };
        self.application.as_ref().is_some_and(is_done)
    }

    /// Commits after whatever has been committed meanwhile, unless that conflicts. If nothing would
    /// change, there is no commit.
    pub(crate) fn commit(mut self, operation: &str) -> Result<()> {
        let actions = self.all_actions()?;
        if actions.is_empty() {
            return Ok(());
        }
        let mut body = Vec::new();
        actions.iter().try_for_each(|action| action.write(&mut body))?;
        let mut checked = self.base.as_ref().map(|base| base.version);
        let mut tries = 0;
        let version = loop {
            self.engine.runtime().check_cancelled()?;
            let latest = self.log.latest()?;
            if latest.as_ref().is_some_and(|latest| self.is_repeated_in(latest)) {
                return Ok(());
            }
            self.check_conflicts(&actions, checked, latest.as_deref())?;
            let latest = latest.map(|latest| latest.version);
            (tries, checked) = (if latest == checked { tries + 1 } else { 1 }, latest);
            let (version, mut json) = (checked.map_or(0, |last| last + 1), Vec::new());
            self.commit_info(operation, &actions, checked)?.write(&mut json)?;
            json.extend(&body);
            // After an error the commit may be there, so its files must stay.
            let written = std::mem::take(&mut self.written);
            let create = || self.log.root.storage.create(&self.log.commit_path(version), &json);
            if self.engine.runtime().supervise(create)? {
                break version;
            }
            self.written = written;
            if tries == TRIES_OF_VERSION {
                let why = "something that is no commit has that name; remove it";
                return Err(Error::io(
                    format_args!("write {}", self.log.commit_path(version)),
                    why,
                ));
            }
        };
        let interval =
            self.config.number(CHECKPOINT_INTERVAL).unwrap_or(DEFAULT_CHECKPOINT_INTERVAL);
        if version > 0 && version.is_multiple_of(interval.max(1) as u64) {
            self.checkpoint(version).unwrap_or_else(|error| {
                let notice = format!(
                    "version {version} is committed, but has no checkpoint: {}",
                    error.message()
                );
                self.log.root.session.context.notices.push(notice);
            });
        }
        Ok(())
    }

    fn checkpoint(&self, version: u64) -> Result<()> {
        let latest = self.log.existing()?;
        let snapshot = if latest.version == version { latest } else { self.log.at(version)? };
        self.log.write_checkpoint(&snapshot)
    }

    fn all_actions(&mut self) -> Result<Vec<Action>> {
        let (old, new) = (self.base.as_ref().map(|base| &base.config), &self.config);
        let removes_rows =
            self.actions.iter().any(|it| it.remove.as_ref().is_some_and(|it| it.data_change));
        if removes_rows && old.into_iter().chain([new]).any(|config| config.is_on(APPEND_ONLY)) {
            let message = format_args!("rows can only be added while it has `{APPEND_ONLY}`");
            return Err(self.log.root.within(Error::analysis(message)));
        }
        let protocol =
            Some(new.protocol.clone()).filter(|it| old.is_none_or(|old| old.protocol != *it));
        let meta_data =
            Some(new.metadata.clone()).filter(|it| old.is_none_or(|old| old.metadata != *it));
        let first = [
            Action { protocol: protocol.map(Box::new), ..Action::default() },
            Action { meta_data: meta_data.map(Box::new), ..Action::default() },
            Action { txn: self.application.clone().map(Box::new), ..Action::default() },
        ];
        let first = first.into_iter().filter(|action| *action != Action::default());
        Ok(first.chain(std::mem::take(&mut self.actions)).collect())
    }

    fn commit_info(
        &self,
        operation: &str,
        actions: &[Action],
        previous: Option<u64>,
    ) -> Result<Action> {
        let (now, keeps_times) = (crate::now(), self.config.is_on(COMMIT_TIMESTAMPS));
        let earlier =
            previous.filter(|_| keeps_times).map(|it| self.log.own_time(it)).transpose()?;
        let time = earlier.flatten().map_or(now, |earlier| now.max(earlier.saturating_add(1)));
        let is_blind =
            matches!(self.reads, Reads::Nothing) && actions.iter().all(|it| it.remove.is_none());
        let info = json!({
            "inCommitTimestamp": keeps_times.then_some(time),
            "timestamp": time,
            "operation": operation,
            "operationParameters": self.parameters,
            "operationMetrics": self.metrics,
            "readVersion": self.base.as_ref().map(|base| base.version),
            "isolationLevel": "Serializable",
            "isBlindAppend": is_blind,
            "userMetadata": self.user_metadata,
            "engineInfo": concat!("Firesteel/", env!("CARGO_PKG_VERSION")),
            "txnId": Uuid::new_v4().to_string(),
        });
        Ok(Action { commit_info: Some(info), ..Action::default() })
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // `VACUUM` takes whatever stays.
        _ = self.log.root.storage.delete(&self.written);
    }
}

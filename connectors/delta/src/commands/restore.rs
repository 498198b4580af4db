//! `RESTORE`: a new version with the files and the metadata of an earlier one.

use std::sync::Arc;

use ahash::AHashSet;
use firesteel_catalog::{Engine, table_of};
use firesteel_core::{DataType, Error, Result, Value};
use firesteel_plan::unresolved::{Expression, RelationKind};

use super::step;
use crate::actions::Add;
use crate::config::Config;
use crate::config::properties::is_of_commit_timestamps;
use crate::files::LogFile;
use crate::log::{Log, Root};
use crate::snapshot::{Snapshot, key};
use crate::transaction::{Reads, Transaction};

pub(crate) fn restore(
    log: &Log,
    option: &str,
    moment: &Expression,
    engine: &dyn Engine,
) -> Result<()> {
    let one_row = table_of([("row", DataType::Int32)], &[vec![Value::Null]])?;
    let moment =
        engine.collect(step(RelationKind::Project(one_row, vec![moment.clone()])))?.remove(0);
    let moment = Value::read(&moment, &DataType::from_arrow(moment.data_type())?, 0);
    let version = log.version_at(log.moment(&moment, Some(option == "timestampAsOf"))?)?;
    let (old, current) = (log.at(version)?, log.existing()?);
    let mut transaction = Transaction::begin(log, Some(current.clone()), engine)?;

    // A protocol is never lowered, and no column id is used twice.
    let mut config =
        Config { protocol: current.config.protocol.clone(), ..Config::clone(&old.config) };
    let is_of_log = |key: &String| key.ends_with("maxColumnId") || is_of_commit_timestamps(key);
    config.metadata.configuration.retain(|key, _| !is_of_log(key));
    let kept = current.config.metadata.configuration.iter().filter(|(key, _)| is_of_log(key));
    config.metadata.configuration.extend(kept.map(|(key, value)| (key.clone(), value.clone())));
    transaction.config = Arc::new(config);

    let (restored, removed) = (only_in(&old, &current), only_in(&current, &old));
    let runtime = &log.root.session.context.runtime;
    runtime.map(restored.len(), |at| check_is_there(&log.root, &restored[at].add, version))?;
    removed.iter().for_each(|file| transaction.remove(file, true));
    restored
        .iter()
        .for_each(|file| transaction.add(Add { data_change: true, ..Add::clone(&file.add) }));
    transaction.parameter("version", version);
    transaction.metric("numRestoredFiles", restored.len() as u64);
    transaction.metric("numRemovedFiles", removed.len() as u64);
    transaction.depend_on(Reads::All);
    transaction.commit("RESTORE")
}

fn only_in<'s>(snapshot: &'s Snapshot, other: &'s Snapshot) -> Vec<&'s Arc<LogFile>> {
    let key =
        |file: &'s Arc<LogFile>| key(&snapshot.root, &file.add.path, &file.add.deletion_vector);
    let shared = AHashSet::from_iter(other.state.files.iter().map(key));
    snapshot.state.files.iter().filter(|file| !shared.contains(&key(file))).collect()
}

fn check_is_there(root: &Root, file: &Add, version: u64) -> Result<()> {
    let vector =
        file.deletion_vector.as_ref().map(|vector| vector.path(root)).transpose()?.flatten();
    for path in vector.into_iter().chain([root.path_of(&file.path)]) {
        if !root.storage.exists(&path)? {
            return Err(Error::data(format_args!(
                "version {version} cannot be restored, as {path} has been deleted"
            )));
        }
    }
    Ok(())
}

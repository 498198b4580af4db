//! `VACUUM`, which deletes the files that no version within the retention needs.

use std::collections::BTreeSet;

use firesteel_catalog::{Engine, table_of};
use firesteel_core::{DataType, Error, Result};
use firesteel_formats::Location;
use firesteel_formats::table_format::join;
use firesteel_plan::unresolved::Relation;

use crate::actions::Remove;
use crate::config::properties::{FILE_RETENTION, HOUR};
use crate::log::{Log, Root};
use crate::snapshot::Snapshot;

const RETENTION_CHECK: &str = "spark.databricks.delta.retentionDurationCheck.enabled";

/// A dry run gives the paths instead.
pub(crate) fn vacuum(
    log: &Log,
    retained_hours: Option<f64>,
    is_dry_run: bool,
    engine: &dyn Engine,
) -> Result<Option<Relation>> {
    let start = crate::now();
    let snapshot = log.existing()?;
    snapshot.config.protocol.check_writable().map_err(|error| log.root.within(error))?;
    let safe = snapshot.config.retention(FILE_RETENTION)?;
    let retention = retained_hours.map_or(safe, |hours| (hours * HOUR as f64) as i64);
    if retention < safe
        && !engine.setting(RETENTION_CHECK).is_some_and(|it| it.eq_ignore_ascii_case("false"))
    {
        return Err(Error::analysis(format_args!(
            "under {} hours, VACUUM could delete files that a reader or a writer still uses; if there are \
             none, first SET {RETENTION_CHECK} = false",
            safe / HOUR
        )));
    }
    let oldest = start.saturating_sub(retention);
    let needed = needed_files(log, &snapshot, oldest, retention > safe)?;
    let mut unused = Vec::new();
    for path in engine.runtime().supervise(|| files_before(&log.root, oldest))? {
        if !needed.contains(&Location::of(&path)?) {
            unused.push(path);
        }
    }
    if is_dry_run {
        let rows = Vec::from_iter(unused.into_iter().map(|path| vec![path.into()]));
        return table_of([("path", DataType::String)], &rows).map(Some);
    }
    log.root.storage.delete(&unused).map(|()| None)
}

/// The files of the versions since `oldest`. If that `is_before_tombstones`, the commits say which.
fn needed_files(
    log: &Log,
    snapshot: &Snapshot,
    oldest: i64,
    is_before_tombstones: bool,
) -> Result<BTreeSet<Location>> {
    let mut removed = Vec::from_iter(snapshot.state.tombstones.iter().map(|it| Remove::clone(it)));
    if is_before_tombstones {
        for (version, _) in log.commit_times()?.into_iter().filter(|(_, time)| *time >= oldest) {
            removed.extend(log.commit(version)?.into_iter().filter_map(|it| Some(*it.remove?)));
        }
    }
    let removed = removed.iter().filter(|it| it.deletion_timestamp > Some(oldest));
    let live = snapshot.state.files.iter().map(|file| (&file.add.path, &file.add.deletion_vector));
    let mut needed = BTreeSet::new();
    for (uri, vector) in live.chain(removed.map(|it| (&it.path, &it.deletion_vector))) {
        let vector = vector.as_ref().map(|vector| vector.path(&log.root)).transpose()?.flatten();
        for path in vector.into_iter().chain([log.root.path_of(uri)]) {
            needed.insert(Location::of(&path)?);
        }
    }
    Ok(needed)
}

/// The table's data files and deletion vectors that were written by `time`. Files of other kinds, hidden
/// folders and tables within the table are not its own.
fn files_before(root: &Root, time: i64) -> Result<Vec<String>> {
    let is_own = |name: &str| name.ends_with(".parquet") || name.starts_with("deletion_vector_");
    let mut found = Vec::new();
    root.walk(|folder, files, folders| {
        if folder != root.path && folders.iter().any(|name| name == "_delta_log") {
            return Ok(false);
        }
        let files = files.iter().filter(|file| file.modified() <= time && is_own(&file.name));
        found.extend(files.map(|file| join(folder, &file.name)));
        Ok(true)
    })?;
    found.sort_unstable();
    Ok(found)
}

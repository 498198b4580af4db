//! The rows that some versions inserted, deleted and updated.
//!
//! A commit that rewrites files lists its changes in files of their own. For any other, they are the
//! files that it adds and removes.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::{DataType, Error, Field, Result, Schema, TimeUnit, Value};
use firesteel_formats::table_format::{DataFiles, RowSelection};
use firesteel_functions::cast::is_lossless;

use crate::actions::{Action, Add, Remove};
use crate::config::Config;
use crate::config::properties::CHANGE_FEED;
use crate::files::{FileSet, LogFile, Part};
use crate::log::{Log, Moment};

pub(crate) const CHANGE_TYPE: &str = "_change_type";
pub(crate) const FEED_COLUMNS: [(&str, DataType); 3] = [
    (CHANGE_TYPE, DataType::String),
    ("_commit_version", DataType::Int64),
    ("_commit_timestamp", DataType::TIMESTAMP),
];

/// The first and the last commit, which is the latest unless it is given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: Moment,
    pub end: Option<Moment>,
}

pub(crate) fn read(log: &Log, Span { start, end }: Span) -> Result<DataFiles> {
    let (latest, times) = (log.existing()?, log.commit_times()?);
    let last =
        end.map(|end| log.version_at(end)).transpose()?.unwrap_or(u64::MAX).min(latest.version);
    let first = match start {
        Moment::Version(version) => version,
        Moment::Time(time) => {
            times.iter().find(|it| it.1 >= time).map_or(latest.version + 1, |it| it.0)
        }
    };
    if first > last {
        let message =
            format_args!("the change feed would start at version {first}, after its end at {last}");
        return Err(log.root.within(Error::analysis(message)));
    }
    let config =
        if last == latest.version { latest.config.clone() } else { log.at(last)?.config.clone() };
    check_recorded(log, &log.at(first)?.config, &config, first)?;

    let (width, mut parts) = (config.fields.len(), Vec::new());
    let times = AHashMap::from_iter(times);
    for version in first..=last {
        let actions = log.commit(version)?;
        if let Some(metadata) = actions.iter().find_map(|action| action.meta_data.clone()) {
            check_recorded(
                log,
                &Config::new(config.protocol.clone(), *metadata)?,
                &config,
                version,
            )?;
            // The rows that it removes have the columns of the version before.
            let removes_rows = |it: &Action| it.remove.as_ref().is_some_and(|it| it.data_change);
            if version == first && first > 0 && actions.iter().any(removes_rows) {
                check_columns(log, &log.at(first - 1)?.config, &config, first - 1)?;
            }
        }
        let micros = times.get(&version).map(|millis| millis.saturating_mul(1000));
        let time = micros.map_or(Value::Null, |micros| Value::Timestamp(micros, TimeUnit::Micros));
        parts.extend(changes(log, version, actions)?.into_iter().map(|(mut part, kind)| {
            part.constants =
                vec![(width + 1, Value::Int64(version as i64)), (width + 2, time.clone())];
            part.constants.extend(kind.map(|kind| (width, kind.into())));
            part
        }));
    }
    let description = format!("changes of delta {} in versions {first} to {last}", log.root.path);
    FileSet::new(&log.root, &config, parts).with_columns(description, FEED_COLUMNS.map(Field::from))
}

/// Fails unless the changes of `version`, which has `config`, are there to be read as `last` says.
fn check_recorded(log: &Log, config: &Config, last: &Config, version: u64) -> Result<()> {
    if config.is_on(CHANGE_FEED) {
        return check_columns(log, config, last, version);
    }
    Err(log.root.within(Error::analysis(format_args!(
        "version {version} recorded no changes; set `{CHANGE_FEED}`, and read from then on"
    ))))
}

fn check_columns(log: &Log, config: &Config, last: &Config, version: u64) -> Result<()> {
    let layout = |config: &Config| -> Result<_> {
        let fields = config.fields.iter().map(|field| field.physical(config.column_mapping()));
        let fields = fields.collect::<Result<Schema>>()?;
        let partitions =
            config.partition_positions()?.into_iter().map(|at| fields[at].name.clone());
        Ok((Vec::from_iter(partitions), DataType::Struct(fields)))
    };
    let (old, new) = (layout(config)?, layout(last)?);
    if old.0 == new.0 && holds(&new.1, &old.1) {
        return Ok(());
    }
    Err(log.root.within(Error::analysis(format_args!(
        "its columns were dropped or replaced after version {version}; read up to that change, or after it"
    ))))
}

/// Whether `new` is `old`, but for added members and widened types.
fn holds(new: &DataType, old: &DataType) -> bool {
    use DataType::{Array, Date, Map, Struct, TimestampNtz};
    match (new, old) {
        (Struct(new), Struct(old)) => old.iter().all(|member| {
            new.position(&member.name)
                .is_some_and(|at| holds(&new[at].data_type, &member.data_type))
        }),
        (Array(new), Array(old)) => holds(new, old),
        (Map(new_key, new), Map(old_key, old)) => holds(new_key, old_key) && holds(new, old),
        (TimestampNtz(_), Date) => true,
        _ => new == old || new.is_numeric() && old.is_numeric() && is_lossless(old, new),
    }
}

/// The parts of files that hold the changes of a commit, each with its kind unless it stores that.
fn changes(
    log: &Log,
    version: u64,
    actions: Vec<Action>,
) -> Result<Vec<(Part, Option<&'static str>)>> {
    if actions.iter().any(|action| action.cdc.is_some()) {
        let files = actions.into_iter().filter_map(|action| action.cdc);
        return Ok(files.map(|file| (LogFile::new(file).into(), None)).collect());
    }
    let (root, mut parts) = (&log.root, Vec::new());
    let added =
        actions.iter().filter_map(|action| action.add.as_deref()).filter(|add| add.data_change);
    let mut unpaired = AHashMap::from_iter(added.clone().map(|add| (root.key(&add.path), add)));
    let removed = actions.iter().filter_map(|it| it.remove.as_deref()).filter(|it| it.data_change);
    for old in removed_files(log, version, &Vec::from_iter(removed))? {
        let pair = unpaired.remove(&*root.key(&old.path));
        let old = LogFile::new(old);
        let Some(new) = pair else {
            parts.push((old.into(), Some("delete")));
            continue;
        };
        // Only its deletion vector has changed.
        let new = LogFile::new(new.clone());
        let (before, after) = (old.deleted(root)?, new.deleted(root)?);
        for (rows, kind) in [(&*after - &*before, "delete"), (&*before - &*after, "insert")] {
            let selection = (!rows.is_empty()).then(|| RowSelection::Only(Arc::new(rows)));
            parts.extend(
                selection
                    .map(|it| (Part { selection: Some(it), ..new.clone().into() }, Some(kind))),
            );
        }
    }
    let added = added.filter(|add| unpaired.contains_key(&root.key(&add.path)));
    parts.extend(added.map(|add| (LogFile::new(add.clone()).into(), Some("insert"))));
    Ok(parts)
}

/// A removal may name no more than its path. The version before then has the rest.
fn removed_files(log: &Log, version: u64, removed: &[&Remove]) -> Result<Vec<Add>> {
    if let Some(files) = removed.iter().map(|remove| remove.file()).collect() {
        return Ok(files);
    }
    let (root, before) = (&log.root, log.at(version.saturating_sub(1))?);
    let files = before.state.files.iter().map(|file| (root.key(&file.add.path), &*file.add));
    let files = AHashMap::from_iter(files);
    let find = |remove: &&Remove| {
        let key = root.key(&remove.path);
        let unknown =
            || Error::data(format_args!("version {version} removes {key}, which it does not have"));
        files.get(&*key).map(|&file| file.clone()).ok_or_else(|| root.within(unknown()))
    };
    removed.iter().map(find).collect()
}

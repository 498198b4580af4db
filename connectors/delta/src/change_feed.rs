//! The rows that some versions inserted, deleted and updated.
//!
//! A commit that rewrites files lists its changes in files of their own. For any other, they are the
//! files that it adds and removes.

use std::sync::Arc;

use ahash::AHashMap;
use firesteel_core::{DataType, Error, Field, Result, TimeUnit, Value};
use firesteel_formats::table_format::{DataFiles, RowSelection};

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
                &Config::new(config.protocol.clone(), metadata)?,
                &config,
                version,
            )?;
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

/// Fails unless the changes of `version`, which has `config`, can be read with the columns of `last`.
fn check_recorded(log: &Log, config: &Config, last: &Config, version: u64) -> Result<()> {
    let names = |config: &Config| {
        let mapping = config.column_mapping();
        Vec::from_iter(config.fields.iter().map(|field| field.physical_name(mapping).to_owned()))
    };
    let partitions = |config: &Config| {
        let names = names(config);
        config
            .partition_positions()
            .map(|all| Vec::from_iter(all.into_iter().map(|at| names[at].clone())))
    };
    let kept = names(last);
    let problem = if !config.is_on(CHANGE_FEED) {
        format!("version {version} recorded no changes; set `{CHANGE_FEED}`, and read from then on")
    } else if names(config).iter().any(|name| !kept.contains(name))
        || partitions(config)? != partitions(last)?
    {
        format!(
            "its columns were dropped or replaced after version {version}; read up to that change, or from it"
        )
    } else {
        return Ok(());
    };
    Err(log.root.within(Error::analysis(problem)))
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
        actions.iter().filter_map(|action| action.add.as_ref()).filter(|add| add.data_change);
    let mut unpaired = AHashMap::from_iter(added.clone().map(|add| (root.key(&add.path), add)));
    for remove in actions.iter().filter_map(|it| it.remove.as_ref()).filter(|it| it.data_change) {
        let old = LogFile::new(removed_file(log, version, remove)?);
        let Some(new) = unpaired.remove(&root.key(&remove.path)) else {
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

fn removed_file(log: &Log, version: u64, remove: &Remove) -> Result<Add> {
    if let Some(file) = remove.file() {
        return Ok(file);
    }
    let (before, key) = (log.at(version.saturating_sub(1))?, log.root.key(&remove.path));
    let file = before.state.files.iter().find(|file| log.root.key(&file.add.path) == key);
    let unknown =
        || Error::data(format_args!("version {version} removes {key}, which it does not have"));
    file.map(|file| file.add.clone()).ok_or_else(|| log.root.within(unknown()))
}

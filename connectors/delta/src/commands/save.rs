//! Creating a table, appending to it and overwriting it.

use ahash::AHashSet;
use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{Write, WriteKind, conform};
use firesteel_core::{Error, ErrorKind, Result, Schema, same_name};
use firesteel_formats::Options;
use firesteel_formats::table_format::{ListedFile, join};
use firesteel_plan::unresolved::{Expression, RelationKind};
use firesteel_sql::{Constraint, Merge, MergeAction, SqlExpression, TableDefinition};
use serde_json::json;

use super::expressions::check_expressions;
use super::merge::Changes;
use super::{BUILD, at, named, step, text_of};
use crate::actions::{Add, AppTransaction};
use crate::change_feed::CHANGE_TYPE;
use crate::config::properties::is_of_commit_timestamps;
use crate::config::schema;
use crate::files::{FileSet, LogFile};
use crate::log::Log;
use crate::transaction::{Reads, Transaction};

pub(crate) fn save(log: &Log, write: &Write, engine: &dyn Engine) -> Result<()> {
    let transaction = Transaction::begin(log, log.latest()?, engine)?;
    let creates = transaction.base.is_none();
    match attempt(transaction, write) {
        // Another writer has created the table, so the mode now says what to do.
        Err(error) if creates && error.kind() == ErrorKind::Conflict => {
            attempt(Transaction::begin(log, log.latest()?, engine)?, write)
        }
        outcome => outcome,
    }
}

fn attempt(mut transaction: Transaction<'_>, write: &Write) -> Result<()> {
    let (mut definition, mut options) = (write.definition.clone(), write.options.clone());
    definition.properties.extend(options.with_prefix("delta."));
    take_options(&mut transaction, options)?;
    match (&transaction.base, &write.mode) {
        (Some(base), _) if transaction.is_repeated_in(base) => return Ok(()),
        (Some(_), WriteKind::CreateIfMissing) => return Ok(()),
        (Some(_), WriteKind::Create) => {
            let why = "it exists; choose the mode overwrite, append or ignore, or add OR REPLACE";
            return Err(Error::io(format_args!("write {}", transaction.log.root.path), why));
        }
        (None, _) if write.rows.is_none() && definition.columns.is_empty() => {
            return transaction.log.existing().map(drop);
        }
        (None, _) => refuse_foreign_files(transaction.log)?,
        _ => {}
    }
    let given = write.rows.as_ref().map(|rows| transaction.analyze(rows)).transpose()?;
    let given = given.map(|plan| plan.schema()).unwrap_or_default();
    let operation = define(&mut transaction, write, definition, &given)?;

    check_expressions(&transaction)?;
    let mut table = transaction.config.definition()?;
    let replaced = match &write.mode {
        WriteKind::Overwrite(Some(condition)) => Some(condition),
        _ => None,
    };
    table.constraints.extend(replaced.map(|condition| {
        let text = Some(text_of(condition))
            .filter(|text| !text.is_empty())
            .unwrap_or("the partition".into());
        Constraint {
            name: "replaceWhere".into(),
            condition: SqlExpression { text, expression: condition.clone() },
        }
    }));
    let rows =
        write.rows.clone().map(|rows| conform(rows, &given, &table, write.policy)).transpose()?;
    let (files, count) =
        rows.map(|rows| transaction.write(rows, true)).transpose()?.unwrap_or_default();
    transaction.metric("numFiles", files.len() as u64);
    transaction.metric("numOutputRows", count);
    transaction.metric("numOutputBytes", files.iter().map(|file| file.size as u64).sum());
    match (&write.mode, replaced) {
        (_, Some(condition)) => replace_where(&mut transaction, condition, files)?,
        (WriteKind::Append | WriteKind::Create | WriteKind::CreateIfMissing, _) => {}
        (WriteKind::OverwritePartitions, _) if !table.partition_by.is_empty() => {
            remove_partitions_of(&mut transaction, files)?;
        }
        _ => {
            transaction.depend_on(Reads::All);
            transaction.files().to_vec().iter().for_each(|file| transaction.remove(file, true));
        }
    }
    transaction.commit(operation)
}

/// Leaves Parquet's own options for the files.
fn take_options(transaction: &mut Transaction<'_>, mut options: Options) -> Result<()> {
    transaction.user_metadata = options.text(&["userMetadata"]);
    let version = options.parse(&["txnVersion"], "a whole number", |text| text.parse().ok())?;
    transaction.application = match (options.text(&["txnAppId"]), version) {
        (Some(app_id), Some(version)) => {
            Some(AppTransaction { app_id, version, last_updated: Some(crate::now()) })
        }
        (None, None) => None,
        _ => return Err(Error::analysis("the options `txnAppId` and `txnVersion` go together")),
    };
    transaction.options = options;
    Ok(())
}

/// A new table would hide the rows of a folder's other files, and `VACUUM` would delete those.
fn refuse_foreign_files(log: &Log) -> Result<()> {
    // Data files that are no older than this are those of a first write that failed, or is under way.
    const MARKER: &str = ".firesteel-created";
    let root = &log.root;
    root.walk(|folder, files, _| {
        if files.is_empty() {
            return Ok(true);
        }
        let (in_log, _) = root.storage.list_with_folders(&root.log_folder())?;
        let start = in_log.iter().find(|file| file.name == MARKER).map(ListedFile::modified);
        let is_own = |file: &ListedFile| {
            file.name.starts_with("part-") && start.is_some_and(|start| file.modified() >= start)
        };
        match files.iter().find(|file| !is_own(file)) {
            Some(file) if log.latest()?.is_none() => {
                let path = join(folder, &file.name);
                let why = format!("it holds {path}, and is no Delta table; choose an empty folder");
                Err(Error::io(format_args!("write {}", root.path), why))
            }
            found => Ok(found.is_none()),
        }
    })?;
    root.storage.create(&root.in_log(MARKER), &[]).map(drop)
}

/// Gives the table the definition that it is to have, and names the operation.
fn define(
    transaction: &mut Transaction<'_>,
    write: &Write,
    mut table: TableDefinition,
    given: &Schema,
) -> Result<&'static str> {
    let is_statement = !table.columns.is_empty();
    let old_partitions = transaction.config.metadata.partition_columns.clone();
    if transaction.base.is_none()
        || matches!(write.mode, WriteKind::Replace | WriteKind::OverwriteSchema)
    {
        if !is_statement {
            table.columns = TableDefinition::from(given).columns;
        }
        if table.partition_by.is_empty() && matches!(write.mode, WriteKind::OverwriteSchema) {
            let kept = old_partitions.iter().filter(|name| given.position(name).is_some());
            table.partition_by = kept.map(|name| name.as_str().into()).collect();
        }
        transaction.change_config(|config| {
            if matches!(write.mode, WriteKind::Replace) {
                config.metadata.description = None;
                // These say how the log and the files of earlier versions are read.
                let lasts = |key: &str| {
                    key.starts_with("delta.columnMapping.") || is_of_commit_timestamps(key)
                };
                config.metadata.configuration.retain(|key, _| lasts(key));
            }
            config.define(&table)
        })?;
    } else {
        let (new, old) = (&table.partition_by, &old_partitions);
        if !new.is_empty()
            && (new.len() != old.len() || new.iter().zip(old).any(|(a, b)| !same_name(a, b)))
        {
            return Err(Error::analysis(format_args!(
                "new rows must be partitioned by ({})",
                old.join(", ")
            )));
        }
        let added = if write.merges_schema { &given[..] } else { &[] };
        transaction.change_config(|config| {
            config.set_properties(&table.properties)?;
            schema::merge(&mut config.fields, added)
        })?;
    }
    transaction.parameter("partitionBy", json!(transaction.config.metadata.partition_columns));
    let mode = match write.mode {
        WriteKind::Append => "Append",
        WriteKind::Create => "ErrorIfExists",
        WriteKind::CreateIfMissing => "Ignore",
        _ => "Overwrite",
    };
    transaction.parameter("mode", mode);
    Ok(match (is_statement, matches!(write.mode, WriteKind::Replace), write.rows.is_some()) {
        (false, _, true) => "WRITE",
        (false, _, false) => "TRUNCATE",
        (true, false, false) => "CREATE TABLE",
        (true, false, true) => "CREATE TABLE AS SELECT",
        (true, true, false) => "CREATE OR REPLACE TABLE",
        (true, true, true) => "CREATE OR REPLACE TABLE AS SELECT",
    })
}

/// Deletes the old rows that meet `condition`. The `new` files have been added.
fn replace_where(
    transaction: &mut Transaction<'_>,
    condition: &Expression,
    new: Vec<Add>,
) -> Result<()> {
    transaction.parameter("predicate", text_of(condition));
    let deletion = Merge::without_source(vec![], Some(condition.clone()), MergeAction::Delete);
    let outcome = Changes::new(transaction, deletion)?.apply(transaction)?;
    transaction.metric("numDeletedRows", outcome.deleted);
    if !outcome.has_change_files {
        return Ok(());
    }
    // Beside change files, the added ones no longer speak for themselves.
    let kind = named(BUILD.text("insert"), CHANGE_TYPE);
    let columns = (0..transaction.config.fields.len()).map(at).chain([kind]).collect();
    let inserted = transaction.file_set(new.into_iter().map(LogFile::new)).into_relation()?;
    transaction.write_changes(step(RelationKind::Project(inserted, columns)))
}

fn remove_partitions_of(transaction: &mut Transaction<'_>, new: Vec<Add>) -> Result<()> {
    let replaced =
        AHashSet::from_iter(transaction.file_set(new.into_iter().map(LogFile::new)).partitions()?);
    let old = transaction.files().to_vec();
    for (file, partition) in old.iter().zip(transaction.file_set(old.clone()).partitions()?) {
        if replaced.contains(&partition) {
            transaction.remove(file, true);
        }
    }
    let has_any =
        move |files: FileSet| Ok(files.partitions()?.iter().any(|it| replaced.contains(it)));
    transaction.depend_on(Reads::Some(Box::new(has_any)));
    Ok(())
}

//! Creates tables and appends to them.

mod commit;
mod data;
mod definition;
mod metrics;
mod required;
mod snapshot;

use std::path::Path;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{Write, WriteKind};
use firesteel_core::{Error, Result};
use firesteel_sql::TableDefinition;

use self::commit::Append;
use self::data::DataWrite;
pub(crate) use self::definition::{NewTable, definition};
use crate::table::IcebergTable;

pub(crate) fn save(table: &IcebergTable, mut write: Write, engine: &dyn Engine) -> Result<()> {
    let operations = &table.operations;
    let existing = operations.current()?;
    // There are no rows for the condition to replace, but it would have to be checked.
    let has_condition = matches!(write.mode, WriteKind::Overwrite(Some(_)));
    if (existing.is_some() || has_condition) && !appends_to_existing(table, &write)? {
        return Ok(());
    }
    let given = write.rows.as_ref().map(|rows| engine.analyze_with_tables(rows)).transpose()?;
    let given = given.map(|(plan, _)| plan.schema());
    let state = match existing {
        Some(state) => state,
        None => {
            if write.definition.columns.is_empty() {
                let given = given.as_ref().ok_or_else(|| table.missing())?;
                write.definition.columns = TableDefinition::from(given).columns;
            }
            let new = NewTable::new(&write.definition)?;
            check_folders(|key| new.properties.get(key).map(String::as_str))?;
            if write.rows.is_none() {
                write.options.clone().finish("creating an Iceberg table")?;
                return match operations.create(&new)? {
                    true => Ok(()),
                    false => appends_to_existing(table, &write).map(drop),
                };
            }
            match operations.stage(&new)? {
                Some(staged) => staged,
                None if !appends_to_existing(table, &write)? => return Ok(()),
                None => operations.current()?.ok_or_else(|| table.missing())?,
            }
        }
    };
    let Some((rows, given)) = write.rows.clone().zip(given) else { return Ok(()) };
    operations.check_writable(&state)?;
    check_folders(|key| state.metadata.property(key))?;
    let data = DataWrite::new(&state, &write)?;
    engine.write_rows(&data.rows(rows, &given, write.policy)?, &operations.locations(), &|rows| {
        let files = data.write(rows)?;
        Append { table, write: &write, data: &data, files }.commit()
    })
}

/// Metadata has the paths of files as they were given, so none may depend on the working directory.
fn check_folders<'a>(property: impl Fn(&str) -> Option<&'a str>) -> Result<()> {
    let is_relative = |path: &str| !path.contains(":/") && !Path::new(path).has_root();
    for key in ["write.data.path", "write.metadata.path"] {
        if property(key).is_some_and(is_relative) {
            return Err(Error::analysis(format_args!("`{key}` must be an absolute path or a URL")));
        }
    }
    Ok(())
}

/// Whether `write` adds its rows to a table that exists. If not, it does nothing or it fails.
fn appends_to_existing(table: &IcebergTable, write: &Write) -> Result<bool> {
    let operation = match write.mode {
        WriteKind::Append => return Ok(true),
        WriteKind::CreateIfMissing => return Ok(false),
        WriteKind::Create => {
            let message = format_args!("{table} exists already; append to it, or choose another");
            return Err(Error::analysis(message));
        }
        WriteKind::Replace => "REPLACE TABLE",
        WriteKind::Overwrite(None) if write.rows.is_none() => "TRUNCATE",
        _ => "an overwrite",
    };
    Err(Error::unsupported(format_args!("{operation} on {table}")))
}

//! Recognizes the tables whose files a log governs. Their folders also hold deleted and uncommitted
//! files, and their readers never see a file that the log does not name.

mod spark;

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_exec::io_step;

pub(super) use self::spark::SinkLog;
use super::{Snapshot, Store, ancestors, base_name, below, join, parent};

/// A kind of table, and the folder in it that holds its log.
#[derive(Clone, Copy, PartialEq)]
struct TableFormat {
    description: &'static str,
    log: &'static str,
}

const DELTA: TableFormat = TableFormat { description: "a Delta Lake table", log: "_delta_log" };
const ICEBERG: TableFormat = TableFormat { description: "an Iceberg table", log: "metadata" };
const HUDI: TableFormat = TableFormat { description: "a Hudi table", log: ".hoodie" };
const SPARK_SINK: TableFormat =
    TableFormat { description: "the output of a Spark streaming query", log: "_spark_metadata" };
const FORMATS: [TableFormat; 4] = [DELTA, ICEBERG, HUDI, SPARK_SINK];

/// A folder that has a log.
pub(crate) struct LoggedTable {
    store: Arc<dyn Store>,
    /// Its resolved path.
    pub folder: String,
    format: TableFormat,
}

impl LoggedTable {
    /// The tables among the folders that were listed.
    pub(crate) fn among(snapshot: &Snapshot<'_>) -> Result<Vec<Self>> {
        let table = |(store, log): (_, &str)| match Self::of_log(store, log) {
            // The reader of a folder reports what it cannot list, if it needs that folder.
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => None,
            Err(cause) => Some(Err(Error::io(format_args!("list {log}"), cause))),
            Ok(table) => table.map(Ok),
        };
        snapshot.subfolders().filter_map(table).collect()
    }

    /// The tables that hold any of `paths`, as far as we may look at the folders above those.
    pub(crate) fn above<'a>(
        paths: impl IntoIterator<Item = (&'a Arc<dyn Store>, &'a str)>,
    ) -> Vec<Self> {
        let (mut tables, mut seen) = (Vec::new(), HashSet::new());
        for (store, path) in paths {
            let folders = ancestors(path).skip(1).filter(|folder| seen.insert(*folder));
            let logs: Vec<_> =
                folders.flat_map(|folder| FORMATS.map(|it| join(folder, it.log))).collect();
            let found = logs.iter().zip(store.are_folders(&logs)).filter(|(_, exists)| *exists);
            tables.extend(found.filter_map(|(log, _)| Self::of_log(store, log).ok()?));
        }
        tables
    }

    /// The table whose log is the folder `log`, if it is one.
    fn of_log(store: &Arc<dyn Store>, log: &str) -> io::Result<Option<Self>> {
        let format = FORMATS.into_iter().find(|format| format.log == base_name(log));
        let Some((format, folder)) = format.zip(parent(log)) else { return Ok(None) };
        if format == ICEBERG {
            let children = io_step("list", || store.children(log))?;
            if !children.iter().any(|(name, _)| is_iceberg_metadata(name)) {
                return Ok(None);
            }
        }
        Ok(Some(Self { store: store.clone(), folder: folder.to_owned(), format }))
    }

    /// Whether the log decides about `path`. The log's own files are plain ones.
    pub(super) fn governs(&self, path: &str) -> bool {
        below(&self.folder, path).is_some_and(|rest| below(self.format.log, rest).is_none())
    }

    pub(super) fn is_spark_sink(&self) -> bool {
        self.format == SPARK_SINK
    }

    /// The error for one who tried to `read` or `write` a `path` that involves this table.
    pub(crate) fn refuse(&self, verb: &str, path: &str) -> Error {
        let Self { folder, format: TableFormat { description, log }, .. } = self;
        let advice = match self.format {
            DELTA => "use the format `delta` on that folder".to_owned(),
            ICEBERG => "use the format `iceberg` on that folder".to_owned(),
            _ => format!("Firesteel cannot {verb} that log, so use an engine that can"),
        };
        Error::new(
            ErrorKind::Unsupported,
            format_args!(
                "cannot {verb} {path}: {folder} is {description}, in which `{log}` says which files \
                 count; {advice}, or another path"
            ),
        )
    }
}

/// Iceberg numbers its metadata files, as `v3.metadata.json` or `00003-UUID.metadata.json`.
fn is_iceberg_metadata(name: &str) -> bool {
    let is_numbered = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let is_metadata = name.trim_end_matches(".gz").ends_with(".metadata.json");
    name == "version-hint.text" || (is_numbered && is_metadata)
}

//! The table formats of a session, and the tables that it has open in them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, ErrorKind, Result};
use firesteel_formats::Options;
use firesteel_formats::table_format::{SessionContext, Storage};

use super::TransactionalTable;
use crate::lock;

/// Each is also the name of the Cargo feature that brings it.
const NAMES: [&str; 2] = ["delta", "iceberg"];
/// This many tables stay open after their last use, each with the snapshot that it last read.
const OPEN_TABLES: usize = 64;

/// A table format that this build has.
#[derive(Clone, Copy)]
pub struct TableFormat {
    /// What follows `USING`.
    pub name: &'static str,
    /// Gives the table at a resolved path, without looking at any file yet.
    pub open: fn(String, Storage, SessionContext) -> Arc<dyn TransactionalTable>,
}

pub(crate) struct TableFormats {
    formats: Vec<TableFormat>,
    /// The most recently used comes first.
    open: Mutex<VecDeque<(Key, Arc<dyn TransactionalTable>)>>,
}

/// A format, a path and the options of storage.
type Key = (&'static str, String, Vec<(String, String)>);

impl From<Vec<TableFormat>> for TableFormats {
    fn from(formats: Vec<TableFormat>) -> Self {
        Self { formats, open: Mutex::default() }
    }
}

impl TableFormats {
    /// Whether `name` is a table format, which this build may lack.
    pub(crate) fn knows(name: &str) -> bool {
        NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// The table at `path`. All that name it get the same one, so a query reads one version of it.
    pub(crate) fn open(
        &self,
        format: &str,
        path: &str,
        options: &mut Options,
        session: SessionContext,
    ) -> Result<Arc<dyn TransactionalTable>> {
        let name = format.to_ascii_lowercase();
        let format = self.formats.iter().find(|it| it.name == name).ok_or_else(|| {
            let message =
                format_args!("{name} tables need Firesteel to be built with the `{name}` feature");
            Error::new(ErrorKind::Unsupported, message)
        })?;
        let storage = Storage::new(options);
        let key = (format.name, storage.resolve(path)?, storage.options().pairs().to_vec());
        let mut open = lock(&self.open);
        let known = open.iter().position(|(own, _)| *own == key).and_then(|at| open.remove(at));
        let table = known.map_or_else(|| (format.open)(key.1.clone(), storage, session), |it| it.1);
        open.push_front((key, table.clone()));
        open.truncate(OPEN_TABLES);
        Ok(table)
    }
}

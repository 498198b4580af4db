//! A table of plain files in a folder of the warehouse.

use std::fmt;
use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_plan::Scan;
use firesteel_plan::table::{Statistics, Table, TableScan, WriteInput, WriteMode};

use super::Warehouse;

/// Its folder is deleted once no record has it, so a listing counts only if one still does afterwards.
#[derive(Clone)]
pub(crate) struct OwnedTable {
    files: Arc<dyn Table>,
    warehouse: Arc<Warehouse>,
    folder: String,
}

impl OwnedTable {
    pub(crate) fn new(files: Arc<dyn Table>, warehouse: &Arc<Warehouse>, folder: &str) -> Self {
        Self { files, warehouse: warehouse.clone(), folder: folder.to_owned() }
    }

    fn check_is_owned(&self) -> Result<()> {
        if self.warehouse.read(|state| Ok(state.owns(&self.folder)))? {
            return Ok(());
        }
        let message = format_args!(
            "the table in {} has been dropped or replaced; look it up again",
            self.folder
        );
        Err(Error::new(ErrorKind::Conflict, message))
    }
}

impl Table for OwnedTable {
    fn schema(&self) -> Result<Schema> {
        self.files.schema().or_else(|error| self.check_is_owned().and(Err(error)))
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        let planned = self.files.scan(scan);
        self.check_is_owned().and(planned)
    }

    fn write(&self, mode: &WriteMode, rows: &dyn WriteInput) -> Result<()> {
        self.check_is_owned()?;
        self.files.write(mode, rows)?;
        self.check_is_owned()
    }

    fn snapshot(&self) -> Result<Option<Arc<dyn Table>>> {
        Ok(self.files.snapshot()?.map(|files| Arc::new(Self { files, ..self.clone() }) as _))
    }

    fn statistics(&self) -> Statistics {
        self.files.statistics()
    }

    fn locations(&self) -> Vec<String> {
        self.files.locations()
    }

    fn metadata_columns(&self) -> Schema {
        self.files.metadata_columns()
    }
}

impl fmt::Display for OwnedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.files, f)
    }
}

impl fmt::Debug for OwnedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.files, f)
    }
}

//! Plans a scan. It skips manifests and files by their partitions, and leaves the rest to
//! [`DataFiles`], which skips files by the bounds of their columns.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use firesteel_core::{Error, ErrorKind, Result, Schema};
use firesteel_formats::table_format::{DataFiles, get_or_try};
use firesteel_plan::Scan;
use firesteel_plan::table::{Statistics, Table, TableScan};

use super::SnapshotFiles;
use super::files::Columns;
use crate::manifest::ManifestFile;
use crate::partition::PartitionFilter;
use crate::types::{Field, Type};

/// With more files than this, estimates come from the manifest list alone.
const SUMMARIZED_FILES: i64 = 256;

/// The rows of a snapshot's data files, but for those that are deleted by position.
pub(super) struct DataTable {
    columns: Arc<Columns>,
    none: DataFiles,
    all: OnceLock<DataFiles>,
}

impl DataTable {
    pub fn new(snapshot: &Arc<SnapshotFiles>, fields: Vec<Field>) -> Result<Self> {
        let columns = Columns::new(snapshot, fields)?;
        Ok(Self { none: columns.in_files(Vec::new()), columns, all: OnceLock::new() })
    }

    fn all(&self) -> Result<&DataFiles> {
        let snapshot = &self.columns.snapshot;
        let read = || snapshot.entries(&Vec::from_iter(&snapshot.manifests));
        get_or_try(&self.all, || Ok(self.columns.in_files(read()?)))
    }

    /// The files whose partitions pass `filter`, unless all do.
    fn pruned(&self, filter: &PartitionFilter<'_>) -> Result<Option<DataFiles>> {
        let (snapshot, mut verdicts) = (&self.columns.snapshot, HashMap::new());
        let spec = |id| snapshot.metadata.spec(id).ok();
        let manifests = Vec::from_iter(snapshot.manifests.iter().filter(|it| {
            spec(it.file.spec_id)
                .is_none_or(|spec| filter.keeps_manifest(spec, &it.file.partitions))
        }));
        let entries = snapshot.entries(&manifests)?;
        let kept = Vec::from_iter(entries.iter().filter(|entry| {
            *verdicts.entry(&entry.partition).or_insert_with_key(|partition| {
                spec(partition.spec_id).is_none_or(|spec| filter.keeps_partition(spec, partition))
            })
        }));
        let keeps_all = manifests.len() == snapshot.manifests.len() && kept.len() == entries.len();
        Ok((!keeps_all).then(|| self.columns.in_files(kept.into_iter().cloned().collect())))
    }

    fn check_types(&self, scan: &Scan) -> Result<()> {
        for column in scan.columns.iter().filter_map(|it| self.columns.fields.get(it.value)) {
            if let Some(field) = column.find(&|it| matches!(it.kind, Type::Unsupported(_))) {
                let (kind, name) = (field.kind.name(), &column.name);
                let message = format_args!(
                    "the Iceberg type {kind} in column `{name}` is not supported; select only the \
                     other columns"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        Ok(())
    }
}

impl Table for DataTable {
    fn schema(&self) -> Result<Schema> {
        self.none.schema()
    }

    fn metadata_columns(&self) -> Schema {
        self.none.metadata_columns()
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        self.check_types(scan)?;
        let specs = self.columns.snapshot.metadata.specs();
        let filter = PartitionFilter::new(scan, &self.columns.fields, specs);
        match filter.map_or(Ok(None), |filter| self.pruned(&filter))? {
            Some(files) => files.scan(scan),
            None => self.all()?.scan(scan),
        }
    }

    fn statistics(&self) -> Statistics {
        let total = |count: fn(&ManifestFile) -> Option<i64>| {
            let mut manifests = self.columns.snapshot.manifests.iter();
            manifests.try_fold(0i64, |total, it| total.checked_add(count(&it.file)?))
        };
        match total(ManifestFile::live_files).zip(total(ManifestFile::live_rows)) {
            Some((files, rows)) if files > SUMMARIZED_FILES => {
                Statistics { rows: rows.try_into().ok(), columns: Vec::new() }
            }
            _ => self.all().map(Table::statistics).unwrap_or_default(),
        }
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for DataTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.none, f)
    }
}

impl fmt::Debug for DataTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

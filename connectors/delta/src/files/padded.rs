use std::fmt;
use std::sync::Arc;

use firesteel_core::{Origin, Result, Schema};
use firesteel_formats::table_format::DataFiles;
use firesteel_plan::table::{Table, TableScan};
use firesteel_plan::unresolved::{Relation, RelationKind};
use firesteel_plan::{CharLengths, Scan};

/// Data files with columns that compare as `char(n)`. Their writers have padded them.
#[derive(Debug)]
pub(super) struct Padded {
    files: Arc<dyn Table>,
    lengths: Vec<CharLengths>,
}

impl Padded {
    pub(super) fn around(files: DataFiles, lengths: Vec<CharLengths>) -> Arc<dyn Table> {
        let files = Arc::new(files);
        if lengths.iter().all(CharLengths::is_empty) {
            files
        } else {
            Arc::new(Self { files, lengths })
        }
    }
}

impl Table for Padded {
    fn schema(&self) -> Result<Schema> {
        self.files.schema()
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        self.files.scan(scan)
    }

    fn query(&self) -> Option<Relation> {
        let files = Relation::new(RelationKind::Table(self.files.clone()), Origin::Unknown);
        Some(Relation::new(RelationKind::Chars(files, self.lengths.clone()), Origin::Unknown))
    }

    fn locations(&self) -> Vec<String> {
        Vec::new()
    }
}

impl fmt::Display for Padded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.files, f)
    }
}

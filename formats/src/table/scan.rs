//! Divides a scan between the format and what is known of each file from its path.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::compute::filter;
use firesteel_core::serialization::Packed;
use firesteel_core::{Batch, Column, Result, Value};
use firesteel_plan::table::{
    ExactStatistics, Placement, Pushdown, ScanContext, Source, TableScan, Zone,
};
use firesteel_plan::{Attribute, Expr, Predicate, Scan};

use super::partitions::Partitions;
use super::source::{Assembler, FileSource};
use super::{FileTable, TableLayout, metadata, shared};
use crate::storage::File;
use crate::{Context, FileFormat, Format, Options, Request};

/// What to read from which files.
#[derive(Clone)]
pub(crate) struct FileScan {
    pub format: Arc<ScanFormat>,
    pub files: Vec<File>,
    pub request: Request,
    /// All the columns of a batch.
    pub columns: Vec<Attribute>,
    /// The columns that come from paths: each one's place in a batch, and its value for each file.
    pub constants: Vec<(usize, ArrayRef)>,
    /// Those columns, as filters name them.
    known: Vec<Attribute>,
    /// The answer for each filter so far.
    pub pushdown: Vec<Pushdown>,
    /// Whether some filter was neither applied to the files nor passed on in `request`.
    pub has_left_out_filter: bool,
    pub context: Context,
}

/// A format that is ready to read, and what another process needs in order to make it again.
#[derive(Debug)]
pub(crate) struct ScanFormat {
    pub reader: Box<dyn Format>,
    pub choice: (FileFormat, Options),
    /// Options that have those of storage among them.
    pub storage: Options,
}

impl ScanFormat {
    pub(crate) fn new(format: FileFormat, options: Options, storage: Options) -> Result<Self> {
        let reader = format.clone().configured(options.clone(), "reading")?;
        Ok(Self { reader, choice: (format, options), storage })
    }
}

pub(super) fn plan(
    table: &FileTable,
    layout: &TableLayout,
    scan: &Scan,
    files: Vec<File>,
    partitions: &Partitions,
) -> Result<FileScan> {
    let context = table.scan_context();
    let (mut columns, mut constants) = (Vec::new(), Vec::new());
    for (place, column) in scan.columns.iter().enumerate() {
        let stored = layout.stored.get(column.value);
        // If there were no folders when the columns were settled, all were taken to be stored.
        if stored.is_some_and(|field| !partitions.has_column(&field.name)) {
            columns.push(column.clone());
            continue;
        }
        let field = stored.or_else(|| layout.partitioned.get(column.value - layout.stored.len()));
        let values = match field {
            Some(field) => partitions.values(field, &context.settings)?,
            None => metadata::values(
                column.value - layout.stored.len() - layout.partitioned.len(),
                &files,
            )?,
        };
        constants.push((place, values));
    }

    let request = Request {
        inferred: layout.inferred.clone(),
        limit: scan.limit,
        split_bytes: layout.split_bytes,
        ..Request::new(layout.stored.clone(), columns)
    };
    let planned = FileScan::new(layout.format.clone(), scan, files, request, constants, context)?;
    planned.context.runtime.map(planned.files.len(), |at| {
        planned.files[at].take_fingerprint();
        Ok(())
    })?;
    Ok(planned)
}

impl FileScan {
    /// The answer to `scan`. Each of its columns is in `request` or among the `constants`.
    pub(crate) fn new(
        format: Arc<ScanFormat>,
        scan: &Scan,
        files: Vec<File>,
        request: Request,
        constants: Vec<(usize, ArrayRef)>,
        context: Context,
    ) -> Result<Self> {
        let columns = Vec::from_iter(scan.columns.iter().map(|it| it.output.clone()));
        let known = constants.iter().map(|(place, _)| columns[*place].clone()).collect();
        let (pushdown, has_left_out_filter) = (Vec::new(), false);
        Self {
            format,
            files,
            request,
            columns,
            constants,
            known,
            pushdown,
            has_left_out_filter,
            context,
        }
        .filtered(&scan.filters)
    }

    /// Drops the files that are not to `keep`.
    pub(crate) fn retain(&mut self, keep: &BooleanArray) -> Result<()> {
        let mut kept = keep.values().iter();
        self.files.retain(|_| kept.next() == Some(true));
        for (_, values) in &mut self.constants {
            *values = filter(values, keep)?;
        }
        Ok(())
    }

    /// Prunes the files by the `conditions` on their paths, and hands the format those on their content.
    fn filtered<'a>(mut self, conditions: impl IntoIterator<Item = &'a Expr>) -> Result<Self> {
        for condition in conditions {
            let used = condition.columns();
            let is_known = |column| self.known.contains(column);
            // Once a condition is left out, those that it guards must be too.
            let answer = if !used.iter().any(is_known) && !self.has_left_out_filter {
                self.request.filters.push(condition.clone());
                self.format.reader.pushdown()
            } else if !used.is_empty()
                && used.iter().all(is_known)
                && !condition.is_volatile()
                && let Ok(keep) =
                    select_files(condition, &self.known, &self.constants, self.files.len())
            {
                self.retain(&keep)?;
                Pushdown::Exact
            } else {
                (self.request.limit, self.has_left_out_filter) = (None, true);
                Pushdown::Unsupported
            };
            self.pushdown.push(answer);
        }
        Ok(self)
    }
}

impl TableScan for FileScan {
    fn open(&self, context: &ScanContext<'_>) -> Result<Box<dyn Source>> {
        let runtime_filters = context.runtime_filters.iter();
        let mut scan = self.clone().filtered(runtime_filters.clone().flat_map(|it| &it.bounds))?;
        scan.request.members = context.members.to_vec();
        // The bounds are the cheapest tests, so they come first.
        let bounds = scan.request.filters.len() - self.request.filters.len();
        scan.request.filters.rotate_right(bounds);
        let scan = scan.filtered(runtime_filters.map(|it| &it.condition))?;
        let is_complete = scan.pushdown.iter().all(|answer| *answer == Pushdown::Exact);
        let assembler =
            Assembler::new(&scan.constants, &scan.columns, is_complete.then_some(context.output));
        Ok(Box::new(FileSource::open(&scan, assembler)?))
    }

    fn pushdown(&self, filter: usize) -> Pushdown {
        self.pushdown[filter]
    }

    fn exact_statistics(&self) -> Option<ExactStatistics> {
        if self.has_left_out_filter || !self.request.filters.is_empty() {
            return None;
        }
        let mut files =
            self.format.reader.exact_statistics(&self.files, &self.request, &self.context)?;
        for (place, values) in &self.constants {
            let values = Value::read_all(values, &self.columns[*place].data_type);
            for (file, value) in files.iter_mut().zip(values) {
                file.columns.insert(*place, Zone::of_constant(value, file.rows));
            }
        }
        ExactStatistics::union(files, self.columns.len())
    }

    fn placement(&self) -> Placement {
        Placement::Anywhere
    }

    fn pack(&self) -> Result<Packed<dyn TableScan>> {
        shared::pack(self)
    }

    fn has_side_effects(&self) -> bool {
        self.format.reader.counts_dropped()
    }
}

impl fmt::Debug for FileScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a scan of {} files", self.files.len())
    }
}

/// Which files meet a condition. It may fail on a file whose rows another condition guards against.
fn select_files(
    condition: &Expr,
    known: &[Attribute],
    constants: &[(usize, ArrayRef)],
    files: usize,
) -> Result<BooleanArray> {
    let columns = constants.iter().map(|(_, values)| Column::Flat(values.clone())).collect();
    let mut predicate = Predicate::new(std::slice::from_ref(condition), known)?;
    Ok(BooleanArray::new(predicate.select(&Batch::new(columns, files))?, None))
}

//! A scan of files that several processes share out.
//!
//! The one that plans it lists the files and cuts them into partitions. Each of the others reads
//! some of those, and opens no file but theirs.

mod source;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use arrow::array::ArrayRef;
use firesteel_core::Result;
use firesteel_core::serialization::array::Array;
use firesteel_core::serialization::{Packed, accumulator};
use firesteel_functions::Settings;
use firesteel_plan::Attribute;
use firesteel_plan::table::{Pushdown, TableScan};
use serde::{Deserialize, Serialize};

use super::scan::FileScan;
use crate::storage::{Address, Locator};
use crate::{File, FileFormat, Format, Notices, Options, Request, Splits};

/// The splits of a file that lie in a range of [places](crate::Split::place). A file's ranges leave
/// no gaps, so each split is read once even if added filters rule some out.
#[derive(Serialize, Deserialize)]
struct Piece {
    file: usize,
    places: Range<u64>,
}

/// What the other processes are told, apart from what they must locate or configure.
#[derive(Serialize, Deserialize)]
struct Terms {
    partitions: Vec<Vec<Piece>>,
    request: Request,
    columns: Vec<Attribute>,
    pushdown: Vec<Pushdown>,
    has_left_out_filter: bool,
    settings: Settings,
    #[serde(with = "accumulator")]
    dropped: Arc<AtomicU64>,
    notices: Notices,
}

#[derive(Serialize, Deserialize)]
struct Parts {
    terms: Terms,
    format: (FileFormat, Options),
    storage: Options,
    files: Vec<Address>,
    constants: Vec<(usize, Array)>,
}

/// The scan as another process has it.
#[derive(Clone)]
pub(super) struct SharedScan {
    terms: Arc<Terms>,
    format: Arc<dyn Format>,
    files: Arc<[File]>,
    constants: Vec<(usize, ArrayRef)>,
}

pub(super) fn pack(planned: &FileScan) -> Result<Packed<dyn TableScan>> {
    let (splits, groups) = planned.splits()?;
    let mut request = planned.request.clone();
    // The columns have been checked against all the files, and need not be in each.
    request.inferred.get_or_insert_with(|| request.schema.clone().into());
    let pieces = |group: Range<usize>| group.map(|at| piece(&*splits, at)).collect();
    let terms = Terms {
        partitions: groups.into_iter().map(pieces).collect(),
        request,
        columns: planned.columns.clone(),
        pushdown: planned.pushdown.clone(),
        has_left_out_filter: planned.has_left_out_filter,
        settings: planned.context.settings.clone(),
        dropped: planned.context.dropped.clone(),
        notices: planned.context.notices.clone(),
    };
    let parts = Parts {
        terms,
        format: planned.format.choice.clone(),
        storage: planned.format.storage.clone(),
        files: planned.files.iter().map(File::address).collect::<Result<_>>()?,
        constants: planned.constants.iter().map(|(at, it)| (*at, Array(it.clone()))).collect(),
    };
    Packed::new(&parts, unpack)
}

fn piece(splits: &dyn Splits, at: usize) -> Piece {
    let split = splits.split(at);
    let is_first = at == 0 || splits.split(at - 1).file != split.file;
    let next = (at + 1 < splits.partitions()).then(|| splits.split(at + 1));
    let end = next.filter(|next| next.file == split.file).map_or(u64::MAX, |next| next.place);
    Piece { file: split.file, places: if is_first { 0 } else { split.place }..end }
}

fn unpack(parts: Parts) -> Result<Arc<dyn TableScan>> {
    let Parts { terms, format: (format, options), mut storage, files, constants } = parts;
    let mut locator = Locator::new(&mut storage);
    Ok(Arc::new(SharedScan {
        terms: Arc::new(terms),
        format: format.configured(options, "reading")?.into(),
        files: files.into_iter().map(|it| File::at(it, &mut locator)).collect::<Result<_>>()?,
        constants: constants.into_iter().map(|(at, Array(values))| (at, values)).collect(),
    }))
}

impl fmt::Debug for SharedScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a task's scan of {} files", self.files.len())
    }
}

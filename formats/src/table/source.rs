use std::ops::Range;

use arrow::array::ArrayRef;
use firesteel_core::{Batch, Column, Flow, Output, Result};
use firesteel_plan::Attribute;
use firesteel_plan::table::{Reader, Seekable, Source};

use super::scan::FileScan;
use super::seek::SeekableFiles;
use crate::Splits;

/// Small files are read together until they amount to this many bytes.
const GROUP_BYTES: u64 = 1 << 20;
/// Opening a file counts as reading this many bytes.
const OPEN_BYTES: u64 = 16 << 10;

/// A format's splits, with small files grouped and the columns from paths added.
pub(super) struct FileSource {
    splits: Box<dyn Splits>,
    groups: Vec<Range<usize>>,
    assembler: Assembler,
}

/// Turns a format's batches into those of the scan.
pub(super) struct Assembler {
    columns: Vec<Attribute>,
    constants: Vec<(usize, ArrayRef)>,
    /// The positions of the output columns, if the format has applied every filter.
    kept: Option<Vec<usize>>,
}

/// Joins neighbouring small splits. Those of one file stay apart, as its format cut them.
fn group(splits: &dyn Splits, group_bytes: u64) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut bytes = 0u64;
    for at in 0..splits.partitions() {
        let split = splits.split(at);
        let cost = split.bytes.saturating_add(OPEN_BYTES);
        bytes = bytes.saturating_add(cost);
        match groups.last_mut() {
            Some(last) if bytes <= group_bytes && splits.split(at - 1).file != split.file => {
                last.end += 1;
            }
            _ => {
                groups.push(at..at + 1);
                bytes = cost;
            }
        }
    }
    groups
}

impl FileSource {
    pub fn open(scan: &FileScan, assembler: Assembler) -> Result<Self> {
        let (splits, groups) = scan.splits()?;
        Ok(Self { splits, groups, assembler })
    }
}

/// The range of splits that each partition is.
type Groups = Vec<Range<usize>>;

impl FileScan {
    pub(super) fn splits(&self) -> Result<(Box<dyn Splits>, Groups)> {
        let splits =
            self.format.reader.scan(self.files.clone(), self.request.clone(), &self.context)?;
        let groups = group(&*splits, self.request.split_bytes.unwrap_or(GROUP_BYTES));
        Ok((splits, groups))
    }
}

impl Assembler {
    pub fn new(
        constants: &[(usize, ArrayRef)],
        columns: &[Attribute],
        output: Option<&[Attribute]>,
    ) -> Self {
        let position = |wanted| columns.iter().position(|column| column == wanted);
        let kept = output.and_then(|output| output.iter().map(position).collect());
        Self { columns: columns.into(), constants: constants.into(), kept }
    }

    pub fn is_complete(&self) -> bool {
        self.kept.is_some()
    }

    /// The value of `column` for each file, if it comes from their paths.
    pub fn constants_of(&self, column: &Attribute) -> Option<&ArrayRef> {
        let found = self.constants.iter().find(|(place, _)| self.columns[*place] == *column);
        found.map(|(_, values)| values)
    }

    /// Adds the columns that come from the path of `file`, and drops those that only filters needed.
    pub fn assemble(&self, batch: Batch, file: usize) -> Batch {
        let rows = batch.rows();
        let mut columns = batch.into_columns();
        for (place, values) in &self.constants {
            columns.insert(*place, Column::Constant { value: values.slice(file, 1), rows });
        }
        let batch = Batch::new(columns, rows);
        self.kept.as_ref().map(|kept| batch.project(kept)).unwrap_or(batch)
    }
}

impl Source for FileSource {
    fn partitions(&self) -> usize {
        self.groups.len()
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        let mut reader = self.splits.reader();
        Box::new(move |partition: usize, output: &mut dyn Output| {
            for split in self.groups[partition].clone() {
                let file = self.splits.split(split).file;
                let mut forward = |batch| output.push(self.assembler.assemble(batch, file));
                if reader.read(split, &mut forward)? == Flow::Enough {
                    return Ok(Flow::Enough);
                }
            }
            Ok(Flow::More)
        })
    }

    fn is_complete(&self) -> bool {
        self.assembler.is_complete()
    }

    fn reader_bytes(&self) -> usize {
        self.splits.reader_bytes()
    }

    fn seekable(&self) -> Option<Box<dyn Seekable + '_>> {
        let stored = self.splits.seekable().filter(|_| self.is_complete())?;
        Some(Box::new(SeekableFiles { stored, splits: &*self.splits, assembler: &self.assembler }))
    }

    fn stored_bytes(&self) -> u64 {
        (0..self.splits.partitions()).map(|at| self.splits.split(at).bytes + OPEN_BYTES).sum()
    }
}

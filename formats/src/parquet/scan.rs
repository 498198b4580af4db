//! Chooses the row groups to read, and cuts them into splits.

use std::ops::Range;
use std::sync::Arc;

use firesteel_core::Result;
use firesteel_exec::{Reader, Source};
use firesteel_plan::Attribute;
use firesteel_plan::table::{Seekable, Seeker, Zone};

use super::footer::Footer;
use super::footprint::Footprint;
use super::read::ParquetReader;
use super::zones;
use crate::columnar::{Origin, decoding};
use crate::{Context, File, Request, Split, Splits};

/// A row group with more rows is shared out, though each share decodes the dictionaries again.
const SPLIT_ROWS: usize = 1 << 19;
const MAX_SPLITS_OF_GROUP: usize = 256;

pub(super) struct ParquetScan {
    pub files: Vec<File>,
    pub footers: Vec<Arc<Footer>>,
    pub row_ranges: Vec<RowRange>,
    pub request: Request,
    /// The places in a batch of the columns that the filters use.
    pub tested: Vec<usize>,
    pub context: Context,
}

/// Some rows of a row group.
pub(super) struct RowRange {
    pub file: usize,
    pub group: usize,
    pub rows: Range<usize>,
    bytes: u64,
}

impl ParquetScan {
    pub(super) fn new(files: Vec<File>, request: Request, context: &Context) -> Result<Self> {
        let footers = Footer::read_all(&files, Some(&request.schema), context)?;
        for (file, footer) in files.iter().zip(&footers) {
            Origin::check_readable(&request, &footer.columns.stored, file)?;
        }
        let used: Vec<_> = request.filters.iter().flat_map(|filter| filter.columns()).collect();
        let is_tested = |&place: &usize| used.contains(&request.columns[place].output);
        let tested = (0..request.columns.len()).filter(is_tested).collect();
        let context = context.clone();
        let mut scan = Self { files, footers, row_ranges: Vec::new(), request, tested, context };

        let reads_every_row = scan.request.filters.is_empty() && !scan.has_deleted_rows();
        let mut wanted = scan.request.limit.filter(|_| reads_every_row);
        for file in 0..scan.files.len() {
            for group in decoding(&scan.files[file], || Ok(scan.groups_that_may_match(file)))? {
                let rows = (scan.footers[file].rows(group) as u64).min(wanted.unwrap_or(u64::MAX));
                wanted = wanted.map(|wanted| wanted - rows);
                scan.add_row_ranges(file, group, rows as usize);
            }
        }
        Ok(scan)
    }

    fn has_deleted_rows(&self) -> bool {
        self.files.iter().any(|file| file.selection().is_some())
    }

    fn origins(&self, file: usize) -> Vec<Origin<'_>> {
        Origin::of_all(&self.request, &self.footers[file].columns.stored, &self.files[file])
    }

    pub(super) fn batch_rows(&self) -> usize {
        self.context.runtime.options().batch_rows
    }

    pub(super) fn place_of(&self, column: &Attribute) -> Option<usize> {
        self.request.columns.iter().position(|own| own.output == *column)
    }

    /// The zones of the column at `place` in the row groups of a file, if they are known.
    fn zones_of_groups(&self, file: usize, place: usize) -> Option<Vec<Zone>> {
        let footer = &self.footers[file];
        let origin = Origin::of(&self.request, place, &footer.columns.stored, &self.files[file]);
        zones::of_groups(footer, origin.comparable_position()?)
    }

    fn groups_that_may_match(&self, file: usize) -> Vec<usize> {
        let footer = &self.footers[file];
        let known = self.tested.iter().filter_map(|&place| {
            let zones = self.zones_of_groups(file, place)?;
            Some((&self.request.columns[place].output, zones))
        });
        let known: Vec<_> = known.collect();
        let may_match = |&group: &usize| {
            let zone = |column: &Attribute| {
                known.iter().find(|(found, _)| *found == column).map(|(_, zones)| &zones[group])
            };
            self.request.filters.iter().all(|filter| Zone::may_match(filter, &zone))
        };
        (0..footer.metadata.num_row_groups()).filter(may_match).collect()
    }

    fn add_row_ranges(&mut self, file: usize, group: usize, rows: usize) {
        let bytes = self.footers[file].metadata.row_group(group).total_byte_size().max(1) as u64;
        let count = match self.request.split_bytes {
            Some(split_bytes) => bytes.div_ceil(split_bytes) as usize,
            None => rows.div_ceil(SPLIT_ROWS),
        };
        let count = count.clamp(1, MAX_SPLITS_OF_GROUP);
        let (step, bytes) = (rows.div_ceil(count).max(1), bytes / count as u64);
        let row_range =
            |start| RowRange { file, group, rows: start..rows.min(start + step), bytes };
        self.row_ranges.extend((0..rows).step_by(step).map(row_range));
    }
}

impl Source for ParquetScan {
    /// That of the largest row group.
    fn reader_bytes(&self) -> usize {
        self.row_ranges.iter().max_by_key(|range| range.bytes).map_or(0, |range| {
            Footprint::of(&self.footers[range.file], range.group, &self.origins(range.file))
                .reader_bytes
        })
    }

    fn partitions(&self) -> usize {
        self.row_ranges.len()
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(ParquetReader::new(self))
    }

    /// Not if a conversion may fail, since which rows a search skips depends on timing, nor if
    /// zones count deleted rows.
    fn seekable(&self) -> Option<Box<dyn Seekable + '_>> {
        let may_not_fit = |file| self.origins(file).iter().any(Origin::may_not_fit);
        let may_fail = (0..self.files.len()).any(may_not_fit);
        (!may_fail && !self.has_deleted_rows()).then(|| Box::new(self) as _)
    }
}

impl Seekable for &ParquetScan {
    fn splits(&self) -> usize {
        self.row_ranges.len()
    }

    fn zones(&self, column: &Attribute) -> Vec<Zone> {
        let (place, mut zones) = (self.place_of(column), Vec::new());
        for ranges in self.row_ranges.chunk_by(|a, b| a.file == b.file) {
            let file = ranges[0].file;
            let known = || Ok(place.and_then(|place| self.zones_of_groups(file, place)));
            let known = decoding(&self.files[file], known).ok().flatten().unwrap_or_default();
            zones.extend(ranges.iter().map(|it| known.get(it.group).cloned().unwrap_or_default()));
        }
        zones
    }

    fn seeker(&self) -> Box<dyn Seeker + '_> {
        Box::new(ParquetReader::new(self))
    }
}

impl Splits for ParquetScan {
    fn split(&self, partition: usize) -> Split {
        let RowRange { file, group, ref rows, bytes } = self.row_ranges[partition];
        Split { file, place: (group as u64) << 40 | rows.start as u64, bytes }
    }
}

//! Reads a split: first the columns that the filters test, then the others for the rows that pass.

use std::ops::Range;

use firesteel_core::{Batch, Column, Flow, Result};
use firesteel_plan::table::Zone;
use firesteel_plan::{Attribute, Expr, Predicate};

use super::column::{Decoder, RowGroup};
use super::filter::{Filter, Passed};
use super::scan::ParquetScan;
use super::zones;
use crate::Request;
use crate::columnar::{Origin, decoding};

/// The columns of one split.
pub(super) struct Columns<'a> {
    scan: &'a ParquetScan,
    group: RowGroup<'a>,
    /// The split's rows in the row group.
    rows: Range<usize>,
    /// The position in the file of the row group's first row.
    first_row: u64,
    origins: Vec<Origin<'a>>,
    /// Each is made when its column is first needed, which may be never.
    decoders: Vec<Option<Box<dyn Decoder>>>,
}

/// Takes some rows, and the row that their positions count from.
type Emit<'a> = dyn FnMut(Passed, usize) -> Result<Flow> + 'a;

impl<'a> Columns<'a> {
    pub(super) fn new(
        scan: &'a ParquetScan,
        group: RowGroup<'a>,
        origins: Vec<Origin<'a>>,
        rows: Range<usize>,
    ) -> Self {
        let first_row = group.footer.first_rows[group.index];
        let decoders = origins.iter().map(|_| None).collect();
        Self { scan, group, rows, first_row, decoders, origins }
    }

    fn in_file(&self, rows: &Range<usize>) -> Range<u64> {
        self.first_row + rows.start as u64..self.first_row + rows.end as u64
    }

    /// Emits the columns at `places` of the rows that pass.
    pub(super) fn filter(
        &mut self,
        filter: &mut Filter,
        threshold: Option<&Expr>,
        places: &[usize],
        emit: &mut Emit<'_>,
    ) -> Result<Flow> {
        threshold.into_iter().try_for_each(|it| filter.set_threshold(it))?;
        let (costs, batch_rows) = (self.bytes_per_row(), self.scan.batch_rows());
        let ranges = decoding(self.group.file.file(), || self.rows_that_may_match(threshold))?;
        if ranges.is_empty() || self.is_ruled_out_by_dictionary(filter, ranges[0].start)? {
            return Ok(Flow::More);
        }
        for mut range in ranges {
            while !range.is_empty() {
                // Pages often end at the same rows, and a batch that spans two must be copied.
                let at_once = self.rows_at_once(filter.first_place(places), range.start)?;
                let most = batch_rows.saturating_mul(filter.batches_at_once()).min(range.len());
                let count = at_once.filter(|&rows| rows > batch_rows / 4).unwrap_or(most);
                let rows = range.start..range.start + count.min(most).min(self.group.most_rows);
                range.start = rows.end;
                let selection = self.group.file.file().selection();
                let live = selection.and_then(|selection| selection.mask(self.in_file(&rows)));
                let mut decode = |place, picks: Option<&[u32]>| self.read(place, &rows, picks);
                if let Some(passed) = filter.apply(rows.len(), live, places, &costs, &mut decode)?
                    && emit(passed, rows.start)? == Flow::Enough
                {
                    return Ok(Flow::Enough);
                }
            }
        }
        Ok(Flow::More)
    }

    /// Emits the columns at `places` of the rows with these `numbers`.
    pub(super) fn fetch(
        &mut self,
        numbers: &[u64],
        places: &[usize],
        emit: &mut Emit<'_>,
    ) -> Result<Flow> {
        let batch_rows = self.scan.batch_rows().min(self.group.most_rows) as u64;
        for near in numbers.chunk_by(|a, b| a / batch_rows == b / batch_rows) {
            let rows = near[0] as usize..near[near.len() - 1] as usize + 1;
            let picks = Vec::from_iter(near.iter().map(|number| (number - near[0]) as u32));
            let columns = places.iter().map(|&place| self.read(place, &rows, Some(&picks)));
            let batch = Batch::new(columns.collect::<Result<_>>()?, picks.len());
            if emit(Passed { batch, picks: Some(picks) }, rows.start)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }

    /// What is left of the split without the pages that an index rules out.
    fn rows_that_may_match(&self, threshold: Option<&Expr>) -> Result<Vec<Range<usize>>> {
        let (mut excluded, rows) = (Vec::new(), &self.rows);
        let bounded = threshold.into_iter().flat_map(Expr::columns);
        let bounded = bounded.filter_map(|column| self.scan.place_of(&column));
        for place in
            bounded.filter(|it| !self.scan.tested.contains(it)).chain(self.scan.tested.clone())
        {
            let Some(position) = self.origins[place].comparable_position() else { continue };
            let column = &self.scan.request.columns[place].output;
            for (page_rows, zone) in zones::of_pages(&self.group, position)? {
                let zone = |asked: &Attribute| (asked == column).then_some(&zone);
                let mut filters = self.scan.request.filters.iter().chain(threshold);
                if !filters.all(|filter| Zone::may_match(filter, &zone)) {
                    excluded.push(page_rows);
                }
            }
        }
        excluded.sort_unstable_by_key(|range| range.start);
        excluded.push(rows.end..rows.end);
        let (mut left, mut start) = (Vec::new(), rows.start);
        for range in excluded {
            left.push(start..range.start.min(rows.end));
            start = start.max(range.end);
        }
        left.retain(|range| !range.is_empty());
        Ok(left)
    }

    /// Whether the first filter looks for values of which its column's dictionary has none. That
    /// column is about to be read from row `start` on.
    fn is_ruled_out_by_dictionary(&mut self, filter: &Filter, start: usize) -> Result<bool> {
        let Some((place, condition)) = filter.first_lookup() else { return Ok(false) };
        let origin = &self.origins[place];
        let is_fit = |at: &usize| !origin.is_converted() && self.group.has_only_codes(*at);
        let Some(position) = origin.position.filter(is_fit) else { return Ok(false) };
        let values = self.decode(place, start, |it| it.seek(start).map(|_| it.dictionary()))?;
        let Some(values) = values.flatten().filter(|it| !it.is_empty()) else { return Ok(false) };
        let rows = values.len();
        let values = self.converted(&self.origins[place], position, Column::Flat(values))?;
        let input = [self.scan.request.columns[place].output.clone()];
        let mut predicate = Predicate::new(std::slice::from_ref(condition), &input)?;
        Ok(predicate.select(&Batch::new(vec![values], rows))?.count_set_bits() == 0)
    }

    /// For each column, how many bytes of pages a row takes on average.
    fn bytes_per_row(&self) -> Vec<f32> {
        let bytes = |position: usize| {
            let leaves = self.group.footer.columns.leaves[position].clone();
            leaves.map(|leaf| self.group.chunk(leaf).uncompressed_size() as f32).sum::<f32>()
        };
        let rows = self.group.rows() as f32;
        self.origins.iter().map(|it| it.position.map_or(0.0, bytes) / rows).collect()
    }

    /// How many rows from `start` on a column has in one page, if it is in the file.
    fn rows_at_once(&mut self, place: Option<usize>, start: usize) -> Result<Option<usize>> {
        let Some(place) = place else { return Ok(None) };
        self.decode(place, start, |decoder| decoder.seek(start))
    }

    fn read(&mut self, place: usize, rows: &Range<usize>, picks: Option<&[u32]>) -> Result<Column> {
        let column =
            self.decode(place, rows.start, |decoder| decoder.read(rows.start, rows.len(), picks))?;
        let origin = &self.origins[place];
        match column.zip(origin.position) {
            Some((column, position)) => self.converted(origin, position, column),
            None => origin.stand_in(self.in_file(rows), picks),
        }
    }

    /// What was decoded of the file's column at `position`, in the scan's type.
    fn converted(&self, origin: &Origin<'_>, position: usize, column: Column) -> Result<Column> {
        let settings = &self.scan.context.settings;
        decoding(self.group.file.file(), || {
            let adjusted = self.group.adjust(position, column, settings);
            origin.convert(adjusted.map_err(|error| origin.name_in(error))?, settings)
        })
    }

    /// Does `work` from row `start` on with the decoder of a column, if that is in the file.
    fn decode<T>(
        &mut self,
        place: usize,
        start: usize,
        work: impl FnOnce(&mut (dyn Decoder + 'static)) -> Result<T>,
    ) -> Result<Option<T>> {
        let origin = &self.origins[place];
        let Some(position) = origin.position else { return Ok(None) };
        decoding(self.group.file.file(), || {
            let decoder = match &mut self.decoders[place] {
                Some(decoder) => decoder,
                none => {
                    let Request { columns, members, .. } = &self.scan.request;
                    // A conversion matches members by name, and may fail on any of them.
                    let own = members.iter().filter(|it| it.column == columns[place].output);
                    let own = own.filter(|_| !origin.is_converted()).map(|it| &it.ordinals[..]);
                    let is_tested = self.scan.tested.contains(&place);
                    none.insert(self.group.decoder(
                        position,
                        start,
                        is_tested,
                        &Vec::from_iter(own),
                    )?)
                }
            };
            work(&mut **decoder).map(Some).map_err(|error| origin.name_in(error))
        })
    }
}

//! One worker's reader of blocks.

use arrow::array::UInt64Array;
use firesteel_core::{Batch, Column, Flow, Output, Result};
use firesteel_plan::Attribute;
use firesteel_plan::table::{RuntimeFilter, Seeker, Sought, StagedFilter};

use super::block::Block;
use super::chunk::Chunk;
use super::condition::Condition;
use super::scan::{BlockScan, Opened};
use super::selection::Selection;
use super::window::Window;
use crate::check_cancelled;
use crate::masks::WORD;
use crate::operators::positions;

pub(super) struct Scanner<'a> {
    scan: &'a Opened,
    /// The chunks that it seeks in.
    splits: &'a [&'a Chunk],
    filter: Option<StagedFilter<Condition>>,
}

impl<'a> Scanner<'a> {
    pub fn new(scan: &'a Opened, splits: &'a [&'a Chunk]) -> Self {
        Self { scan, splits, filter: None }
    }

    /// Pushes the columns at `places` of the rows that pass.
    pub fn read(
        &mut self,
        chunks: &[Chunk],
        places: &[usize],
        output: &mut dyn Output,
    ) -> Result<Flow> {
        for chunk in chunks {
            let rows = Sought::Passing { threshold: None };
            if self.emit(chunk, places, rows, |batch, _| batch, output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }

    fn emit(
        &mut self,
        chunk: &Chunk,
        places: &[usize],
        rows: Sought<'_>,
        finish: fn(Batch, &Window<'_>) -> Batch,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        check_cancelled()?;
        let &Opened { spec: BlockScan { ref positions, .. }, batch_rows, .. } = self.scan;
        let loaded;
        let (block, columns): (_, Vec<_>) = match chunk.as_block() {
            Some(block) => (block, positions.iter().map(|&at| &block.columns[at]).collect()),
            None => {
                loaded = Block::plain(chunk.load_columns(positions)?);
                (&loaded, loaded.columns.iter().collect())
            }
        };
        let mask = match rows {
            Sought::Passing { threshold } => {
                let (scan, filter) = (self.scan, self.filter()?);
                if let Some(threshold) = threshold {
                    filter.set_threshold(threshold, |stage| Condition::new(stage, None))?;
                }
                let mut selection = Selection::all(&block.layout, &columns, scan);
                filter.run(&mut selection)?;
                selection.mask
            }
            Sought::Numbered(slots) => {
                let mut mask = vec![0; block.layout.filled.len()];
                slots
                    .iter()
                    .for_each(|&slot| mask[slot as usize / WORD] |= 1 << (slot as usize % WORD));
                mask
            }
        };
        for window in block.layout.windows(&mask, batch_rows) {
            let batch = finish(window.read(places.iter().map(|&place| columns[place]))?, &window);
            let flow = match batch.rows() > batch_rows {
                true => output.push_all(batch.chunks(batch_rows).map(Ok))?,
                false => output.push(batch)?,
            };
            if flow == Flow::Enough {
                return Ok(flow);
            }
        }
        Ok(Flow::More)
    }

    fn filter(&mut self) -> Result<&mut StagedFilter<Condition>> {
        let Opened { spec: BlockScan { filters, input, .. }, runtime_filters, .. } = self.scan;
        let filter = match &mut self.filter {
            Some(filter) => return Ok(filter),
            none => none.insert(StagedFilter::new(filters, input, |it| Condition::new(it, None))?),
        };
        for RuntimeFilter { condition, keys, .. } in runtime_filters {
            filter.add_runtime_filter(condition, |stage| Condition::new(stage, keys.clone()))?;
        }
        Ok(filter)
    }
}

/// The number of a row is its slot in its block.
impl Seeker for Scanner<'_> {
    fn seek(
        &mut self,
        split: usize,
        columns: &[Attribute],
        rows: Sought<'_>,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let places = positions(columns, &self.scan.spec.input)?;
        self.emit(self.splits[split], &places, rows, with_slots, output)
    }
}

fn with_slots(batch: Batch, window: &Window<'_>) -> Batch {
    let first = window.slots().start as u64;
    let slots = window.positions().iter().map(|&at| first + u64::from(at));
    let slots = Column::flat(UInt64Array::from_iter_values(slots));
    Batch::new(batch.into_columns().into_iter().chain([slots]).collect(), window.rows)
}

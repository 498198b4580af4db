//! Takes in all that a task was sent.

use std::collections::HashMap;

use arrow::array::UInt32Array;
use firesteel_core::{Batch, Error, Result};
use firesteel_exec::{Runtime, SpillBuffer, SpillableBatch};

use super::row_ids::{Copies, with_ids};
use super::statistics::MapOutputStatistics;
use crate::ShuffleBlock;
use crate::checksum::{Agreement, check_cached};
use crate::program::{Embedded, Inlet, InletSource};
use crate::row_text::Decoder;
use crate::shuffle_block::{Label, Report, open, unpack};

/// All that a task was sent. Its rows spill to disk if they outgrow the budget.
#[derive(Default)]
pub(super) struct Received {
    /// The partitions of each exchange.
    pub rows: HashMap<usize, Vec<Vec<SpillableBatch>>>,
    pub statistics: MapOutputStatistics,
    pub agreement: Agreement,
    pub reports: Vec<Report>,
}

/// The rows of one inlet so far.
struct Intake<'a> {
    from: &'a InletSource,
    partitions: Vec<Vec<SpillableBatch>>,
    buffer: SpillBuffer,
    /// How many rows come before the next, in all tasks.
    position: u64,
    copies: Copies,
    decoder: Option<Decoder>,
}

impl Received {
    pub fn take(
        inlets: &[Inlet],
        task: usize,
        inbox: &mut dyn Iterator<Item = Result<ShuffleBlock>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut received = Self::default();
        let intakes = inlets.iter().map(|inlet| Intake::new(inlet, task, runtime));
        let mut intakes = intakes.collect::<Result<Vec<_>>>()?;
        for block in inbox {
            let block = block?;
            received.add(&block, &mut intakes[block.side])?;
        }
        for (inlet, intake) in inlets.iter().zip(intakes) {
            received.rows.insert(inlet.exchange, intake.finish(runtime.options().threads)?);
        }
        Ok(received)
    }

    fn add(&mut self, block: &ShuffleBlock, intake: &mut Intake<'_>) -> Result<()> {
        if let Some(decoder) = &mut intake.decoder {
            return decoder.push(&block.bytes)?.map_or(Ok(()), |rows| intake.store(0, rows));
        }
        match (open(&block.bytes)?, intake.from) {
            // The driver already has the reports of the tasks that cached these rows.
            ((Label::Report(report), _), InletSource::Cached { checksums, .. }) => {
                check_cached(&report.checksums, checksums.get(block.sender))?;
            }
            ((Label::Report(report), _), _) => self.reports.push(*report),
            ((Label::Checksums(sender), _), _) => self.agreement.add(&sender)?,
            // Senders come in order, and each one's count follows its rows.
            ((Label::Statistics { rows, .. }, _), InletSource::Counted(_)) => {
                intake.position += rows;
            }
            ((Label::Statistics { rows, stride }, sample), _) => {
                let sample = (!sample.is_empty()).then(|| unpack(sample)).transpose()?;
                self.statistics.add(rows, stride, sample);
            }
            ((Label::Rows(_), _), InletSource::Reports) => {}
            ((Label::Rows(place), content), _) => intake.store(place, unpack(content)?)?,
        }
        Ok(())
    }
}

impl<'a> Intake<'a> {
    fn new(inlet: &'a Inlet, task: usize, runtime: &Runtime) -> Result<Self> {
        let own = inlet.receivers.of(task).unwrap_or_default();
        let mut intake = Self {
            from: &inlet.from,
            partitions: vec![vec![]; own.len()],
            buffer: SpillBuffer::for_query(runtime),
            position: 0,
            copies: Copies::default(),
            decoder: None,
        };
        match &inlet.from {
            InletSource::Driver(partitions) => {
                for (place, blocks) in partitions[own].iter().enumerate() {
                    for Embedded(block) in blocks {
                        intake.store(place, unpack(open(block)?.1)?)?;
                    }
                }
            }
            InletSource::Table { columns, .. } => intake.decoder = Some(Decoder::new(columns)),
            _ => {}
        }
        Ok(intake)
    }

    fn store(&mut self, place: usize, mut rows: Batch) -> Result<()> {
        match self.from {
            InletSource::Cached { positions, .. } => rows = narrowed(rows, positions)?,
            &InletSource::Counted(columns) => {
                rows = (0..columns).fold(rows, |rows, _| with_ids(rows, self.position + 1));
                self.position += rows.rows() as u64;
            }
            &InletSource::Copies { needed } => rows = self.copies.keep(rows, needed)?,
            _ => {}
        }
        let misplaced = || Error::internal("a shuffle block reached the wrong task");
        let partition = self.partitions.get_mut(place).ok_or_else(misplaced)?;
        if rows.rows() > 0 {
            partition.push(self.buffer.store(rows)?);
        }
        Ok(())
    }

    fn finish(mut self, threads: usize) -> Result<Vec<Vec<SpillableBatch>>> {
        if let Some(rows) = self.decoder.as_mut().map(Decoder::flush).transpose()?.flatten() {
            self.store(0, rows)?;
        }
        let may_split = matches!(self.from, InletSource::Morsels | InletSource::Table { .. });
        Ok(match &mut self.partitions[..] {
            [only] if may_split && threads > 1 && only.len() > 1 => {
                only.drain(..).map(|rows| vec![rows]).collect()
            }
            _ => self.partitions,
        })
    }
}

/// The columns at `positions`, copied if they would otherwise keep the others in memory.
fn narrowed(rows: Batch, positions: &[usize]) -> Result<Batch> {
    let wanted = rows.project(positions);
    match positions.len() < rows.columns().len() {
        true => wanted.take(&UInt32Array::from_iter_values(0..rows.rows() as u32)),
        false => Ok(wanted),
    }
}

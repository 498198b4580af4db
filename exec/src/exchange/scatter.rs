use std::sync::Mutex;

use arrow::array::UInt32Array;
use firesteel_encoders::{Batch, Flow, Result};
use firesteel_plan::{Attribute, Evaluator, Expr, SortKey};

use super::{Dealer, chunk_bytes};
use crate::keys::{KeyColumn, Seed, hash_rows, scale};
use crate::memory::{Holding, Parked, Parking};
use crate::pipeline::drive;
use crate::sort::{SortKeys, Splitters, by_number};
use crate::{Sink, Source, Writer, lock};

/// The sink that cuts rows into pieces, each for one partition, and parks those.
pub(super) struct Scatter<'a> {
    router: Router<'a>,
    dealer: Dealer<'a>,
    /// What each worker has made.
    pieces: Mutex<Vec<Vec<Piece>>>,
}

pub(super) enum Router<'a> {
    Hash { keys: &'a [Expr], seed: u64, count: usize },
    Range { keys: &'a [SortKey], splitters: Box<Splitters> },
}

/// One worker's way to find the partition of each row of a batch.
type Route<'a> = dyn FnMut(&Batch) -> Result<Vec<u32>> + 'a;

struct Piece {
    from: u32,
    to: u32,
    rows: Parked,
}

/// Rows wait until the pieces that they are cut into have about this many.
const PIECE_ROWS: usize = 1024;

impl<'a> Scatter<'a> {
    pub fn new(router: Router<'a>, dealer: Dealer<'a>) -> Self {
        Self { router, dealer, pieces: Mutex::default() }
    }

    /// Scatters `source`, and gives all the partitions. If this has had rows before, each
    /// partition of `source` has the rows that came ahead of those.
    pub fn all_of(self, source: &dyn Source) -> Result<Vec<Vec<Parked>>> {
        let later = std::mem::take(&mut *lock(&self.pieces));
        drive(source, &self, self.dealer.runtime)?;
        let earlier = std::mem::take(&mut *lock(&self.pieces));
        let mut partitions = vec![vec![]; self.router.count()];
        for Piece { from, to, rows } in earlier.into_iter().chain(later).flatten() {
            partitions[to as usize].push((from, rows));
        }
        let in_order = partitions.into_iter().map(|mut pieces| {
            pieces.sort_by_key(|(from, _)| *from);
            pieces.into_iter().map(|(_, rows)| rows).collect()
        });
        Ok(in_order.collect())
    }
}

impl Router<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Hash { count, .. } => *count,
            Self::Range { splitters, .. } => splitters.ranges(),
        }
    }

    fn start(&self, input: &[Attribute]) -> Result<Box<Route<'_>>> {
        Ok(match self {
            &Self::Hash { keys, seed, count } => {
                let (mut keys, mut hashes) = (Evaluator::new(keys, input)?, vec![]);
                Box::new(move |batch| {
                    let keys = KeyColumn::of_all(&keys.evaluate(batch)?)?;
                    hash_rows(&keys, batch.rows(), Seed::new(seed), &mut hashes);
                    Ok(hashes.iter().map(|&hash| scale(hash, count) as u32).collect())
                })
            }
            Self::Range { keys, splitters } => {
                let mut keys = SortKeys::new(keys, input)?;
                Box::new(move |batch| Ok(splitters.locate(&keys.of(batch)?)))
            }
        })
    }
}

impl Sink for Scatter<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        let budget = self.dealer.runtime.budget();
        Box::new(Scattering {
            sink: self,
            route: None,
            waiting: Holding::new(budget, "a batch of rows"),
            from: 0,
            targets: vec![],
            parking: Parking::new(budget),
            pieces: vec![],
        })
    }
}

struct Scattering<'a> {
    sink: &'a Scatter<'a>,
    route: Option<Box<Route<'a>>>,
    waiting: Holding,
    /// The partition that the waiting rows come from, and the one that each goes to.
    from: usize,
    targets: Vec<u32>,
    parking: Parking,
    pieces: Vec<Piece>,
}

impl Scattering<'_> {
    fn flush(&mut self) -> Result<()> {
        let Some(batch) = self.waiting.take()? else { return Ok(()) };
        let (rows, starts) = by_number(&self.targets, self.sink.router.count());
        let (rows, from) = (UInt32Array::from(rows), self.from as u32);
        self.targets.clear();
        for (to, [start, end]) in (0..).zip(starts.array_windows()).filter(|(_, [a, b])| a < b) {
            let piece = batch.take(&rows.slice(*start as usize, (end - start) as usize))?;
            self.pieces.push(Piece { from, to, rows: self.parking.park(piece)? });
        }
        Ok(())
    }
}

impl Writer for Scattering<'_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        let Scatter { router, dealer, .. } = self.sink;
        if dealer.keeps_order && partition != self.from {
            self.flush()?;
        }
        self.from = partition;
        let route = match &mut self.route {
            Some(route) => route,
            None => self.route.insert(router.start(dealer.input)?),
        };
        self.targets.extend(route(&batch)?);
        self.waiting.push(batch)?;
        if self.waiting.rows() >= PIECE_ROWS * router.count()
            || self.waiting.bytes() >= chunk_bytes(dealer.runtime)
        {
            self.flush()?;
        }
        Ok(Flow::More)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        lock(&self.sink.pieces).push(self.pieces);
        Ok(())
    }
}

use std::sync::Mutex;

use arrow::array::UInt32Array;
use firesteel_encoders::{Batch, Flow, Result};
use firesteel_plan::{Attribute, Evaluator, Expr};

use super::chunk_bytes;
use crate::keys::{KeyColumn, Seed, hash_rows, scale};
use crate::memory::{Holding, Parked, Parking};
use crate::pipeline::drive;
use crate::{Runtime, Sink, Source, Writer, lock};

/// One worker's way to find the partition of each row of a batch.
pub(super) type Route<'a> = dyn FnMut(&Batch) -> Result<Vec<u32>> + 'a;

type StartRoute<'a> = dyn Fn() -> Result<Box<Route<'a>>> + Sync + 'a;

/// Rows wait until the pieces that they are cut into have about this many.
const PIECE_ROWS: usize = 1024;

/// Deals the rows of `source` into `count` partitions by the hash of `keys`.
pub(crate) fn scatter_by_hash(
    source: &dyn Source,
    keys: &[Expr],
    input: &[Attribute],
    seed: u64,
    count: usize,
    runtime: &Runtime,
) -> Result<Vec<Vec<Parked>>> {
    let route = || -> Result<Box<Route<'_>>> {
        let (mut keys, mut hashes) = (Evaluator::new(keys, input)?, vec![]);
        Ok(Box::new(move |batch| {
            let keys = KeyColumn::of_all(&keys.evaluate(batch)?)?;
            hash_rows(&keys, batch.rows(), Seed::new(seed), &mut hashes);
            Ok(hashes.iter().map(|&hash| scale(hash, count) as u32).collect())
        }))
    };
    scatter(source, count, &route, runtime)
}

/// Deals the rows of `source` into `count` partitions, keeping their order within each.
pub(super) fn scatter<'a>(
    source: &dyn Source,
    count: usize,
    route: &'a StartRoute<'a>,
    runtime: &'a Runtime,
) -> Result<Vec<Vec<Parked>>> {
    let sink = Scatter { count, route, runtime, pieces: Mutex::default() };
    drive(source, &sink, runtime)?;
    let mut pieces = std::mem::take(&mut *lock(&sink.pieces));
    pieces.sort_by_key(|piece| piece.from);
    let mut partitions = vec![vec![]; count];
    pieces.into_iter().for_each(|piece| partitions[piece.to].push(piece.rows));
    Ok(partitions)
}

struct Scatter<'a> {
    count: usize,
    route: &'a StartRoute<'a>,
    runtime: &'a Runtime,
    pieces: Mutex<Vec<Piece>>,
}

struct Piece {
    from: usize,
    to: usize,
    rows: Parked,
}

impl Sink for Scatter<'_> {
    fn writer(&self) -> Box<dyn Writer + '_> {
        let budget = self.runtime.budget();
        Box::new(Scattering {
            sink: self,
            route: None,
            waiting: Holding::new(budget, "a batch of rows"),
            targets: vec![],
            parking: Parking::new(budget),
            pieces: vec![],
        })
    }
}

struct Scattering<'a, 'b> {
    sink: &'b Scatter<'a>,
    route: Option<Box<Route<'a>>>,
    waiting: Holding,
    /// The partition of each waiting row.
    targets: Vec<u32>,
    parking: Parking,
    pieces: Vec<Piece>,
}

impl Writer for Scattering<'_, '_> {
    fn write(&mut self, partition: usize, batch: Batch) -> Result<Flow> {
        let route = match &mut self.route {
            Some(route) => route,
            None => self.route.insert((self.sink.route)()?),
        };
        self.targets.extend(route(&batch)?);
        self.waiting.push(batch)?;
        if self.waiting.rows() >= PIECE_ROWS * self.sink.count
            || self.waiting.bytes() >= chunk_bytes(self.sink.runtime)
        {
            self.end(partition)?;
        }
        Ok(Flow::More)
    }

    fn end(&mut self, from: usize) -> Result<()> {
        let Some(batch) = self.waiting.take()? else { return Ok(()) };
        let (rows, starts) = crate::sort::by_number(&self.targets, self.sink.count);
        let rows = UInt32Array::from(rows);
        self.targets.clear();
        for (to, [start, end]) in starts.array_windows().enumerate().filter(|(_, [a, b])| a < b) {
            let piece = batch.take(&rows.slice(*start as usize, (end - start) as usize))?;
            self.pieces.push(Piece { from, to, rows: self.parking.park(piece)? });
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        lock(&self.sink.pieces).extend(self.pieces);
        Ok(())
    }
}

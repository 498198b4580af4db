//! Moving rows between partitions.
//!
//! An exchange first parks all its input. Knowing the size, it then chooses how many partitions
//! suit the caches, the threads and the memory budget.

mod collect;
mod scatter;

use std::sync::Mutex;

use firesteel_encoders::{Flow, Result};
use firesteel_plan::{Attribute, SortKey};

pub(crate) use self::collect::Collector;
pub(crate) use self::scatter::scatter_by_hash;
use self::scatter::{Route, scatter};
use crate::memory::Parked;
use crate::physical::Distribution;
use crate::pipeline::source_fn;
use crate::sort::{SortKeys, Splitters};
use crate::{Runtime, Source, concat, lock};

/// How many rows a partition should have, so that its hash table or its sort stays in cache.
const PARTITION_ROWS: usize = 32 << 10;

/// Scattering to more partitions than this misses the cache more than it saves.
const MAX_PARTITIONS_FOR_CACHE: usize = 256;
const MAX_PARTITIONS: usize = 4096;

/// Deals `rows`, which have the columns `input`, into partitions.
pub(crate) fn distribute(
    rows: Vec<Parked>,
    distribution: &Distribution,
    input: &[Attribute],
    runtime: &Runtime,
) -> Result<Vec<Vec<Parked>>> {
    let count = match distribution {
        Distribution::Single => 1,
        Distribution::Even(count) | Distribution::Hash { partitions: Some(count), .. } => *count,
        Distribution::Hash { .. } | Distribution::Range(_) => suitable_partitions(&rows, runtime),
    };
    match distribution {
        Distribution::Hash { keys, seed, .. } if count > 1 => {
            let source = replay(in_chunks(rows, runtime), runtime);
            scatter_by_hash(&*source, keys, input, *seed, count, runtime)
        }
        Distribution::Range(keys) if count > 1 => by_range(rows, keys, input, count, runtime),
        _ => Ok(evenly(rows, count)),
    }
}

/// How many partitions `rows` should be dealt into.
pub(crate) fn suitable_partitions(rows: &[Parked], runtime: &Runtime) -> usize {
    let (rows, bytes) = Parked::total(rows);
    let options = runtime.options();
    let for_cache = (rows / PARTITION_ROWS).min(MAX_PARTITIONS_FOR_CACHE);
    let for_threads = (rows / (2 * options.batch_rows)).max(bytes >> 20).min(4 * options.threads);
    for_cache.max(for_threads).max(bytes.div_ceil(chunk_bytes(runtime))).clamp(1, MAX_PARTITIONS)
}

/// How much a worker should load at once. Copies and indexes need the rest of its share.
pub(crate) fn chunk_bytes(runtime: &Runtime) -> usize {
    (runtime.budget().worker_share() / 4).max(64 << 10)
}

/// The same rows in the same order, in partitions that are each a good task for a worker.
pub(crate) fn in_chunks(rows: Vec<Parked>, runtime: &Runtime) -> Vec<Vec<Parked>> {
    let (total, options) = (Parked::total(&rows).0, runtime.options());
    let for_threads = total.div_ceil(options.batch_rows).min(2 * options.threads);
    evenly(rows, for_threads.max(total / (8 * PARTITION_ROWS)).max(1))
}

/// Cuts `rows` into `count` nearly equal stretches.
pub(crate) fn evenly(rows: Vec<Parked>, count: usize) -> Vec<Vec<Parked>> {
    let total = Parked::total(&rows).0 as u128;
    let ends = (1..count as u128).map(|part| (part * total).div_ceil(count as u128) as usize);
    cut(rows, &ends.collect::<Vec<_>>())
}

/// Cuts `rows` before each of the rising row numbers `cuts`, into one stretch more than that.
pub(crate) fn cut(rows: Vec<Parked>, cuts: &[usize]) -> Vec<Vec<Parked>> {
    let mut stretches = vec![vec![]; cuts.len() + 1];
    let (mut row, mut current) = (0, 0);
    for parked in rows {
        let (first, end) = (row, row + parked.rows);
        while row < end {
            current += cuts[current..].iter().take_while(|&&cut| cut <= row).count();
            let stop = cuts.get(current).map_or(end, |&cut| cut.min(end));
            stretches[current].push(parked.slice(row - first, stop - row));
            row = stop;
        }
    }
    stretches
}

fn by_range(
    rows: Vec<Parked>,
    keys: &[SortKey],
    input: &[Attribute],
    count: usize,
    runtime: &Runtime,
) -> Result<Vec<Vec<Parked>>> {
    const SAMPLES_PER_PARTITION: usize = 32;
    let stride = (Parked::total(&rows).0 / (count * SAMPLES_PER_PARTITION)).max(1);
    let samples = runtime.map(rows.len(), |index| {
        let picks = (0..rows[index].rows as u32).step_by(stride);
        crate::compact(rows[index].load()?.take(&picks.collect::<Vec<_>>().into())?)
    })?;
    let splitters = Splitters::spread(&SortKeys::new(keys, input)?.of(&concat(&samples)?)?, count);

    let route = || -> Result<Box<Route<'_>>> {
        let (mut keys, splitters) = (SortKeys::new(keys, input)?, &splitters);
        Ok(Box::new(move |batch| Ok(splitters.locate(&keys.of(batch)?))))
    };
    let source = replay(in_chunks(rows, runtime), runtime);
    let ranges = scatter(&*source, splitters.ranges(), &route, runtime)?;
    // The rows of one key are in order already, so any number of them can be cut up.
    let partitions = ranges.into_iter().enumerate().flat_map(|(range, rows)| {
        let is_one_key = Splitters::is_one_key(range);
        let count = if is_one_key { suitable_partitions(&rows, runtime) } else { 1 };
        evenly(rows, count)
    });
    Ok(partitions.filter(|rows| !rows.is_empty()).collect())
}

/// A source of parked partitions. Each can be read once, which frees it.
pub(crate) fn replay(partitions: Vec<Vec<Parked>>, runtime: &Runtime) -> Box<dyn Source> {
    let batch_rows = runtime.options().batch_rows;
    let partitions: Vec<_> = partitions.into_iter().map(Mutex::new).collect();
    source_fn(partitions.len(), move |partition, output| {
        let rows = std::mem::take(&mut *lock(&partitions[partition]));
        for parked in rows {
            if output.push_all(parked.load()?.chunks(batch_rows).map(Ok))? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    })
}

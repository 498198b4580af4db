//! Finds the held rows that may have a key.
//!
//! A key has a bucket, and a bucket is a chain of rows. All workers link rows in at once.

use std::sync::atomic::Ordering::Relaxed;

use arrow::buffer::BooleanBuffer;
use fearless_simd::{Level, dispatch};
use firesteel_encoders::{Batch, Result};

use crate::Runtime;
use crate::keys::{KeyColumn, KeyValues, Seed, hash_rows, scale, truncate, with_numbers};
use crate::memory::{Zeroed, prefetch};

pub(super) struct Index {
    buckets: Buckets,
    nulls_match: Vec<bool>,
    /// For each bucket, its first row plus one, or zero.
    heads: Zeroed<u32>,
    /// For each row, the next of its bucket plus one, or zero. Empty if no two share a bucket.
    next: Zeroed<u32>,
}

/// How keys map to buckets.
enum Buckets {
    /// By their hash, so that a bucket may have other keys too.
    Hashed { seed: Seed, count: usize },
    /// Integers that lie close together, by their rank: a bucket for each, and none for the absent.
    /// For each 32 values from `least` on, `blocks` has their bits and then the rank of the first.
    Ranked { least: i64, blocks: Zeroed<u32> },
}

/// Left rows, each with a held row or a bucket.
#[derive(Default)]
pub(super) struct Pairs {
    pub left: Vec<u32>,
    pub right: Vec<u32>,
}

/// How many rows one task links in.
const TASK_ROWS: usize = 1 << 15;

/// Ranks take a quarter of a byte for each possible value, so up to here they cost no more than a
/// few columns do.
const MAX_VALUES_PER_ROW: u64 = 256;
const ALWAYS_RANKED_VALUES: u64 = 1 << 20;

impl Index {
    pub fn new(keys: &Batch, nulls_match: Vec<bool>, runtime: &Runtime) -> Result<Self> {
        let rows = keys.rows();
        let (buckets, count) = match Buckets::ranked(keys, &nulls_match, runtime)? {
            Some(ranked) => ranked,
            None => {
                let count =
                    if keys.columns().is_empty() { 1 } else { (2 * rows).clamp(1, 1 << 31) };
                (Buckets::Hashed { seed: Seed::random(), count }, count)
            }
        };
        let is_unique = matches!(buckets, Buckets::Ranked { .. }) && count == rows;
        let mut heads = Zeroed::new(count)?;
        let mut next = Zeroed::new(if is_unique { 0 } else { rows })?;

        let (shared_heads, shared_next) = (heads.as_atomic(), next.as_atomic());
        for_each_task(keys, runtime, |first, keys, rows| {
            let found = buckets.find(keys, rows, &nulls_match);
            // Linking from the back leaves a chain in the order of its rows.
            for (at, (&row, &bucket)) in found.left.iter().zip(&found.right).enumerate().rev() {
                let ahead = found.right[at.saturating_sub(16)];
                prefetch(shared_heads, ahead as usize);
                let (row, head) = (first + row, &shared_heads[bucket as usize]);
                match is_unique {
                    true => head.store(row + 1, Relaxed),
                    false => shared_next[row as usize].store(head.swap(row + 1, Relaxed), Relaxed),
                }
            }
        })?;
        Ok(Self { buckets, nulls_match, heads, next })
    }

    /// Whether every row of a key's chain has that key.
    pub fn is_exact(&self) -> bool {
        matches!(self.buckets, Buckets::Ranked { .. }) || self.nulls_match.is_empty()
    }

    /// Which of the `rows` values of a single `key` may be held. Only ranks can rule one out.
    pub fn contains(&self, key: &KeyColumn, rows: usize) -> BooleanBuffer {
        let Buckets::Ranked { least, blocks } = &self.buckets else {
            return BooleanBuffer::new_set(rows);
        };
        let blocks = blocks.as_chunks().0;
        let is_held = |key: i64| look_up(blocks, key.wrapping_sub(*least)).0;
        let mut words = vec![0u64; rows.div_ceil(64)];
        with_numbers!(&key.values,
            numbers => dispatch!(Level::new(), _ => for (word, keys) in words.iter_mut().zip(numbers.chunks(64)) {
                for (bit, &key) in keys.iter().enumerate() {
                    *word |= u64::from(is_held(truncate(key))) << bit;
                }
            }),
            _ => unreachable!("only integers are ranked"),
        );
        BooleanBuffer::new(words.into(), 0, rows)
    }

    /// The rows of `keys` whose chains are not empty, each with the first row of its chain.
    pub fn chains(&self, keys: &[KeyColumn], rows: usize) -> Pairs {
        let mut pairs = self.buckets.find(keys, rows, &self.nulls_match);
        let heads = &self.heads[..];
        pairs.right.iter_mut().for_each(|bucket| *bucket = heads[*bucket as usize].wrapping_sub(1));
        if matches!(self.buckets, Buckets::Hashed { .. }) {
            pairs.retain(|_, _, head| head != u32::MAX);
        }
        pairs
    }

    /// Takes about `count` pairs off the fronts of `chains`, and drops the chains that end.
    pub fn advance(&self, chains: &mut Pairs, count: usize) -> Pairs {
        let next = &self.next[..];
        if next.is_empty() {
            return std::mem::take(chains);
        }
        let steps = count / chains.len();
        let mut taken = Pairs::default();
        if steps <= 1 {
            taken = Pairs { left: chains.left.clone(), right: chains.right.clone() };
            chains.right.iter_mut().for_each(|row| *row = next[*row as usize].wrapping_sub(1));
        } else {
            for (&left, row) in chains.left.iter().zip(&mut chains.right) {
                let end = taken.len() + steps;
                while *row != u32::MAX && taken.len() < end {
                    taken.left.push(left);
                    taken.right.push(std::mem::replace(row, next[*row as usize].wrapping_sub(1)));
                }
            }
        }
        chains.retain(|_, _, row| row != u32::MAX);
        taken
    }
}

impl Buckets {
    /// Ranks the keys and counts them, if they are one column of integers that lie close together.
    fn ranked(
        keys: &Batch,
        nulls_match: &[bool],
        runtime: &Runtime,
    ) -> Result<Option<(Self, usize)>> {
        let [column] = keys.columns() else { return Ok(None) };
        let key = KeyColumn::of(column)?;
        if matches!(key.values, KeyValues::I128(_) | KeyValues::Bytes(_))
            || nulls_match[0] && key.nulls.is_some()
        {
            return Ok(None);
        }
        let ranges = for_each_task(keys, runtime, |_, keys, _| {
            let mut range = (i64::MAX, i64::MIN);
            for_each_integer(&keys[0], |_, key| range = (range.0.min(key), range.1.max(key)));
            range
        })?;
        let least = ranges.iter().map(|range| range.0).min().unwrap_or(0);
        let greatest = ranges.iter().map(|range| range.1).max().unwrap_or(0);
        let extent = greatest.abs_diff(least);
        if extent > (MAX_VALUES_PER_ROW * keys.rows() as u64).max(ALWAYS_RANKED_VALUES) {
            return Ok(None);
        }

        // One more block stays empty, to stand for all the values outside.
        let mut blocks = Zeroed::new(2 * (extent as usize / 32 + 2))?;
        let shared = blocks.as_atomic();
        for_each_task(keys, runtime, |_, keys, _| {
            // Neighbouring rows often share a block, and then share one atomic write.
            let (mut block, mut bits) = (0, 0);
            for_each_integer(&keys[0], |_, key| {
                let distance = key.abs_diff(least) as usize;
                if distance / 32 != block {
                    shared[2 * block].fetch_or(std::mem::take(&mut bits), Relaxed);
                    block = distance / 32;
                }
                bits |= 1 << (distance % 32);
            });
            shared[2 * block].fetch_or(bits, Relaxed);
        })?;
        let mut count = 0;
        for [bits, rank] in blocks.as_chunks_mut().0 {
            *rank = count;
            count += bits.count_ones();
        }
        Ok(Some((Self::Ranked { least, blocks }, count as usize)))
    }

    /// The rows of `keys` that can have a match, each with its bucket.
    fn find(&self, keys: &[KeyColumn], rows: usize, nulls_match: &[bool]) -> Pairs {
        match self {
            Self::Hashed { seed, count } => {
                let mut hashes = vec![];
                hash_rows(keys, rows, *seed, &mut hashes);
                let right = hashes.iter().map(|&hash| scale(hash, *count) as u32).collect();
                let mut pairs = Pairs { left: (0..rows as u32).collect(), right };
                for (key, _) in keys
                    .iter()
                    .zip(nulls_match)
                    .filter(|(key, matches)| key.nulls.is_some() && !**matches)
                {
                    pairs.retain(|_, row, _| !key.is_null(row as usize));
                }
                pairs
            }
            Self::Ranked { least, blocks } => {
                let blocks = blocks.as_chunks().0;
                let (mut left, mut right, mut found) = (vec![0; rows], vec![0; rows], 0);
                dispatch!(Level::new(), _ => for_each_integer(&keys[0], #[inline(always)] |row, key| {
                    let (is_held, rank) = look_up(blocks, key.wrapping_sub(*least));
                    (left[found], right[found]) = (row as u32, rank);
                    found += usize::from(is_held);
                }));
                left.truncate(found);
                right.truncate(found);
                Pairs { left, right }
            }
        }
    }
}

/// Whether the value at `distance` from the least is held, and if so its rank.
#[inline(always)]
fn look_up(blocks: &[[u32; 2]], distance: i64) -> (bool, u32) {
    let distance = distance as u64;
    let [bits, rank] = blocks[(distance / 32).min(blocks.len() as u64 - 1) as usize];
    let up_to_key = bits << (31 - distance % 32);
    (up_to_key >> 31 == 1, (rank + up_to_key.count_ones()).wrapping_sub(1))
}

/// Calls `visit` with the row and the value of each key that is not null.
#[inline(always)]
fn for_each_integer(key: &KeyColumn, mut visit: impl FnMut(usize, i64)) {
    with_numbers!(&key.values,
        numbers => match &key.nulls {
            None => for (row, &number) in numbers.iter().enumerate() {
                visit(row, truncate(number));
            },
            Some(nulls) => for row in nulls.valid_indices() {
                visit(row, truncate(numbers[row]));
            },
        },
        _ => unreachable!("only integers are ranked"),
    );
}

/// Calls `task` in parallel with the first row, the keys and the size of each stretch of `keys`.
fn for_each_task<T: Send>(
    keys: &Batch,
    runtime: &Runtime,
    task: impl Fn(u32, &[KeyColumn], usize) -> T + Sync,
) -> Result<Vec<T>> {
    runtime.map(keys.rows().div_ceil(TASK_ROWS), |index| {
        let first = index * TASK_ROWS;
        let stretch = keys.slice(first, TASK_ROWS.min(keys.rows() - first));
        Ok(task(first as u32, &KeyColumn::of_all(stretch.columns())?, stretch.rows()))
    })
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.left.len()
    }

    /// Keeps the pairs for whose place, left row and right row `keep` holds. It does not branch.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize, u32, u32) -> bool) {
        let (lefts, mut kept) = (&mut self.left[..], 0);
        let rights = &mut self.right[..lefts.len()];
        for at in 0..lefts.len() {
            let (left, right) = (lefts[at], rights[at]);
            (lefts[kept], rights[kept]) = (left, right);
            kept += usize::from(keep(at, left, right));
        }
        self.left.truncate(kept);
        self.right.truncate(kept);
    }
}

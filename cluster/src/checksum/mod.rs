//! Detects a task that gave other rows when it was run again.
//!
//! After a retry, some receivers have the output of one attempt and some that of another. So every
//! task tells all its receivers the checksum of its whole output, and what it heard from its own
//! senders. Whoever hears from all the tasks of a stage checks that they heard the same.
//!
//! Spark's own shuffle checksums cannot do this. They cover bytes, which differ between attempts
//! that have the same rows, and neither Spark 4.0 nor the cache has them.

mod row_hash;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use firesteel_core::{Batch, Error, Result};
use serde::{Deserialize, Serialize};

use self::row_hash::{hash_rows, mix};

/// What a task heard and what it sent.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Checksums {
    pub stage: usize,
    /// For each stage that sent to it, a digest of the outputs of all its tasks.
    pub inputs: BTreeMap<usize, u64>,
    pub output: u64,
}

/// What the checksum of a stage's output covers.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Coverage {
    Nothing,
    /// Which rows each partition has.
    Rows,
    /// That, and their order.
    Order,
}

/// The running checksum of a task's output. It does not depend on where batches end.
pub(crate) struct OutputChecksum {
    coverage: Coverage,
    sum: AtomicU64,
    rows: AtomicU64,
}

/// Compares the checksums of the tasks that send to one receiver.
#[derive(Default)]
pub(crate) struct Agreement {
    /// The digest of each stage's outputs, as its receivers heard them.
    reported: BTreeMap<usize, u64>,
    /// The same of the stages that send here.
    pub heard: BTreeMap<usize, u64>,
}

impl OutputChecksum {
    pub fn new(coverage: Coverage) -> Self {
        Self { coverage, sum: 0.into(), rows: 0.into() }
    }

    pub fn add(&self, partition: usize, batch: &Batch) -> Result<()> {
        if self.coverage == Coverage::Nothing {
            return Ok(());
        }
        let first = self.rows.fetch_add(batch.rows() as u64, Relaxed);
        let step = u64::from(self.coverage == Coverage::Order);
        let placed = |(hash, row): (u64, u64)| mix(mix(hash, partition as u64), row * step);
        let hashes = hash_rows(batch)?.into_iter().zip(first..).map(placed);
        self.sum.fetch_add(hashes.fold(0, u64::wrapping_add), Relaxed);
        Ok(())
    }

    pub fn value(&self) -> u64 {
        self.sum.load(Relaxed)
    }
}

impl Agreement {
    /// Takes the checksums of the next sender, and fails if it saw other attempts than those before.
    pub fn add(&mut self, sender: &Checksums) -> Result<()> {
        for (&stage, &digest) in &sender.inputs {
            if *self.reported.entry(stage).or_insert(digest) != digest {
                return Err(Error::data(format_args!(
                    "a task of stage {} gave other rows when it was run again, so rows could be \
                     dropped or repeated. EXPLAIN lists the stages. {REMEDY}",
                    stage + 1
                )));
            }
        }
        let digest = self.heard.entry(sender.stage).or_default();
        *digest = mix(*digest, sender.output);
        Ok(())
    }
}

/// Fails unless a partition of a cache has the checksum that it had at first.
pub(crate) fn check_cached(found: &Checksums, expected: Option<&u64>) -> Result<()> {
    if expected == Some(&found.output) {
        return Ok(());
    }
    Err(Error::data(format_args!(
        "cached rows were lost, and computing them again gave other rows. Cache the dataset \
         again. {REMEDY}"
    )))
}

const REMEDY: &str = "Closures and tables must give the same rows in the same order each time. \
                      If they cannot, write their rows to files first";

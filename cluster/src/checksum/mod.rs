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
    /// Only what the task was sent, since its own rows vary with its threads.
    Inputs,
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
    pub fn new(coverage: Coverage, inputs: &Agreement) -> Self {
        let digests = inputs.heard.values().copied();
        let sum = if coverage == Coverage::Inputs { digests.fold(0, mix) } else { 0 };
        Self { coverage, sum: sum.into(), rows: 0.into() }
    }

    pub fn add(&self, partition: usize, batch: &Batch) -> Result<()> {
        if matches!(self.coverage, Coverage::Nothing | Coverage::Inputs) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_noticed_through_a_stage_whose_own_rows_vary() -> Result<()> {
        // One task of each of three stages. The second one aggregates on several threads.
        let chain = |output| {
            let (mut second, mut third) = (Agreement::default(), Agreement::default());
            second.add(&Checksums { stage: 0, inputs: BTreeMap::new(), output })?;
            let output = OutputChecksum::new(Coverage::Inputs, &second).value();
            third.add(&Checksums { stage: 1, inputs: second.heard, output })?;
            Ok::<_, Error>(Checksums { stage: 2, inputs: third.heard, output: 0 })
        };
        let mut driver = Agreement::default();
        driver.add(&chain(7)?)?;
        driver.add(&chain(7)?)?;
        assert!(driver.add(&chain(8)?).is_err());
        Ok(())
    }
}

use std::collections::BTreeMap;

use firesteel_core::{Batch, Result};
use firesteel_exec::batch_bytes;

use crate::checksum::OutputChecksum;
use crate::program::{Outlet, Route};
use crate::shuffle_block::{BLOCK_BYTES, flat, pack_all};

/// Sends a block to a task.
pub(super) type Post<'a> = &'a (dyn Fn(usize, &[u8]) -> Result<()> + Sync);

/// Buffers the rows of each partition until they fill a block, or all partitions together exceed
/// the memory limit.
pub(super) struct Outbox<'a> {
    outlet: &'a Outlet,
    post: Post<'a>,
    checksum: &'a OutputChecksum,
    waiting: BTreeMap<usize, (Vec<Batch>, usize)>,
    waiting_bytes: usize,
    room: usize,
}

impl<'a> Outbox<'a> {
    pub fn new(
        outlet: &'a Outlet,
        post: Post<'a>,
        checksum: &'a OutputChecksum,
        room: usize,
    ) -> Self {
        Self { outlet, post, checksum, waiting: BTreeMap::new(), waiting_bytes: 0, room }
    }

    pub fn push(&mut self, partition: usize, batch: &Batch) -> Result<()> {
        let batch = flat(batch)?;
        self.checksum.add(partition, &batch)?;
        let (batches, bytes) = self.waiting.entry(partition).or_default();
        let added = batch_bytes(&batch);
        batches.push(batch);
        *bytes += added;
        self.waiting_bytes += added;
        if *bytes >= BLOCK_BYTES {
            self.flush(partition)?;
        }
        if self.waiting_bytes > self.room { self.flush_all() } else { Ok(()) }
    }

    pub fn flush_all(&mut self) -> Result<()> {
        while let Some(&partition) = self.waiting.keys().next() {
            self.flush(partition)?;
        }
        Ok(())
    }

    /// Gives every receiver the same block.
    pub fn tell_all(&self, block: &[u8]) -> Result<()> {
        match self.outlet {
            Outlet::Exchange { receivers, .. } => {
                receivers.tasks().try_for_each(|task| (self.post)(task, block))
            }
            Outlet::Result | Outlet::Cache | Outlet::Write(_) => (self.post)(0, block),
        }
    }

    fn flush(&mut self, partition: usize) -> Result<()> {
        let Some((batches, bytes)) = self.waiting.remove(&partition) else { return Ok(()) };
        self.waiting_bytes -= bytes;
        match self.outlet {
            Outlet::Exchange { receivers, route, .. }
                if !matches!(route, Route::Broadcast | Route::BroadcastWithIds) =>
            {
                let (task, place) = receivers.owner(partition);
                pack_all(place, &batches, |block| (self.post)(task, &block))
            }
            _ => pack_all(partition, &batches, |block| self.tell_all(&block)),
        }
    }
}

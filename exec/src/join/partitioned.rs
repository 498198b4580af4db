//! The join of a right input that does not fit in memory.

use std::sync::{Arc, Mutex};

use firesteel_encoders::{Flow, Output, Result};

use super::held::Held;
use super::layout::Layout;
use super::probe::Prober;
use crate::exchange::{self, scatter_by_hash};
use crate::memory::Parked;
use crate::pipeline::source_fn;
use crate::{Runtime, Source, lock};

/// Deals both inputs into partitions by their keys, and returns the source that joins each pair.
pub(super) fn open(
    left: &dyn Source,
    right: Vec<Parked>,
    layout: Arc<Layout>,
    runtime: &Runtime,
) -> Result<Box<dyn Source>> {
    let (count, seed) = (exchange::suitable_partitions(&right, runtime), layout.join.seed);
    let right = exchange::replay(exchange::in_chunks(right, runtime), runtime);
    let rights =
        scatter_by_hash(&*right, &layout.right_keys(), &layout.right, seed, count, runtime)?;
    let lefts = scatter_by_hash(left, &layout.left_keys(), &layout.left, seed, count, runtime)?;

    let pairs: Vec<_> = lefts.into_iter().zip(rights).map(Mutex::new).collect();
    let runtime = runtime.clone();
    Ok(source_fn(count, move |partition, output| {
        let (left, right) = std::mem::take(&mut *lock(&pairs[partition]));
        join_partition(&left, right, &layout, &runtime, output)
    }))
}

/// A partition that a frequent key makes too large is held a part at a time, and all its left
/// rows pass each part.
fn join_partition(
    left: &[Parked],
    right: Vec<Parked>,
    layout: &Arc<Layout>,
    runtime: &Runtime,
    output: &mut dyn Output,
) -> Result<Flow> {
    let bytes = Held::bytes_for(Parked::total(&right));
    let count = bytes.div_ceil(2 * exchange::chunk_bytes(runtime)).max(1);
    let mut prober = Prober::new(layout.clone())?;
    let mut matched = vec![false; Parked::total(left).0];

    for (index, part) in exchange::evenly(right, count).into_iter().enumerate() {
        let mut room = runtime.budget().reservation();
        room.resize(Held::bytes_for(Parked::total(&part)), "a join")?;
        let held = Held::new(part, layout, room, &runtime.on_one_thread())?;
        let mut flags = &mut matched[..];
        for parked in left {
            for batch in parked.load()?.chunks(layout.batch_rows) {
                let own;
                (own, flags) = flags.split_at_mut(batch.rows());
                if prober.probe(&batch, own, &held, index + 1 == count, output)? == Flow::Enough {
                    return Ok(Flow::Enough);
                }
            }
        }
        for part in 0..held.parts() {
            if held.emit_part(part, layout, output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
    }
    Ok(Flow::More)
}

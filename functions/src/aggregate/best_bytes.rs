//! `min` and `max` of values that have no fixed width, compared by normalized key prefixes.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use firesteel_core::rows::byte_views;
use firesteel_core::views::INLINE_BYTES;
use firesteel_core::{Column, DataType, Result};

use super::codec::{Codec, as_strings};
use super::slots::Slots;
use crate::{Accumulator, Groups};

/// The best value of each group, kept as bytes that order as the values do.
#[derive(Clone)]
pub(super) struct BestBytes<const MAX: bool> {
    /// The [`prefix`] of each best value. Most rows lose to that alone.
    prefixes: Vec<u128>,
    best: Slots,
    is_string: bool,
    /// For values that are not bytes already.
    codec: Option<Codec>,
}

impl<const MAX: bool> BestBytes<MAX> {
    /// No value has this prefix.
    const WORST: u128 = if MAX { 0 } else { u128::MAX };

    pub fn new(data_type: &DataType) -> Result<Self> {
        let is_string = *data_type == DataType::String;
        let is_bytes = is_string || *data_type == DataType::Binary;
        let codec = (!is_bytes).then(|| Codec::new(data_type)).transpose()?;
        Ok(Self { prefixes: vec![], best: Slots::default(), is_string, codec })
    }

    /// Offers each row that is not null to its group. `value` is asked only if it may win.
    #[inline(always)]
    fn offer<'a>(
        &mut self,
        groups: Groups<'_>,
        nulls: Option<NullBuffer>,
        prefix_of: impl Fn(usize) -> u128,
        value: impl Fn(usize) -> &'a [u8],
    ) {
        self.prefixes.resize(groups.count, Self::WORST);
        self.best.grow(groups.count);
        let mut offer = |row: usize| {
            let (group, prefix) = (groups.ids[row], prefix_of(row));
            let held = &mut self.prefixes[group as usize];
            let wins = if prefix != *held {
                (prefix > *held) == MAX
            } else {
                let wanted = if MAX { Ordering::Greater } else { Ordering::Less };
                let beats = |best: &[u8]| compare_past_prefix(value(row), best) == wanted;
                prefix as u8 == CUT && self.best.get(group).is_none_or(beats)
            };
            if wins {
                *held = prefix;
                self.best.set(group, value(row));
            }
        };
        match nulls {
            None => (0..groups.ids.len()).for_each(offer),
            Some(nulls) => nulls.valid_indices().for_each(&mut offer),
        }
    }
}

/// The last byte of the prefix of a value that is longer than that.
const CUT: u8 = 17;

/// The first 15 bytes, padded with zeros, and then one more than the length, or [`CUT`]. Prefixes
/// order as their values do, and equal ones that are not cut are of equal values.
#[inline(always)]
fn prefix(value: &[u8]) -> u128 {
    if let Some(head) = value.first_chunk() {
        return u128::from_be_bytes(*head) & !0xff | u128::from(CUT);
    }
    let mut head = [0; size_of::<u128>()];
    head[..value.len()].copy_from_slice(value);
    u128::from_be_bytes(head) | (value.len() as u128 + 1)
}

/// Orders values whose prefixes are equal and cut. The next word mostly settles that, without a call.
#[inline(always)]
fn compare_past_prefix(a: &[u8], b: &[u8]) -> Ordering {
    let [a, b] = [a, b].map(|value| &value[size_of::<u128>() - 1..]);
    match (a.first_chunk(), b.first_chunk()) {
        (Some(x), Some(y)) if x != y => u64::from_be_bytes(*x).cmp(&u64::from_be_bytes(*y)),
        _ => a.cmp(b),
    }
}

impl<const MAX: bool> Accumulator for BestBytes<MAX> {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let array = arguments[0].flatten()?;
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        if let Some(codec) = &self.codec {
            let rows = codec.encode(&[array])?;
            let value = |row| rows.row(row).data();
            self.offer(groups, nulls, |row| prefix(value(row)), value);
            return Ok(());
        }
        let values = byte_views(&array);
        let views = &values.views()[..];
        let prefix_of = |row: usize| match views[row] as u32 as usize {
            length @ ..=INLINE_BYTES => (views[row] >> 32).swap_bytes() | (length as u128 + 1),
            _ => prefix(values.value(row)),
        };
        self.offer(groups, nulls, prefix_of, |row| values.value(row));
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        self.update(groups, states)
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(groups)?])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        let Some(codec) = &self.codec else {
            let best = self.best.to_array(groups)?;
            return if self.is_string { as_strings(&best) } else { Ok(best) };
        };
        codec.decode(self.best.all(groups))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.prefixes[..]) + self.best.size()
    }
}

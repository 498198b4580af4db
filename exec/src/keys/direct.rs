//! Numbering keys without hashing them, where they have few enough possible values.
//!
//! This is only ever a cache in front of a hash table, so it can be dropped at any moment.

use fearless_simd::{Level, dispatch};
use firesteel_encoders::Result;

use super::{KeyColumn, KeyValues, truncate, with_numbers};
use crate::memory::Zeroed;

/// Remembers the number that each small code was given.
pub(super) struct IdCache {
    /// One more than the number, or zero.
    ids: Zeroed<u32>,
}

impl IdCache {
    /// Past this, the array would miss the cache as often as a hash table does.
    pub const MAX_CODES: usize = 1 << 22;

    pub fn new(codes: usize) -> Result<Self> {
        Ok(Self { ids: Zeroed::new(codes)? })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.ids[..])
    }

    /// Sets `ids[row]` to the number of `codes[row]`, asking `resolve` about rows with a new code.
    pub fn number(
        &mut self,
        codes: &[u32],
        ids: &mut [u32],
        resolve: impl FnOnce(&[u32], &mut [u32]) -> Result<()>,
    ) -> Result<()> {
        const UNKNOWN: u32 = u32::MAX;
        let known = &mut self.ids[..];
        let mut any_bits = 0;
        for (id, &code) in ids.iter_mut().zip(codes) {
            *id = known[code as usize].wrapping_sub(1);
            any_bits |= *id;
        }
        if any_bits != UNKNOWN {
            return Ok(());
        }
        let mut rows = vec![0; ids.len()];
        let mut missed = 0;
        for (row, &id) in ids.iter().enumerate() {
            rows[missed] = row as u32;
            missed += usize::from(id == UNKNOWN);
        }
        let mut resolved = vec![0; missed];
        resolve(&rows[..missed], &mut resolved)?;
        for (&row, id) in rows.iter().zip(resolved) {
            ids[row as usize] = id;
            known[codes[row as usize] as usize] = id + 1;
        }
        Ok(())
    }
}

/// Turns keys into small codes, by giving each column some bits for its distance from a base.
#[derive(Default)]
pub(super) struct DirectIndex {
    spans: Vec<Span>,
    cache: Option<IdCache>,
    codes: Vec<u32>,
    rows_seen: usize,
    is_too_wide: bool,
}

/// The `2^bits` values from `base` on, and null if that has a bit too.
#[derive(Clone, Copy)]
struct Span {
    base: i64,
    bits: u32,
    has_null_bit: bool,
    least: i64,
    greatest: i64,
}

impl DirectIndex {
    pub fn bytes(&self) -> usize {
        self.cache.as_ref().map_or(0, IdCache::bytes)
    }

    /// The cache and each row's code in it, if the keys so far lie close enough together.
    pub fn prepare(
        &mut self,
        keys: &[KeyColumn],
        rows: usize,
    ) -> Result<Option<(&mut IdCache, &[u32])>> {
        self.rows_seen += rows;
        if self.is_too_wide {
            return Ok(None);
        }
        if self.cache.is_none() || !self.encode(keys, rows) {
            self.cache = self.widen(keys).map(IdCache::new).transpose()?;
            if self.cache.is_some() && !self.encode(keys, rows) {
                self.cache = None;
            }
        }
        Ok(self.cache.as_mut().map(|cache| (cache, &self.codes[..])))
    }

    /// Fills `codes`, and says whether every key lay in its span.
    fn encode(&mut self, keys: &[KeyColumn], rows: usize) -> bool {
        self.codes.clear();
        self.codes.resize(rows, 0);
        let codes = &mut self.codes[..];
        keys.iter().zip(&self.spans).all(|(key, span)| {
            with_numbers!(&key.values, numbers => span.encode(key, numbers, codes), _ => false)
        })
    }

    /// Makes the spans cover `keys` too, and returns the number of codes if they are worth a cache.
    fn widen(&mut self, keys: &[KeyColumn]) -> Option<usize> {
        let spans =
            keys.iter().enumerate().map(|(at, key)| Span::covering(key, self.spans.get(at)));
        let spans: Option<Vec<Span>> = spans.collect();
        let bits = spans.iter().flatten().map(Span::width).sum::<u32>();
        self.is_too_wide = spans.is_none() || bits > IdCache::MAX_CODES.ilog2();
        self.spans = spans.filter(|_| !self.is_too_wide)?;
        Some(1 << bits).filter(|&codes| codes <= 64 * self.rows_seen)
    }
}

impl Span {
    fn covering(key: &KeyColumn, old: Option<&Self>) -> Option<Self> {
        let mut range = old.map_or((i64::MAX, i64::MIN), |old| (old.least, old.greatest));
        if matches!(key.values, KeyValues::I128(_)) {
            return None;
        }
        with_numbers!(&key.values,
            numbers => for (row, &number) in numbers.iter().enumerate() {
                if !key.is_null(row) {
                    range = (range.0.min(truncate(number)), range.1.max(truncate(number)));
                }
            },
            _ => return None,
        );
        let (least, greatest) = range;
        let extent = if least <= greatest { greatest.checked_sub(least)? } else { 0 };
        let bits = i64::BITS - extent.leading_zeros();
        // The slack goes to both sides, as later keys may lie on either.
        let base = least.wrapping_sub((((1u64 << bits) - 1) as i64 - extent) / 2);
        let has_null_bit = key.nulls.is_some() || old.is_some_and(|old| old.has_null_bit);
        Some(Self { base, bits, has_null_bit, least, greatest })
    }

    fn width(&self) -> u32 {
        self.bits + u32::from(self.has_null_bit)
    }

    fn encode<T: Copy + Into<i128>>(
        &self,
        key: &KeyColumn,
        numbers: &[T],
        codes: &mut [u32],
    ) -> bool {
        let (base, width) = (self.base, self.width());
        let mut distances = 0;
        match &key.nulls {
            None => {
                dispatch!(Level::new(), _ => for (code, &number) in codes.iter_mut().zip(numbers) {
                    let distance = truncate(number).wrapping_sub(base) as u64;
                    distances |= distance;
                    *code = *code << width | distance as u32;
                })
            }
            Some(_) if !self.has_null_bit => return false,
            Some(nulls) => {
                for ((code, &number), is_valid) in codes.iter_mut().zip(numbers).zip(nulls) {
                    let distance = truncate(number).wrapping_sub(base) as u64 * u64::from(is_valid);
                    distances |= distance;
                    *code = *code << width | distance as u32 | u32::from(!is_valid) << self.bits;
                }
            }
        }
        distances >> self.bits == 0
    }
}

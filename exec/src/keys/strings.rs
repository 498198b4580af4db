use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewArray, MAX_INLINE_VIEW_LEN, UInt32Array};
use firesteel_encoders::{Column, Result};

use super::direct::IdCache;
use super::table::{Overflow, Table};
use super::{KeyColumn, KeyValues, Seed};
use crate::memory::prefetch;

/// Numbers the values of a column that has no fixed width: strings, bytes and nested values.
pub(super) struct StringIds {
    table: Table<2>,
    /// The values that are too long for a slot, each after its length.
    long_values: Vec<u8>,
    seed: Seed,
    dictionary: Option<ArrayRef>,
    /// The number of each code of `dictionary`, if that is worth keeping.
    by_code: Option<IdCache>,
}

/// A short key's tag is its length, which leaves these free.
const LONG_TAG: u64 = 13;
const NULL_TAG: u64 = 14;

impl StringIds {
    pub fn new() -> Self {
        let (table, seed) = (Table::new(), Seed::random());
        Self { table, long_values: vec![], seed, dictionary: None, by_code: None }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self.long_values.len()
            + self.by_code.as_ref().map_or(0, IdCache::bytes)
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.long_values.clear();
        (self.dictionary, self.by_code) = (None, None);
    }

    pub fn number(&mut self, column: &Column, ids: &mut [u32]) -> Result<()> {
        let Column::Dictionary { codes, values } = column else {
            return self.number_by_value(column, ids);
        };
        let Some(mut cache) = self.cache_for(values, codes.len())? else {
            return self.number_by_value(column, ids);
        };
        let null_code = values.len() as u32;
        let with_nulls: Option<Vec<u32>> = (codes.null_count() > 0)
            .then(|| codes.iter().map(|code| code.unwrap_or(null_code)).collect());
        cache.number(with_nulls.as_deref().unwrap_or(codes.values()), ids, |rows, ids| {
            self.number_by_value(&column.take(&UInt32Array::from(rows.to_vec()))?, ids)
        })?;
        self.by_code = Some(cache);
        Ok(())
    }

    /// A large dictionary earns its cache only once a second batch shows that it is shared.
    fn cache_for(&mut self, values: &ArrayRef, rows: usize) -> Result<Option<IdCache>> {
        let last = self.dictionary.replace(values.clone());
        let is_same = last.is_some_and(|last| Arc::ptr_eq(&last, values));
        match self.by_code.take() {
            Some(cache) if is_same => Ok(Some(cache)),
            _ if values.len() > IdCache::MAX_CODES => Ok(None),
            _ if is_same || values.len() <= 4 * rows => IdCache::new(values.len() + 1).map(Some),
            _ => Ok(None),
        }
    }

    fn number_by_value(&mut self, column: &Column, ids: &mut [u32]) -> Result<()> {
        let KeyColumn { values: KeyValues::Bytes(values), nulls } = KeyColumn::of(column)? else {
            unreachable!("a column of fixed width is packed instead");
        };
        let (views, seed) = (&values.views()[..], self.seed);
        let key = |row: usize| match views[row] {
            view if view as u32 <= MAX_INLINE_VIEW_LEN => [view as u64, (view >> 64) as u64],
            _ => [LONG_TAG | seed.hash_long(values.value(row)) >> 32 << 32, 0],
        };
        let mut long = LongValues { kept: &mut self.long_values, batch: &values };
        match nulls {
            None => self.table.number(key, &mut long, ids),
            Some(nulls) => {
                let key = |row| if nulls.is_valid(row) { key(row) } else { [NULL_TAG, 0] };
                self.table.number(key, &mut long, ids)
            }
        }
    }
}

struct LongValues<'a> {
    kept: &'a mut Vec<u8>,
    batch: &'a BinaryViewArray,
}

impl Overflow for LongValues<'_> {
    #[inline(always)]
    fn applies(first_word: u64) -> bool {
        first_word & 15 == LONG_TAG
    }

    #[inline]
    fn matches(&self, row: usize, place: u64) -> bool {
        let (before, after) = self.kept.split_at(place as usize);
        let value = self.batch.value(row);
        if before.last_chunk() != Some(&(value.len() as u32).to_le_bytes()) {
            return false;
        }
        // Two words that overlap cover up to 16 bytes, without a call.
        let kept = &after[..value.len()];
        kept.first_chunk::<8>() == value.first_chunk()
            && kept.last_chunk::<8>() == value.last_chunk()
            && (value.len() <= 16 || kept == value)
    }

    #[inline(always)]
    fn prefetch(&self, place: u64) {
        prefetch(self.kept, (place as usize).min(self.kept.len()));
    }

    fn keep(&mut self, row: usize) -> u64 {
        let value = self.batch.value(row);
        self.kept.extend((value.len() as u32).to_le_bytes());
        let place = self.kept.len();
        self.kept.extend(value);
        place as u64
    }
}

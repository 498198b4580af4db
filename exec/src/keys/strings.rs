use std::sync::Arc;

use arrow::array::{Array, ArrayRef, MAX_INLINE_VIEW_LEN, UInt32Array};
use fearless_simd::dispatch;
use firesteel_core::simd::level;
use firesteel_core::{Column, Result};
use firesteel_text::scan::Positions;

use super::direct::IdCache;
use super::long_values::{Arena, LongValues};
use super::table::{CHUNK, Key, Table};
use super::{KeyColumn, KeyValues, Seed};

/// Numbers the values of a column that has no fixed width: strings, bytes and nested values.
pub(super) struct StringIds {
    table: Table,
    long_values: Arena,
    seed: Seed,
    dictionary: Option<ArrayRef>,
    /// The number of each code of `dictionary`, if that is worth keeping.
    by_code: Option<IdCache>,
    /// The keys of a chunk of rows, and which of those are long.
    keys: Vec<Key>,
    long_rows: Positions,
}

/// A dictionary of so few values is quicker to compare with the last than to number again.
const FEW_VALUES: usize = 32;

/// A short key's tag is its length, which leaves these free.
const LONG_TAG: u64 = 13;
const NULL_TAG: u64 = 14;

impl StringIds {
    pub fn new() -> Self {
        let (table, seed) = (Table::new(), Seed::random());
        let (keys, long_rows) = Default::default();
        Self {
            table,
            long_values: Arena::default(),
            seed,
            dictionary: None,
            by_code: None,
            keys,
            long_rows,
        }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self.long_values.bytes()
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
        let is_same = last.is_some_and(|last| {
            Arc::ptr_eq(&last, values) || values.len() <= FEW_VALUES && *last == **values
        });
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
        let Self { table, long_values, seed, keys, long_rows, .. } = self;
        let views = bytemuck::cast_slice::<u128, Key>(values.views()).chunks(CHUNK);
        for ((first, views), ids) in (0..).step_by(CHUNK).zip(views).zip(ids.chunks_mut(CHUNK)) {
            keys.clear();
            keys.extend_from_slice(views);
            dispatch!(level(), simd => {
                long_rows.find(simd, views, |[head, _]| head as u32 > MAX_INLINE_VIEW_LEN);
            });
            for row in long_rows.iter().map(|&row| row as usize) {
                keys[row] = [LONG_TAG | seed.hash_long(values.value(first + row)) >> 32 << 32, 0];
            }
            if let Some(nulls) = &nulls {
                let are_null = !nulls.slice(first, ids.len()).inner();
                are_null.set_indices().for_each(|row| keys[row] = [NULL_TAG, 0]);
            }
            table.number(
                keys,
                &mut LongValues { kept: long_values, batch: &values, first },
                ids,
            )?;
        }
        Ok(())
    }
}

/// Whether the key or slot that starts with this word is that of a long value.
#[inline(always)]
pub(super) fn is_long(head: u64) -> bool {
    head & 15 == LONG_TAG
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use arrow::array::StringViewArray;

    use super::*;

    #[test]
    fn strings_are_numbered_in_the_order_of_their_first_rows() {
        // Nulls, empty strings, and both sides of the longest short one. Long ones differ within.
        let string = |row: usize| {
            let number = row * row % 7001;
            let padding = "x".repeat(number % 11);
            match number % 50 {
                0 => None,
                1 => Some(String::new()),
                _ => Some(format!("{padding}{number}{padding}")),
            }
        };
        let (mut strings, mut expected, mut first) = (StringIds::new(), HashMap::new(), 0);
        for rows in [1, 0, 63, CHUNK, CHUNK + 1, 9000, 700] {
            let values: Vec<_> = (first..first + rows).map(string).collect();
            let mut ids = vec![0; rows];
            strings.number(&Column::flat(StringViewArray::from(values.clone())), &mut ids).unwrap();
            for (value, id) in values.into_iter().zip(ids) {
                let next = expected.len() as u32;
                assert_eq!(id, *expected.entry(value).or_insert(next));
            }
            first += rows;
        }
        assert_eq!(strings.len(), expected.len());
    }
}

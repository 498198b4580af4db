use arrow::array::UInt32Array;
use firesteel_core::{Column, DataType, Result};

use super::KeyColumn;
use super::coded::CodedKeys;
use super::packed::{PackedIds, Part};
use super::strings::StringIds;

/// Numbers the distinct keys of rows from zero, in the order of their first rows.
///
/// Strings are numbered by themselves first, and then stand in a key as those numbers. If the key
/// is still too wide to pack, so are its first columns, and so on.
pub(crate) struct Grouper {
    coded: CodedKeys,
    by_value: ByValue,
}

struct ByValue {
    /// For each column, its numbering if it has no fixed width.
    strings: Vec<Option<StringIds>>,
    /// Each step packs the numbers from the step before with so many more columns.
    steps: Vec<(usize, PackedIds)>,
}

const NUMBER: Part = Part { bytes: size_of::<u32>(), is_nullable: false };

const MAX_KEPT_STRINGS: usize = 1 << 17;

impl Grouper {
    pub fn new(types: &[DataType]) -> Self {
        Self { coded: CodedKeys::default(), by_value: ByValue::new(types) }
    }

    /// The number of groups so far. With no key columns, there is always one.
    pub fn groups(&self) -> usize {
        self.by_value.groups()
    }

    pub fn bytes(&self) -> usize {
        self.coded.bytes() + self.by_value.bytes()
    }

    /// Starts again with no groups, but with the memory that it has.
    pub fn clear(&mut self) {
        self.coded = CodedKeys::default();
        self.by_value.clear();
    }

    /// Sets each of `ids` to the group of that row of `keys`.
    pub fn number(&mut self, keys: &[Column], ids: &mut [u32]) -> Result<()> {
        // A lone string has a cache of its own for its dictionary.
        let is_cached =
            self.by_value.steps.is_empty() && !matches!(keys, [Column::Constant { .. }]);
        let coded = if is_cached { None } else { self.coded.encode(keys)? };
        let Some((cache, codes)) = coded else { return self.by_value.number(keys, ids) };
        cache.number(codes, ids, |rows, ids| {
            let rows = UInt32Array::from(rows.to_vec());
            let keys = keys.iter().map(|key| key.take(&rows));
            self.by_value.number(&keys.collect::<Result<Vec<_>>>()?, ids)
        })
    }
}

impl ByValue {
    fn new(types: &[DataType]) -> Self {
        let widths: Vec<_> =
            types.iter().map(|key| KeyColumn::narrowed_width(&key.to_arrow())).collect();
        let strings = widths.iter().map(|width| width.is_none().then(StringIds::new)).collect();
        let mut steps = vec![];
        if !matches!(widths[..], [] | [None]) {
            let (mut parts, mut columns) = (vec![], 0);
            for width in widths {
                let part = width.map_or(NUMBER, |bytes| Part { bytes, is_nullable: true });
                if !PackedIds::has_room_for(&[&parts[..], &[part]].concat()) {
                    steps.push((columns, PackedIds::new(&parts)));
                    (parts, columns) = (vec![NUMBER], 0);
                }
                parts.push(part);
                columns += 1;
            }
            steps.push((columns, PackedIds::new(&parts)));
        }
        Self { strings, steps }
    }

    fn groups(&self) -> usize {
        match (&self.steps[..], &self.strings[..]) {
            ([.., (_, last)], _) => last.len(),
            ([], [Some(only)]) => only.len(),
            ([], _) => 1,
        }
    }

    fn bytes(&self) -> usize {
        let strings = self.strings.iter().flatten().map(StringIds::bytes);
        strings.chain(self.steps.iter().map(|(_, step)| step.bytes())).sum()
    }

    fn clear(&mut self) {
        self.steps.iter_mut().for_each(|(_, step)| step.clear());
        // A string's number is private to the keys that it is part of, so it can stay.
        let is_whole_key = self.steps.is_empty();
        for strings in self.strings.iter_mut().flatten() {
            if is_whole_key || strings.len() > MAX_KEPT_STRINGS {
                strings.clear();
            }
        }
    }

    fn number(&mut self, keys: &[Column], ids: &mut [u32]) -> Result<()> {
        match &mut self.strings[..] {
            [] => ids.fill(0),
            [Some(only)] => only.number(&keys[0], ids)?,
            strings => {
                let mut columns = keys.iter().zip(strings);
                for (index, (count, step)) in self.steps.iter_mut().enumerate() {
                    let mut packed =
                        Vec::from_iter((index > 0).then(|| KeyColumn::from(ids.to_vec())));
                    for (column, strings) in columns.by_ref().take(*count) {
                        packed.push(match strings {
                            None => KeyColumn::narrowed(column)?,
                            Some(strings) => {
                                let mut numbers = vec![0; ids.len()];
                                strings.number(column, &mut numbers)?;
                                KeyColumn::from(numbers)
                            }
                        });
                    }
                    step.number(&packed, ids)?;
                }
            }
        }
        Ok(())
    }
}

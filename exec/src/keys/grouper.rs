use arrow::buffer::Buffer;
use firesteel_encoders::{Column, DataType, Result};

use super::packed::{PackedIds, Part};
use super::strings::StringIds;
use super::{KeyColumn, KeyValues};

/// Numbers the distinct keys of rows from zero, in the order of their first rows.
///
/// Strings are numbered by themselves first, and then stand in a key as those numbers. If the key
/// is still too wide to pack, so are its first columns, and so on.
pub(crate) struct Grouper {
    /// For each column, its numbering if it has no fixed width.
    strings: Vec<Option<StringIds>>,
    /// Each step packs the numbers from the step before with so many more columns.
    steps: Vec<(usize, PackedIds)>,
}

const NUMBER: Part = Part { bytes: size_of::<u32>(), is_nullable: false };

const MAX_KEPT_STRINGS: usize = 1 << 17;

impl Grouper {
    pub fn new(types: &[DataType]) -> Self {
        let widths: Vec<_> = types.iter().map(|key| KeyColumn::width(&key.to_arrow())).collect();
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

    /// The number of groups so far. With no key columns, there is always one.
    pub fn groups(&self) -> usize {
        match (&self.steps[..], &self.strings[..]) {
            ([.., (_, last)], _) => last.len(),
            ([], [Some(only)]) => only.len(),
            ([], _) => 1,
        }
    }

    pub fn bytes(&self) -> usize {
        let strings = self.strings.iter().flatten().map(StringIds::bytes);
        strings.chain(self.steps.iter().map(|(_, step)| step.bytes())).sum()
    }

    /// Starts again with no groups, but with the memory that it has.
    pub fn clear(&mut self) {
        self.steps.iter_mut().for_each(|(_, step)| step.clear());
        // A string's number is private to the keys that it is part of, so it can stay.
        let is_whole_key = self.steps.is_empty();
        for strings in self.strings.iter_mut().flatten() {
            if is_whole_key || strings.len() > MAX_KEPT_STRINGS {
                strings.clear();
            }
        }
    }

    /// Sets each of `ids` to the group of that row of `keys`.
    pub fn number(&mut self, keys: &[Column], ids: &mut [u32]) -> Result<()> {
        match &mut self.strings[..] {
            [] => ids.fill(0),
            [Some(only)] => only.number(&keys[0], ids)?,
            strings => {
                let mut columns = keys.iter().zip(strings);
                for (index, (count, step)) in self.steps.iter_mut().enumerate() {
                    let mut packed = Vec::from_iter((index > 0).then(|| as_key(ids.to_vec())));
                    for (column, strings) in columns.by_ref().take(*count) {
                        packed.push(match strings {
                            None => KeyColumn::of(column)?,
                            Some(strings) => {
                                let mut numbers = vec![0; ids.len()];
                                strings.number(column, &mut numbers)?;
                                as_key(numbers)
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

fn as_key(numbers: Vec<u32>) -> KeyColumn {
    KeyColumn { values: KeyValues::I32(Buffer::from_vec(numbers).into()), nulls: None }
}

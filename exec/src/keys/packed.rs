use bytemuck::Pod;
use firesteel_encoders::Result;

use super::direct::DirectIndex;
use super::table::Table;
use super::{KeyColumn, with_numbers};

/// Numbers the combinations of a few columns of fixed width, by packing each row into words.
pub(super) struct PackedIds {
    table: Width,
    direct: DirectIndex,
    /// For each column, the bit of the tag that says that it is null, or zero if it never is.
    null_bits: Vec<u8>,
}

enum Width {
    Narrow(Packer<2>),
    Wide(Packer<4>),
}

/// The room that a column takes in a packed key.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub bytes: usize,
    pub is_nullable: bool,
}

/// The first four bytes of a key are its tag and the room for its number.
const HEADER_BYTES: usize = 4;
const TAG_BITS: usize = 4;

impl PackedIds {
    pub fn has_room_for(parts: &[Part]) -> bool {
        let nullable = parts.iter().filter(|part| part.is_nullable).count();
        nullable <= TAG_BITS && key_bytes(parts) <= size_of::<[u64; 4]>()
    }

    pub fn new(parts: &[Part]) -> Self {
        let table = match key_bytes(parts) <= size_of::<[u64; 2]>() {
            true => Width::Narrow(Packer { table: Table::new(), keys: vec![] }),
            false => Width::Wide(Packer { table: Table::new(), keys: vec![] }),
        };
        let mut free_bits = (0..TAG_BITS).map(|bit| 1 << bit);
        let null_bits = parts.iter().map(|part| part.is_nullable.then(|| free_bits.next()));
        let null_bits = null_bits.map(|bit| bit.flatten().unwrap_or(0)).collect();
        Self { table, direct: DirectIndex::default(), null_bits }
    }

    pub fn len(&self) -> usize {
        match &self.table {
            Width::Narrow(packer) => packer.table.len(),
            Width::Wide(packer) => packer.table.len(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.direct.bytes()
            + match &self.table {
                Width::Narrow(packer) => packer.table.bytes(),
                Width::Wide(packer) => packer.table.bytes(),
            }
    }

    pub fn clear(&mut self) {
        self.direct = DirectIndex::default();
        match &mut self.table {
            Width::Narrow(packer) => packer.table.clear(),
            Width::Wide(packer) => packer.table.clear(),
        }
    }

    pub fn number(&mut self, columns: &[KeyColumn], ids: &mut [u32]) -> Result<()> {
        let mut by_hash = |rows: Option<&[u32]>, ids: &mut [u32]| match &mut self.table {
            Width::Narrow(packer) => packer.number(columns, &self.null_bits, rows, ids),
            Width::Wide(packer) => packer.number(columns, &self.null_bits, rows, ids),
        };
        match self.direct.prepare(columns, ids.len())? {
            Some((cache, codes)) => cache.number(codes, ids, |rows, ids| by_hash(Some(rows), ids)),
            None => by_hash(None, ids),
        }
    }
}

fn key_bytes(parts: &[Part]) -> usize {
    HEADER_BYTES + parts.iter().map(|part| part.bytes).sum::<usize>()
}

struct Packer<const WORDS: usize> {
    table: Table<WORDS>,
    keys: Vec<[u64; WORDS]>,
}

impl<const WORDS: usize> Packer<WORDS>
where
    [u64; WORDS]: Pod,
{
    /// Numbers the keys of `rows`, or of all rows.
    fn number(
        &mut self,
        columns: &[KeyColumn],
        null_bits: &[u8],
        rows: Option<&[u32]>,
        ids: &mut [u32],
    ) -> Result<()> {
        self.keys.clear();
        self.keys.resize(ids.len(), [0; WORDS]);
        let mut offset = HEADER_BYTES;
        for (column, &null_bit) in columns.iter().zip(null_bits) {
            offset += with_numbers!(&column.values,
                numbers => self.pack(column, numbers, rows, offset, null_bit),
                _ => unreachable!("a column of bytes is packed as its numbers"),
            );
        }
        let keys = &self.keys[..];
        self.table.number(|row| keys[row], &mut (), ids)
    }

    /// Writes one column into the keys, and returns its width.
    fn pack<T: Pod>(
        &mut self,
        column: &KeyColumn,
        numbers: &[T],
        rows: Option<&[u32]>,
        offset: usize,
        null_bit: u8,
    ) -> usize {
        let write = |key: &mut [u64; WORDS], number: &T| {
            let place = &mut bytemuck::bytes_of_mut(key)[offset..][..size_of::<T>()];
            place.copy_from_slice(bytemuck::bytes_of(number));
        };
        if rows.is_none() && column.nulls.is_none() {
            self.keys.iter_mut().zip(numbers).for_each(|(key, number)| write(key, number));
        } else {
            for (at, key) in self.keys.iter_mut().enumerate() {
                match rows.map_or(at, |rows| rows[at] as usize) {
                    row if column.is_null(row) => key[0] |= u64::from(null_bit),
                    row => write(key, &numbers[row]),
                }
            }
        }
        size_of::<T>()
    }
}

//! The hash table that numbers keys.

use std::array;

use bytemuck::Pod;
use firesteel_encoders::{Error, ErrorKind, Result};

use super::Seed;
use crate::memory::{Zeroed, prefetch};

/// Gives each distinct key the next number, from zero.
///
/// A key is `WORDS` words with [`ID_BITS`] clear, and its slot is the key with its number, plus
/// one, in those bits. So a probe touches one cache line, and an Arrow string view is a key as it is.
pub(super) struct Table<const WORDS: usize> {
    slots: Zeroed<[u64; WORDS]>,
    len: usize,
    seed: Seed,
}

/// The bits of a slot's first word that hold its number. The four below them are the key's tag.
const ID_BITS: u64 = 0xffff_fff0;
const ID_SHIFT: u32 = ID_BITS.trailing_zeros();
const MAX_KEYS: usize = (ID_BITS >> ID_SHIFT) as usize;

/// How many keys are hashed together, before they are probed.
const CHUNK: usize = 512;

/// How many keys ahead of the probe a slot is prefetched.
const AHEAD: usize = 48;

/// A table up to this size grows fourfold, and a larger one twofold.
const QUADRUPLING_BYTES: usize = 8 << 20;

/// What keeps the part of a key that its slot has no room for. The slot's last word then says where
/// that part is, and the key's own last word is zero.
pub(super) trait Overflow {
    /// Whether the key that starts with this word has such a part.
    fn applies(first_word: u64) -> bool;

    /// Whether the part at `place` is that of `row`.
    fn matches(&self, row: usize, place: u64) -> bool;

    /// Asks for the part at `place` to be brought into cache. The place may be any number.
    fn prefetch(&self, _place: u64) {}

    /// Keeps the part of `row`, and returns a place other than zero.
    fn keep(&mut self, row: usize) -> u64;
}

/// For keys that always fit.
impl Overflow for () {
    fn applies(_: u64) -> bool {
        false
    }

    fn matches(&self, _: usize, _: u64) -> bool {
        true
    }

    fn keep(&mut self, _: usize) -> u64 {
        0
    }
}

impl<const WORDS: usize> Table<WORDS>
where
    [u64; WORDS]: Pod,
{
    pub fn new() -> Self {
        Self { slots: Zeroed::default(), len: 0, seed: Seed::random() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    /// Forgets the keys. It keeps its memory, unless that was far more than they needed.
    pub fn clear(&mut self) {
        match self.slots.len() / 16 > self.len + CHUNK {
            true => self.slots = Zeroed::default(),
            false => self.slots.fill([0; WORDS]),
        }
        self.len = 0;
    }

    /// Sets `ids[row]` to the number of `key(row)`. New keys are numbered in the order of the rows.
    #[inline(always)]
    pub fn number<O: Overflow>(
        &mut self,
        key: impl Fn(usize) -> [u64; WORDS],
        overflow: &mut O,
        ids: &mut [u32],
    ) -> Result<()> {
        let mut keys = [[0; WORDS]; CHUNK];
        let mut homes = [0u32; CHUNK + AHEAD];
        for (first, ids) in (0..).step_by(CHUNK).zip(ids.chunks_mut(CHUNK)) {
            self.make_room::<O>(ids.len())?;
            let (seed, slots) = (self.seed, &mut self.slots[..]);
            let shift = u64::BITS - slots.len().ilog2();

            let mut overflowing = 0;
            for at in 0..ids.len() {
                keys[at] = key(first + at);
                overflowing += usize::from(O::applies(keys[at][0]));
                homes[at] = (hash(seed, &keys[at]) >> shift) as u32;
            }
            if overflowing > ids.len() / 4 {
                let homes = homes[..ids.len()].iter().map(|&home| home as usize);
                homes.clone().for_each(|home| prefetch(slots, home));
                homes.for_each(|home| overflow.prefetch(slots[home][WORDS - 1]));
            }
            homes[..AHEAD].iter().for_each(|&home| prefetch(slots, home as usize));
            for (at, id) in ids.iter_mut().enumerate() {
                prefetch(slots, homes[at + AHEAD] as usize);
                let (key, home) = (&keys[at], homes[at] as usize);
                *id = match &slots[home] {
                    slot if holds(slot, key) && id_in(slot) != 0 => id_in(slot) - 1,
                    _ => {
                        let row = Row { index: first + at, key: *key, home };
                        find_or_insert(slots, &mut self.len, row, overflow)
                    }
                };
            }
        }
        Ok(())
    }

    #[inline]
    fn make_room<O: Overflow>(&mut self, more: usize) -> Result<()> {
        match (2 * (self.len + more)).next_power_of_two() {
            wanted if wanted <= self.slots.len() => Ok(()),
            // Each growth costs fresh memory, and a small table can afford to be sparse.
            wanted if self.bytes() <= QUADRUPLING_BYTES => {
                self.grow::<O>(wanted.max(4 * self.slots.len()))
            }
            wanted => self.grow::<O>(wanted),
        }
    }

    #[cold]
    fn grow<O: Overflow>(&mut self, capacity: usize) -> Result<()> {
        if capacity / 2 > MAX_KEYS {
            let message = "one partition has more than 130 million distinct keys";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let old = std::mem::replace(&mut self.slots, Zeroed::new(capacity)?);
        let (slots, shift) = (&mut self.slots[..], u64::BITS - capacity.ilog2());
        for slot in old.iter().filter(|slot| id_in(slot) != 0) {
            let mut at = (hash(self.seed, &key_in::<WORDS, O>(slot)) >> shift) as usize;
            while id_in(&slots[at]) != 0 {
                at = (at + 1) & (capacity - 1);
            }
            slots[at] = *slot;
        }
        Ok(())
    }
}

struct Row<const WORDS: usize> {
    index: usize,
    key: [u64; WORDS],
    home: usize,
}

#[inline(always)]
fn find_or_insert<const WORDS: usize, O: Overflow>(
    slots: &mut [[u64; WORDS]],
    len: &mut usize,
    Row { index, key, home }: Row<WORDS>,
    overflow: &mut O,
) -> u32 {
    let (mut at, mask) = (home, slots.len() - 1);
    let overflows = O::applies(key[0]);
    loop {
        let slot = &mut slots[at & mask];
        if id_in(slot) == 0 {
            *len += 1;
            *slot = key;
            slot[0] |= (*len as u64) << ID_SHIFT;
            if overflows {
                slot[WORDS - 1] = overflow.keep(index);
            }
            return id_in(slot) - 1;
        }
        let is_found = match overflows {
            true => slot[0] & !ID_BITS == key[0] && overflow.matches(index, slot[WORDS - 1]),
            false => holds(slot, &key),
        };
        if is_found {
            return id_in(slot) - 1;
        }
        at += 1;
    }
}

/// The slot's number plus one, or zero if it is empty.
#[inline(always)]
fn id_in<const WORDS: usize>(slot: &[u64; WORDS]) -> u32 {
    slot[0] as u32 >> ID_SHIFT
}

#[inline(always)]
fn holds<const WORDS: usize>(slot: &[u64; WORDS], key: &[u64; WORDS]) -> bool {
    (1..WORDS).fold((slot[0] ^ key[0]) & !ID_BITS, |diff, at| diff | slot[at] ^ key[at]) == 0
}

fn key_in<const WORDS: usize, O: Overflow>(slot: &[u64; WORDS]) -> [u64; WORDS] {
    array::from_fn(|at| match at {
        0 => slot[0] & !ID_BITS,
        _ if at == WORDS - 1 && O::applies(slot[0]) => 0,
        _ => slot[at],
    })
}

#[inline(always)]
fn hash<const WORDS: usize>(seed: Seed, key: &[u64; WORDS]) -> u64 {
    key.as_chunks().0.iter().fold(0, |so_far, [low, high]| seed.hash(so_far ^ low, *high))
}

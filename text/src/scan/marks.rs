use std::ops::Range;

use arrow::array::{Array, AsArray};
use arrow::buffer::BooleanBuffer;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use firesteel_core::Column;
use firesteel_core::simd::{BLOCK_BYTES, level};

use super::Joined;

/// Each byte of a piece costs a comparison for each block, so it may only be this long.
const LONGEST: usize = 32;
/// Up to so many bytes, comparing all is quicker than a branch on whether three fit.
const FEW: usize = 4;
/// Strings that are longer on average are quicker to search one by one, up to the first find.
const LONG_STRING: usize = 256;
/// So many bits are in any 16 bytes, from any bit of the first on.
const WINDOW_BITS: usize = 120;

/// A bit for each place in a text where some piece starts.
pub struct Marks {
    bits: Vec<[u8; 8]>,
    width: usize,
}

impl Marks {
    /// Marks `piece` in `text`, unless it is empty or long.
    pub fn of(text: &[u8], piece: &str) -> Option<Self> {
        (1..=LONGEST).contains(&piece.len()).then_some(())?;
        let mut bits = vec![[0; 8]; text.len() / BLOCK_BYTES + 4];
        dispatch!(level(), simd => mark(simd, text, piece.as_bytes(), &mut bits));
        Some(Self { bits, width: piece.len() })
    }

    /// How many places are marked, some perhaps between the strings.
    pub fn count(&self) -> usize {
        let words = self.bits.iter().map(|word| u64::from_le_bytes(*word));
        dispatch!(level(), _ => words.map(|word| word.count_ones() as usize).sum())
    }

    /// Where the piece first stands within `span`, which may start one past its end.
    #[inline(always)]
    pub fn find(&self, Range { start: mut from, end }: Range<usize>) -> Option<usize> {
        loop {
            let window =
                self.bits.as_flattened()[from / 8..].first_chunk().expect("bits are padded");
            let window = u128::from_le_bytes(*window) >> (from % 8) | 1 << WINDOW_BITS;
            let at = from + window.trailing_zeros() as usize;
            if end <= from + WINDOW_BITS || at < from + WINDOW_BITS {
                return (at + self.width <= end).then_some(at);
            }
            from = at;
        }
    }
}

/// The rows whose string has all `pieces`, one after another, unless those cannot be marked or the
/// strings are long.
pub fn rows_with_pieces(column: &Column, pieces: &[&str]) -> Option<BooleanBuffer> {
    let joined = join_short(column)?;
    // What is left of each string. Once a piece is missing, it starts past its end.
    let mut rests = joined.spans().to_vec();
    for piece in pieces {
        let marks = Marks::of(joined.bytes(), piece)?;
        dispatch!(level(), _ => step_over(&marks, &mut rests));
    }
    Some(BooleanBuffer::collect_bool(rests.len(), |row| rests[row][0] <= rests[row][1]))
}

/// For each row, the byte at which `piece` first stands, from 1, or else 0. It has the limits of
/// [`rows_with_pieces`].
pub fn first_places(column: &Column, piece: &str) -> Option<Vec<i32>> {
    let joined = join_short(column)?;
    let marks = Marks::of(joined.bytes(), piece)?;
    let mut rests = joined.spans().to_vec();
    dispatch!(level(), _ => step_over(&marks, &mut rests));
    let place = |(&[start, end], [after, _]): (&[u32; 2], [u32; 2])| {
        let place = (after - start + 1).wrapping_sub(marks.width as u32);
        std::hint::select_unpredictable(after <= end, place as i32, 0)
    };
    Some(joined.spans().iter().zip(rests).map(place).collect())
}

fn join_short(column: &Column) -> Option<Joined> {
    let strings = column.values().as_string_view();
    (strings.total_buffer_bytes_used() <= LONG_STRING * (strings.len() - strings.null_count()))
        .then(|| Joined::of(column))?
}

#[inline(always)]
fn step_over(marks: &Marks, rests: &mut [[u32; 2]]) {
    for [start, end] in rests {
        let found = marks.find(*start as usize..*end as usize);
        let after = found.unwrap_or(0) + marks.width;
        *start = std::hint::select_unpredictable(found.is_some(), after as u32, *end + 1);
    }
}

#[inline(always)]
fn mark<S: Simd>(simd: S, text: &[u8], piece: &[u8], bits: &mut [[u8; 8]]) {
    // Letters of two bytes differ in their second, which stands at an odd distance.
    let (mut last, middle) =
        ([0; BLOCK_BYTES + LONGEST], (((piece.len() - 1) / 2) | 1).min(piece.len() - 1));
    for (at, word) in (0..text.len()).step_by(BLOCK_BYTES).zip(bits) {
        let window = match text[at..].first_chunk() {
            Some(window) => window,
            None => {
                last[..text.len() - at].copy_from_slice(&text[at..]);
                &last
            }
        };
        let mut found = equal(simd, window, piece, 0)
            & equal(simd, window, piece, middle)
            & equal(simd, window, piece, piece.len() - 1);
        if piece.len() > 3 && (piece.len() <= FEW || found != 0) {
            for distance in 1..piece.len() - 1 {
                found &= equal(simd, window, piece, distance);
            }
        }
        *word = found.to_le_bytes();
    }
}

/// The places of a block that have the piece's byte at `distance` after them.
#[inline(always)]
fn equal<S: Simd>(
    simd: S,
    window: &[u8; BLOCK_BYTES + LONGEST],
    piece: &[u8],
    distance: usize,
) -> u64 {
    let block = u8x64::from_slice(simd, &window[distance % LONGEST..][..BLOCK_BYTES]);
    block.simd_eq(piece[distance]).to_bitmask()
}

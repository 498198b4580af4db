#![expect(unsafe_code, reason = "Arrow would check each view's UTF-8 a second time")]

use arrow::array::{AsArray, StringViewArray};
use arrow::buffer::Buffer;
use arrow::datatypes::StringViewType;
use fearless_simd::dispatch;
use firesteel_core::rows::{Halves, Lane, Rows, VIEW_SIZED, shared_natives};
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::{INLINE_BYTES, view_array};
use firesteel_core::{Column, Result};

/// The bits of a view's first half that hold text, and those of a word that ASCII leaves unset.
const IN_HEAD: u64 = u64::MAX << 32;
const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);

/// The one range of memory that holds all long strings of a column, so that it can be read whole.
pub struct Extent<'a> {
    pub(super) strings: &'a StringViewArray,
    /// The range, which may have other bytes between the strings, and its offset in its buffer.
    pub(super) long: Buffer,
    pub(super) offset: u32,
    /// The union of the bits of the short strings' lengths, and that of the bits of their text.
    short_bits: [u64; 2],
}

impl<'a> Extent<'a> {
    /// The most bytes that an extent may have.
    pub const MOST_BYTES: usize = 1 << 30;

    /// The extent of a flat column, unless its strings are in several buffers or far apart.
    pub fn of(column: &'a Column) -> Option<Self> {
        let Column::Flat(array) = column else { return None };
        let (strings, views) = (array.as_string_view(), Halves::of(array));
        let (first, last, total, short_bits) = dispatch!(level(), _ => survey(views));
        if total == 0 {
            return Some(Self { strings, long: Buffer::default(), offset: 0, short_bits });
        }
        let (offset, bytes) = (first as u32, (last - first) as usize);
        let most = Self::MOST_BYTES.min(2 * total + BLOCK_BYTES * views.len());
        (first >> 32 == last >> 32 && bytes <= most).then(|| {
            let buffer = &strings.data_buffers()[(first >> 32) as usize];
            Self {
                strings,
                long: buffer.slice_with_length(offset as usize, bytes),
                offset,
                short_bits,
            }
        })
    }

    /// Whether there is text in the views themselves.
    pub(super) fn has_short(&self) -> bool {
        self.short_bits[0] != 0
    }

    /// Whether the strings are ASCII, and so is all that lies between them.
    pub fn is_ascii(&self) -> bool {
        let long = self.long.as_slice();
        self.short_bits[1] & HIGH_BITS == 0 && dispatch!(level(), _ => union(long)).is_ascii()
    }

    /// The strings with their ASCII letters in upper case, or else in lower case. They are the
    /// first argument of `rows`.
    pub fn in_case(&self, is_upper: bool, rows: Rows<'_>) -> Result<Column> {
        let (first, offset) = (if is_upper { b'a' } else { b'A' }, self.offset);
        let mut long = Vec::with_capacity(self.long.len());
        dispatch!(level(), _ => flip_bytes(&self.long, first, &mut long));
        let columns = [Column::flat(self.strings.clone())];
        let views = Rows::new(&columns, self.strings.views().len(), &VIEW_SIZED).dense(
            move |view: Halves| {
                let [head, tail] = view.map(|half| half as u64);
                let is_short = head as u32 as usize <= INLINE_BYTES;
                let place = u64::from(((tail >> 32) as u32).wrapping_sub(offset)) << 32;
                let tail = if is_short { tail ^ flips(tail, first) } else { place };
                [(head ^ (flips(head, first) & IN_HEAD)) as i64, tail as i64]
            },
        )?;
        let (views, nulls) = (shared_natives::<i128>(views.values()), rows.nulls());
        let (views, buffers) = (views.into_inner().into(), vec![long.into()]);
        // SAFETY: each view is one of `strings`, and if long points at its place in the copy of the
        // extent. In both, only ASCII letters have changed, into others.
        Ok(Column::flat(unsafe { view_array::<StringViewType>(views, buffers, nulls) }))
    }
}

/// Where the long strings start and end, each as a buffer's number above an offset, how many bytes
/// they have, and the bits of the short ones.
#[inline(always)]
fn survey(views: &[Halves]) -> (u64, u64, usize, [u64; 2]) {
    let (mut first, mut last, mut total, mut lengths, mut texts) = (u64::MAX, 0, 0, 0, 0);
    for &[head, tail] in views {
        let (length, place) = (u64::from(head as u32), (tail as u64).rotate_left(32));
        let if_long = u64::from(length > INLINE_BYTES as u64).wrapping_neg();
        first = first.min(place | !if_long);
        last = last.max(place.wrapping_add(length) & if_long);
        total += length & if_long;
        lengths |= length & !if_long;
        texts |= (head as u64 & IN_HEAD | tail as u64) & !if_long;
    }
    (first, last, total as usize, [lengths, texts])
}

#[inline(always)]
fn union(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |all, byte| all | byte)
}

#[inline(always)]
fn flip_bytes(bytes: &[u8], first: u8, out: &mut Vec<u8>) {
    out.extend(bytes.iter().map(move |byte| byte ^ (u8::from(byte.wrapping_sub(first) < 26) << 5)));
}

/// The bit that changes the case, for each byte of `word` that is among 26 from `first` on.
#[inline(always)]
fn flips(word: u64, first: u8) -> u64 {
    let reaches = |least: u8| (word & !HIGH_BITS) + u64::from_le_bytes([0x80 - least; 8]);
    (reaches(first) & !reaches(first + 26) & !word & HIGH_BITS) >> 2
}

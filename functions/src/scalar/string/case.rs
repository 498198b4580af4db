//! Upper and lower case. Characters of one or two bytes change a block at a time, by table lookups
//! in vectors, and longer ones then one by one.

use std::sync::OnceLock;

use arrow::array::{Array, AsArray};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use firesteel_core::rows::Rows;
use firesteel_core::simd::{BLOCK_BYTES, level};
use firesteel_core::views::{Padded, Text};
use firesteel_core::{Column, DataType, Error, Result};
use firesteel_text::scan::Extent;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Lower,
    Upper,
}

/// What [`Case::regular`] gives for 256 neighbouring characters.
type Page = OnceLock<Box<[Option<char>; 256]>>;

/// For the characters of two bytes that share a first one: by the low bits of their second byte,
/// their new first and second byte. Both are zero for an irregular character.
type Pairs = [[u8; BLOCK_BYTES]; 2];

impl Case {
    /// The strings of the first argument in this case.
    pub fn convert(self, rows: Rows<'_>) -> Result<Column> {
        if let Some(extent) = Extent::of(&rows.columns[0]).filter(Extent::is_ascii) {
            return extent.in_case(self == Self::Upper, rows);
        }
        let rows = Rows { returns: &DataType::String, ..rows };
        let Some((text, ends)) = concatenated(rows) else {
            return rows.append(|text: &str, out| self.append_irregular(text, out));
        };
        let mut irregular = Vec::new();
        let changed = dispatch!(level(), simd => self.change_regular(simd, &text, &mut irregular));
        let changed = Text::new(changed.into()).map_err(Error::internal)?;
        let span = |row: usize| ends[row] as usize..ends[row + 1] as usize;
        if irregular.is_empty() {
            return Ok(Column::flat(changed.cut((0..rows.count).map(span), rows.nulls())));
        }
        rows.append_each(|row, out| {
            let next = irregular.get(irregular.partition_point(|at| *at < span(row).start));
            match next.is_some_and(|at| span(row).contains(at)) {
                true => self.append_irregular(&text[span(row)], out),
                false => out.push_str(&changed[span(row)]),
            }
        })
    }

    /// A copy of [`concatenated`] text, in which only the characters at the `irregular` places are
    /// unchanged.
    #[inline(always)]
    fn change_regular<S: Simd>(self, simd: S, text: &str, irregular: &mut Vec<usize>) -> Vec<u8> {
        let (bytes, tables) = (text.as_bytes(), self.pairs());
        let first_letter = if self == Self::Upper { b'a' } else { b'A' };
        let (mut out, mut others) = (Vec::with_capacity(bytes.len()), Vec::new());
        out.push(bytes[0]);
        for at in (1..bytes.len() - BLOCK_BYTES).step_by(BLOCK_BYTES) {
            let before = u8x64::from_slice(simd, &bytes[at - 1..][..BLOCK_BYTES]);
            let block = u8x64::from_slice(simd, &bytes[at..][..BLOCK_BYTES]);
            let after = u8x64::from_slice(simd, &bytes[at + 1..][..BLOCK_BYTES]);
            let mut changed = (block - first_letter).simd_lt(26).select(block ^ 0x20, block);
            let mut unknown = block.simd_ge(0xe0).to_bitmask();
            // A block mostly has one alphabet, and so two or three first bytes.
            let mut seconds = (before & 0xe0).simd_eq(0xc0).to_bitmask();
            let mut firsts = (block & 0xe0).simd_eq(0xc0).to_bitmask();
            while firsts | seconds != 0 {
                let first = match seconds {
                    0 => bytes[at + firsts.trailing_zeros() as usize],
                    _ => bytes[at - 1 + seconds.trailing_zeros() as usize],
                };
                let [new_first, new_second] = &tables[usize::from(first & 0x1f)];
                let new_first = u8x64::from_slice(simd, new_first).swizzle_dyn(after & 0x3f);
                let new_second = u8x64::from_slice(simd, new_second).swizzle_dyn(block & 0x3f);
                let (is_first, is_second) = (block.simd_eq(first), before.simd_eq(first));
                changed = (is_first & !new_first.simd_eq(0)).select(new_first, changed);
                changed = (is_second & !new_second.simd_eq(0)).select(new_second, changed);
                unknown |= (is_first & new_first.simd_eq(0)).to_bitmask();
                firsts &= !is_first.to_bitmask();
                seconds &= !is_second.to_bitmask();
            }
            out.extend_from_slice(changed.as_slice());
            while unknown != 0 {
                others.push(at + unknown.trailing_zeros() as usize);
                unknown &= unknown - 1;
            }
        }
        for at in others {
            match text[at..].chars().next().and_then(|character| self.remembered(character)) {
                Some(changed) => _ = changed.encode_utf8(&mut out[at..]),
                None => irregular.push(at),
            }
        }
        out
    }

    /// The tables for each first byte.
    fn pairs(self) -> &'static [Pairs; 32] {
        static TABLES: [OnceLock<[Pairs; 32]>; 2] = [const { OnceLock::new() }; 2];
        let pair = |code: usize| {
            let changed = self.regular(char::from_u32(code as u32)?)?;
            changed.encode_utf8(&mut [0; 4]).as_bytes().first_chunk::<2>().copied()
        };
        let table = |first: usize, byte: usize| {
            std::array::from_fn(|low| pair(first << 6 | low).map_or(0, |it| it[byte]))
        };
        TABLES[self as usize]
            .get_or_init(|| std::array::from_fn(|first| [0, 1].map(|it| table(first, it))))
    }

    #[inline(never)]
    fn append_irregular(self, text: &str, out: &mut String) {
        if self == Self::Lower {
            return out.push_str(&text.to_lowercase());
        }
        for character in text.chars() {
            match self.remembered(character) {
                Some(changed) => out.push(changed),
                None => out.extend(character.to_uppercase()),
            }
        }
    }

    /// As [`regular`](Self::regular), without a search of Unicode's tables for each character.
    #[inline(always)]
    fn remembered(self, character: char) -> Option<char> {
        static PAGES: [[Page; 256]; 2] = [const { [const { OnceLock::new() }; 256] }; 2];
        let code = character as usize;
        let Some(page) = PAGES[self as usize].get(code / 256) else {
            return self.regular(character);
        };
        let entry = |low: usize| self.regular(char::from_u32((code & !255 | low) as u32)?);
        page.get_or_init(|| Box::new(std::array::from_fn(entry)))[code % 256]
    }

    /// The character in this case, if that is one of the same width wherever it stands.
    fn regular(self, character: char) -> Option<char> {
        let (mut upper, mut lower) = (character.to_uppercase(), character.to_lowercase());
        let changed = match self {
            Self::Upper if upper.len() == 1 => upper.next(),
            // The small form of sigma depends on its place in the word.
            Self::Lower if lower.len() == 1 && character != 'Σ' => lower.next(),
            _ => None,
        };
        changed.filter(|changed| changed.len_utf8() == character.len_utf8())
    }
}

/// The strings one after another, with a zero before them and two blocks of zeros after, and where
/// they start and end. Gives nothing for a huge column.
fn concatenated(rows: Rows<'_>) -> Option<(String, Vec<u32>)> {
    let strings = rows.columns[0].values().as_string_view();
    let bytes = strings.lengths().map(|it| it as usize).sum::<usize>()
        * (rows.count / strings.len().max(1));
    (bytes <= Extent::MOST_BYTES).then_some(())?;
    let mut text = String::with_capacity(bytes + 3 * BLOCK_BYTES);
    text.push('\0');
    let (texts, nulls) = (rows.reader::<Padded<'_>>(0), rows.nulls());
    let ends = (0..rows.count).map(|row| {
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            texts.get(row).append_to(&mut text);
        }
        text.len() as u32
    });
    let ends = std::iter::once(1).chain(ends).collect();
    text.extend(['\0'; 2 * BLOCK_BYTES]);
    Some((text, ends))
}

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, StringViewArray};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn converts_as_std_does(texts in prop::collection::vec("[ aZéÿЖжЯяΩ€ⅷＡ𐐀]{0,80}|[Ѐ-џ]{0,70}|[aΣßİıſ ]{0,9}|.{0,9}", 0..9)) {
            let columns = [Column::flat(StringViewArray::from_iter_values(&texts))];
            let rows = Rows::new(&columns, texts.len(), &DataType::String);
            firesteel_core::simd::at_each_level(|| {
                let [lower, upper] = [Case::Lower, Case::Upper].map(|case| case.convert(rows).unwrap());
                for (row, text) in texts.iter().enumerate() {
                    assert_eq!(lower.values().as_string_view().value(row), text.to_lowercase());
                    assert_eq!(upper.values().as_string_view().value(row), text.to_uppercase());
                }
            });
        }
    }
}

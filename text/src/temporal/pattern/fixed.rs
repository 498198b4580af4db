//! Patterns such as `dd/MM/yyyy HH:mm`, whose texts all have their digits in the same places.

use firesteel_core::rows::{Rows, natives};
use firesteel_core::views::Text;
use firesteel_core::{Column, DataType, Error, Result};

use super::{Field, Item};
use crate::cells::digit_pairs;
use crate::eight_digits;
use crate::temporal::calendar::{CivilDate, DAY, SECOND, second_of_day, split_day, time_of_day};
use crate::temporal::cursor::Cursor;
use crate::temporal::write::{date_digits, has_four_digits, time_digits};

const LONGEST: usize = 64;
/// The fields after the year, which has the first two pairs of digits.
const PAIRED: [Field; 5] = [Field::Month, Field::Day, Field::Hour, Field::Minute, Field::Second];

#[derive(Clone, Debug, Default)]
pub(super) struct FixedLayout {
    template: Vec<u8>,
    /// The place and the value of each byte that belongs to no field.
    marks: Vec<(usize, u8)>,
    /// The place of each pair of the digits `yyyymmddhhmmss`, if the pattern has it.
    pairs: [Option<usize>; 7],
    /// The place and the number of the digits of the fraction of a second.
    fraction: Option<(usize, usize)>,
}

impl FixedLayout {
    /// The layout of these items, if they have one.
    pub fn of(items: &[Item]) -> Option<Self> {
        let mut layout = Self::default();
        for item in items {
            let at = layout.template.len();
            let (is_first, digits) = match *item {
                Item::Mark(byte) => (layout.add_marks(&[byte]), 0),
                Item::Literal(ref text) => (layout.add_marks(text.as_bytes()), 0),
                Item::Number { field: Field::Year, width: 4, .. } => {
                    layout.pairs[1] = Some(at + 2);
                    (layout.pairs[0].replace(at).is_none(), 4)
                }
                Item::Number { field, width: 2, widest: 2 } => {
                    let pair = 2 + PAIRED.iter().position(|paired| *paired == field)?;
                    (layout.pairs[pair].replace(at).is_none(), 2)
                }
                Item::Fraction(digits @ ..=6) => {
                    (layout.fraction.replace((at, digits)).is_none(), digits)
                }
                _ => return None,
            };
            is_first.then_some(())?;
            layout.template.extend(std::iter::repeat_n(b'0', digits));
        }
        (1..=LONGEST).contains(&layout.template.len()).then_some(layout)
    }

    /// Says whether the marks can be told from the digits before them.
    fn add_marks(&mut self, marks: &[u8]) -> bool {
        self.marks.extend((self.template.len()..).zip(marks.iter().copied()));
        self.template.extend(marks);
        !marks.iter().any(u8::is_ascii_digit)
    }

    /// The local time in `text`, if it is valid and formatted just as the pattern would write it.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<i64> {
        (text.len() == self.template.len()).then_some(())?;
        let has_marks = self.marks.iter().fold(true, |all, &(at, mark)| all & (text[at] == mark));
        let pair = |index: usize, absent: &[u8; 2]| {
            let pair = self.pairs[index].and_then(|at| text[at..].first_chunk()).unwrap_or(absent);
            u64::from(u16::from_le_bytes(*pair)) << (16 * (index % 4))
        };
        let date = pair(0, b"19") | pair(1, b"70") | pair(2, b"01") | pair(3, b"01");
        let time = pair(4, b"00") | pair(5, b"00") | pair(6, b"00") | 0x3030 << 48;
        let [century, _, year, _, month, _, day, _] = digit_pairs(date)?.to_le_bytes();
        let [hour, _, minute, _, second, ..] = digit_pairs(time)?.to_le_bytes();
        let date =
            CivilDate::new(i32::from(century) * 100 + i32::from(year), month.into(), day.into())?;
        let mut local = date.days() * DAY + time_of_day(hour.into(), minute.into(), second.into())?;
        if let Some((at, digits)) = self.fraction {
            local += Cursor::new(&text[at..]).fraction(digits..=digits)? / 1000;
        }
        has_marks.then_some(local)
    }

    /// The text of each reading of the clock, a field at a time, if all years have four digits.
    pub fn write_all(&self, rows: Rows<'_>) -> Result<Option<Column>> {
        let (rows, width) = (Rows { returns: &DataType::UInt64, ..rows }, self.template.len());
        let dates = rows.attempt(
            #[inline(always)]
            |local: i64| {
                let date = CivilDate::from_days(split_day(local).0);
                (date_digits(date), !has_four_digits(date))
            },
        );
        let Some(dates) = dates.filter(|_| u32::try_from(rows.count * width).is_ok()) else {
            return Ok(None);
        };
        let times = rows.dense(
            #[inline(always)]
            |local: i64| time_digits(second_of_day(local)),
        )?;
        let mut text = self.template.repeat(rows.count);
        for (index, at) in
            self.pairs.iter().enumerate().filter_map(|(index, at)| Some((index, (*at)?)))
        {
            let words = natives::<u64>([&dates, &times][index / 4].values());
            for (text, word) in text.chunks_exact_mut(width).zip(words) {
                text[at..at + 2]
                    .copy_from_slice(&((word >> (16 * (index % 4))) as u16).to_le_bytes());
            }
        }
        if let Some((at, count)) = self.fraction {
            let locals = rows.reader::<i64>(0);
            for (row, text) in text.chunks_exact_mut(width).enumerate() {
                let digits = eight_digits(locals.get(row).rem_euclid(SECOND) as u32).to_le_bytes();
                text[at..at + count].copy_from_slice(&digits[2..2 + count]);
            }
        }
        let ranges = (0..rows.count).map(|row| row * width..(row + 1) * width);
        Ok(Some(Column::flat(
            Text::new(text.into()).map_err(Error::internal)?.cut(ranges, rows.nulls()),
        )))
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{AsArray, Int64Array};
    use firesteel_core::TimeUnit::Micros;
    use proptest::prelude::*;

    use super::*;
    use crate::temporal::{Pattern, Zone};

    proptest! {
        #[test]
        fn writes_and_reads_as_the_items_do(
            pattern in prop::sample::select(vec!["dd/MM/yyyy HH:mm:ss", "yyyyMMdd", "HH'h'mm.SSS", "yyyy年MM ss.SSSSSS"]),
            local in -719_528 * DAY..2_932_897 * DAY,
            (place, typo) in (0..30usize, prop::sample::select(b"0139-H ".to_vec())),
        ) {
            let mut pattern = Pattern::compile(pattern).unwrap();
            let (layout, mut expected) = (pattern.fixed.take().unwrap(), String::new());
            pattern.write_timestamp(&mut expected, local, Micros, &mut Zone::utc());
            let columns = [Column::flat(Int64Array::from(vec![local]))];
            firesteel_core::simd::at_each_level(|| {
                let written = layout.write_all(Rows::new(&columns, 1, &DataType::String)).unwrap().unwrap();
                assert_eq!(written.values().as_string_view().value(0), expected);
            });
            let mut text = expected.into_bytes();
            prop_assert_eq!(layout.read(&text), pattern.parse_timestamp_ntz(&text, Micros));
            text.iter_mut().skip(place).take(1).for_each(|byte| *byte = typo);
            prop_assert!(layout.read(&text).is_none_or(|read| Some(read) == pattern.parse_timestamp_ntz(&text, Micros)));
        }
    }
}

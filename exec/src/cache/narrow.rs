//! Frame-of-reference encoding: integers as offsets from a base, in 1, 2, 4 or 8 bytes.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, UInt32Array, make_array};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType as Arrow;
use fearless_simd::dispatch;
use firesteel_core::simd::level;
use firesteel_core::{Column, DataType, Result, Value};
use firesteel_plan::table::Zone;

use super::window::{BlockLayout, Window};
use crate::join::{KeySet, NEAR_BITS};
use crate::keys::{KeyColumn, with_numbers};
use crate::masks::{self, Lane, WORD};

/// A column of integers, dates, times, decimals or dictionary codes.
pub(super) struct Narrow {
    meaning: Meaning,
    base: i64,
    /// One for each slot. A null or empty slot has the offset of the minimum.
    offsets: Offsets,
    /// The zone map: the minimum and the maximum.
    range: (i64, i64),
    /// The slots that are not null, unless all are.
    valid: Option<Vec<u64>>,
}

enum Meaning {
    Numbers(Arrow),
    Codes(ArrayRef),
}

enum Offsets {
    U8(ScalarBuffer<u8>),
    U16(ScalarBuffer<u16>),
    U32(ScalarBuffer<u32>),
    U64(ScalarBuffer<u64>),
}

macro_rules! with_offsets {
    ($narrow:expr, $offsets:ident => $body:expr) => {
        match &$narrow.offsets {
            Offsets::U8($offsets) => $body,
            Offsets::U16($offsets) => $body,
            Offsets::U32($offsets) => $body,
            Offsets::U64($offsets) => $body,
        }
    };
}

/// With at most one selected value in this many bytes, a gather beats a full pass.
const SPARSE_BYTES: usize = 96;

impl Narrow {
    /// Packs the `pieces` of a column, if they are whole numbers or codes of one dictionary.
    pub fn pack(pieces: &[Column], layout: &BlockLayout) -> Result<Option<Self>> {
        let Some(meaning) = Meaning::of(pieces) else { return Ok(None) };
        let mut numbers = vec![0; layout.filled.len() * WORD];
        let mut valid = layout.filled.clone();
        for (piece, start) in pieces.iter().zip(layout.starts()) {
            let piece = match (piece, &meaning) {
                (Column::Dictionary { codes, .. }, Meaning::Codes(_)) => {
                    KeyColumn::of(&Column::flat(codes.clone()))?
                }
                _ => KeyColumn::of(piece)?,
            };
            let numbers = &mut numbers[start..];
            if !with_numbers!(&piece.values, own => copy_exactly(own, numbers), _ => false) {
                return Ok(None);
            }
            if let Some(nulls) = &piece.nulls {
                masks::intersect(&mut valid[start / WORD..], nulls.inner());
            }
        }

        let gaps = masks::positions(&valid.iter().map(|word| !word).collect::<Vec<_>>());
        let Some(word) = valid.iter().position(|word| *word != 0) else { return Ok(None) };
        let some_value = numbers[word * WORD + valid[word].trailing_zeros() as usize];
        gaps.iter().for_each(|&gap| numbers[gap as usize] = some_value);
        let (least, greatest) = KeySet::extremes(&numbers);
        gaps.iter().for_each(|&gap| numbers[gap as usize] = least);
        if least < 0 && meaning.data_type().is_unsigned_integer() {
            return Ok(None);
        }

        let width = match greatest.abs_diff(least) {
            ..=0xff => 1,
            0x100..=0xffff => 2,
            0x1_0000..=0xffff_ffff => 4,
            _ => 8,
        };
        // Values that get no narrower stay as they are, so that reading them needs no copy.
        // Offsets of a whole word wrap around, and so reach negative numbers too.
        let base = if width == meaning.width() && (least >= 0 || width == 8) { 0 } else { least };
        let offsets = match width {
            1 => Offsets::U8(offsets_from(base, &numbers)),
            2 => Offsets::U16(offsets_from(base, &numbers)),
            4 => Offsets::U32(offsets_from(base, &numbers)),
            _ => Offsets::U64(offsets_from(base, &numbers)),
        };
        let valid = (valid != layout.filled).then_some(valid);
        Ok(Some(Self { meaning, base, offsets, range: (least, greatest), valid }))
    }

    pub fn bytes(&self) -> usize {
        let nulls = self.valid.as_deref().map_or(0, size_of_val);
        size_of::<Self>() + nulls + with_offsets!(self, offsets => offsets.inner().len())
    }

    /// What its numbers are codes of, if they are.
    pub fn dictionary(&self) -> Option<&ArrayRef> {
        match &self.meaning {
            Meaning::Codes(values) => Some(values),
            Meaning::Numbers(_) => None,
        }
    }

    /// What is known of its values, of which it has `rows`.
    pub fn zone(&self, rows: u64, data_type: &DataType) -> Zone {
        let nulls = self.valid.as_ref().map_or(0, |valid| rows - masks::count(valid) as u64);
        let bound = |number: i64| {
            let Meaning::Numbers(arrow) = &self.meaning else { return None };
            let bytes = Buffer::from(&i128::from(number).to_le_bytes()[..self.meaning.width()]);
            Some(Value::read(&numbers(arrow, bytes, 1, None).ok()?, data_type, 0))
        };
        let has_null_values = self.dictionary().is_some_and(|it| it.logical_null_count() > 0);
        Zone {
            least: bound(self.range.0).unwrap_or_default(),
            greatest: bound(self.range.1).unwrap_or_default(),
            nulls: (!has_null_values).then_some(nulls),
            may_have_nan: false,
            rows,
        }
    }

    /// Clears the bits of the rows that are null or in none of `ranges`.
    pub fn keep_within(&self, ranges: &[RangeInclusive<i64>], mask: &mut [u64]) {
        let (least, greatest) = self.range;
        let clipped =
            ranges.iter().map(|range| (least.max(*range.start()), greatest.min(*range.end())));
        let clipped: Vec<_> = clipped.filter(|(start, end)| start <= end).collect();
        if clipped.is_empty() {
            return mask.fill(0);
        }
        self.drop_nulls(mask);
        if !clipped.contains(&self.range) {
            with_offsets!(self, offsets => {
                let lane = |from: i64, to: i64| Lane::truncate(to.wrapping_sub(from) as u64);
                let spans = clipped.iter().map(|&(start, end)| (lane(self.base, start), lane(start, end)));
                masks::keep_within(offsets, &spans.collect::<Vec<_>>(), mask);
            });
        }
    }

    /// Clears the bits of the rows that are null or not in `set`. Now `rows` are set.
    pub fn keep_members(&self, set: &KeySet<&[u32]>, mask: &mut [u64], rows: usize) {
        if !set.has_any(self.range.0..=self.range.1) {
            return mask.fill(0);
        }
        self.drop_nulls(mask);
        let base = self.base;
        let value = move |offset: u64| base.wrapping_add_unsigned(offset);
        with_offsets!(self, offsets => if rows * worth_of_visit(offsets) < offsets.len() {
            let (offsets, has) = (&offsets[..], set.tester());
            masks::retain(mask, &masks::positions(mask), |_, at| has(value(offsets[at].into_u64())));
        } else {
            set.keep_members(offsets, move |offset| value(offset.into_u64()), mask);
        });
    }

    fn drop_nulls(&self, mask: &mut [u64]) {
        mask.iter_mut().zip(self.valid.iter().flatten()).for_each(|(word, valid)| *word &= valid);
    }

    /// The rows of `window` as an ordinary column.
    pub fn read(&self, window: &Window<'_>) -> Result<Column> {
        let values = with_offsets!(self, offsets => self.values(offsets, window));
        let nulls = self.valid.as_ref().map(|valid| nulls_in(&valid[window.words.clone()], window));
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        Ok(match &self.meaning {
            Meaning::Codes(dictionary) => {
                let codes = UInt32Array::new(values.into(), nulls);
                Column::Dictionary { codes, values: dictionary.clone() }
            }
            Meaning::Numbers(data_type) => {
                Column::Flat(numbers(data_type, values, window.rows, nulls)?)
            }
        })
    }

    fn values<T: Lane>(&self, all: &ScalarBuffer<T>, window: &Window<'_>) -> Buffer {
        let (offsets, width) = (&all[window.slots()], self.meaning.width());
        let offsets: Cow<'_, [T]> = if window.is_one_batch() {
            offsets[..window.rows].into()
        } else if window.rows * SPARSE_BYTES < size_of_val(offsets) {
            window.positions().iter().map(|&at| offsets[at as usize]).collect()
        } else {
            masks::compress(offsets, window.mask).into()
        };
        let is_as_it_came = self.base == 0 && width == size_of::<T>();
        match (offsets, width) {
            (Cow::Owned(own), _) if is_as_it_came => own.into(),
            _ if is_as_it_came => all.slice(window.slots().start, window.rows).into_inner(),
            (offsets, 2) => widen(&offsets, self.base, |number| number as i16).into(),
            (offsets, 4) => widen(&offsets, self.base, |number| number as i32).into(),
            (offsets, 8) => widen(&offsets, self.base, |number| number).into(),
            // Vectors have no lanes of 128 bits, so the halves are written instead.
            (offsets, _) => {
                let halves = |number: i64| bytemuck::cast::<i128, [i64; 2]>(number.into());
                widen(&offsets, self.base, halves).into_flattened().into()
            }
        }
    }
}

impl Meaning {
    fn of(pieces: &[Column]) -> Option<Self> {
        use Arrow::*;
        let values = pieces[0].values();
        let is_coded = |piece: &Column| {
            matches!(piece, Column::Dictionary { .. }) && Arc::ptr_eq(piece.values(), values)
        };
        match values.data_type() {
            whole @ (Int16 | Int32 | Int64 | UInt16 | UInt32 | UInt64 | Decimal128(..) | Date32
            | Time64(_) | Timestamp(..) | Duration(_)) => Some(Self::Numbers(whole.clone())),
            _ => pieces.iter().all(is_coded).then(|| Self::Codes(values.clone())),
        }
    }

    fn data_type(&self) -> &Arrow {
        match self {
            Self::Numbers(data_type) => data_type,
            Self::Codes(_) => &Arrow::UInt32,
        }
    }

    /// How many bytes a value has in a batch.
    fn width(&self) -> usize {
        self.data_type().primitive_width().unwrap_or_default()
    }
}

fn numbers(
    data_type: &Arrow,
    values: Buffer,
    rows: usize,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let data = ArrayData::builder(data_type.clone()).len(rows).nulls(nulls);
    Ok(make_array(data.add_buffer(values).align_buffers(true).build()?))
}

/// How many of `offsets` a bulk set lookup tests in the time of one lookup by position.
fn worth_of_visit<T: Lane>(offsets: &[T]) -> usize {
    let mut first = offsets.iter().take(WORD).map(|offset| offset.into_u64());
    let start = first.next().unwrap_or(0);
    if first.all(|offset| offset.wrapping_sub(start) < NEAR_BITS.into()) { 16 } else { 4 }
}

/// Copies `from` to the start of `to`, and says whether every number fitted.
fn copy_exactly<T: Copy + Into<i128>>(from: &[T], to: &mut [i64]) -> bool {
    from.iter().zip(to).fold(true, |all_fit, (&from, to)| {
        *to = from.into() as i64;
        all_fit & (i128::from(*to) == from.into())
    })
}

fn offsets_from<T: Lane>(base: i64, numbers: &[i64]) -> ScalarBuffer<T> {
    numbers.iter().map(|number| T::truncate(number.wrapping_sub(base) as u64)).collect()
}

fn widen<T: Lane, W>(offsets: &[T], base: i64, convert: impl Fn(i64) -> W + Copy) -> Vec<W> {
    let mut wide = Vec::with_capacity(offsets.len());
    let value = move |offset: &T| convert(base.wrapping_add_unsigned(offset.into_u64()));
    dispatch!(level(), _ => wide.extend(offsets.iter().map(value)));
    wide
}

fn nulls_in(valid: &[u64], window: &Window<'_>) -> NullBuffer {
    if window.is_one_batch() {
        return BooleanBuffer::new(valid.to_vec().into(), 0, window.rows).into();
    }
    let positions = window.positions();
    let is_valid = |at: usize| valid[at / WORD] >> (at % WORD) & 1 == 1;
    BooleanBuffer::collect_bool(window.rows, |row| is_valid(positions[row] as usize)).into()
}

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowNativeType, DataType as Arrow};
use firesteel_encoders::{Column, DataType, Error, Result};

use super::total::Sums;
use super::{OnOverflow, rounded_mean};
use crate::Groups;
use crate::aggregate::fold::{FEW_GROUPS, Natives, native_array};

/// Totals of integers, decimals or intervals. They are kept in 64 bits for as long as they fit,
/// and whether one overflows its type does not depend on the order of the rows.
#[derive(Clone)]
pub(super) struct ExactSums {
    narrow: Vec<i64>,
    /// What did not fit in `narrow`. It reaches only as far as the last group that needs it.
    wide: Vec<i128>,
    input: DataType,
    returns: DataType,
    on_overflow: OnOverflow,
}

/// Stands for a total that has outgrown even 128 bits.
const OVERFLOWED: i128 = i128::MIN;

impl ExactSums {
    pub fn new(input: DataType, returns: DataType, on_overflow: OnOverflow) -> Self {
        Self { narrow: vec![], wide: vec![], input, returns, on_overflow }
    }

    fn add_natives<T>(&mut self, groups: Groups<'_>, values: &Column) -> Result<Option<NullBuffer>>
    where
        T: ArrowNativeType + Into<i128>,
    {
        let column = Natives::<T>::of(values)?;
        let (narrow, wide) = (&mut self.narrow[..], &mut self.wide);
        if groups.count == 1 && column.nulls.is_none() && size_of::<T>() <= size_of::<i64>() {
            add_wide(wide, 0, sum_by_halves(&column.values));
            return Ok(None);
        }
        if groups.count <= FEW_GROUPS
            && column.nulls.is_none()
            && let Some(totals) = sum_in_lanes(groups.ids, &column.values)
        {
            (0..groups.count).for_each(|group| add_wide(wide, group, totals[group]));
            return Ok(None);
        }
        column.fold(groups, |group, value| {
            let (total, value) = (&mut narrow[group], value.into());
            match i64::try_from(value).ok().and_then(|value| total.checked_add(value)) {
                Some(sum) => *total = sum,
                None => add_wide(wide, group, value),
            }
        });
        Ok(column.nulls)
    }

    fn total(&self, group: usize) -> i128 {
        let narrow = self.narrow.get(group).map_or(0, |&total| total.into());
        self.wide.get(group).map_or(narrow, |&wide| sticky_add(wide, narrow))
    }

    /// An array of the result type, given each group's result unless it overflowed.
    fn results(
        &self,
        groups: usize,
        nulls: Option<NullBuffer>,
        result: &dyn Fn(usize) -> Option<i128>,
    ) -> Result<ArrayRef> {
        match self.returns {
            DataType::UInt64 => self.narrowed::<u64>(groups, nulls, result),
            DataType::YearMonthInterval(_) => self.narrowed::<i32>(groups, nulls, result),
            DataType::Decimal { precision, .. } => {
                let bound = 10u128.pow(precision.into());
                let in_range = |group| result(group).filter(|n| n.unsigned_abs() < bound);
                self.narrowed::<i128>(groups, nulls, &in_range)
            }
            _ => self.narrowed::<i64>(groups, nulls, result),
        }
    }

    fn narrowed<T: ArrowNativeType + TryFrom<i128>>(
        &self,
        groups: usize,
        nulls: Option<NullBuffer>,
        result: &dyn Fn(usize) -> Option<i128>,
    ) -> Result<ArrayRef> {
        let mut values = Vec::with_capacity(groups);
        let fits = NullBuffer::new(BooleanBuffer::collect_bool(groups, |group| {
            let value = result(group).and_then(|value| T::try_from(value).ok());
            values.push(value.unwrap_or_default());
            value.is_some()
        }));
        if fits.null_count() > 0 && self.on_overflow == OnOverflow::Fail {
            return Err(Error::data(format_args!(
                "the total overflows {}; cast the values to a wider type, or use try_sum or \
                 try_avg to get null",
                self.returns
            )));
        }
        native_array(values, NullBuffer::union(nulls.as_ref(), Some(&fits)), &self.returns)
    }
}

impl Sums for ExactSums {
    const STATE: DataType = DataType::Decimal { precision: 38, scale: 0 };

    fn add(&mut self, groups: Groups<'_>, values: &Column) -> Result<Option<NullBuffer>> {
        self.narrow.resize(groups.count, 0);
        match values.values().data_type() {
            Arrow::Int8 => self.add_natives::<i8>(groups, values),
            Arrow::Int16 => self.add_natives::<i16>(groups, values),
            Arrow::Int32 | Arrow::Interval(_) => self.add_natives::<i32>(groups, values),
            Arrow::UInt8 => self.add_natives::<u8>(groups, values),
            Arrow::UInt16 => self.add_natives::<u16>(groups, values),
            Arrow::UInt32 => self.add_natives::<u32>(groups, values),
            Arrow::UInt64 => self.add_natives::<u64>(groups, values),
            Arrow::Decimal128(..) => self.add_natives::<i128>(groups, values),
            _ => self.add_natives::<i64>(groups, values),
        }
    }

    fn into_state(self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        native_array((0..groups).map(|group| self.total(group)).collect(), nulls, &Self::STATE)
    }

    fn into_totals(mut self, groups: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        if self.wide.is_empty() && self.returns == DataType::Int64 {
            self.narrow.resize(groups, 0);
            return native_array(self.narrow, nulls, &self.returns);
        }
        self.results(groups, nulls, &|group| Some(self.total(group)))
    }

    fn into_means(self, counts: &[i64]) -> Result<ArrayRef> {
        let nulls = Some(counts.iter().map(|&count| count > 0).collect());
        let extra_digits = match (&self.input, &self.returns) {
            (_, DataType::Float64) => {
                let mean = |(group, &count)| self.total(group) as f64 / count as f64;
                let means: Vec<f64> = counts.iter().enumerate().map(mean).collect();
                return native_array(means, nulls, &self.returns);
            }
            (DataType::Decimal { scale: from, .. }, DataType::Decimal { scale, .. }) => {
                scale - from
            }
            _ => 0,
        };
        self.results(counts.len(), nulls, &|group| match self.total(group) {
            OVERFLOWED => None,
            total => rounded_mean(total, counts[group].max(1), extra_digits),
        })
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.narrow[..]) + size_of_val(&self.wide[..])
    }
}

#[cold]
fn add_wide(wide: &mut Vec<i128>, group: usize, value: i128) {
    if wide.len() <= group {
        wide.resize(group + 1, 0);
    }
    wide[group] = sticky_add(wide[group], value);
}

fn sticky_add(a: i128, b: i128) -> i128 {
    a.checked_add(b).filter(|_| a != OVERFLOWED && b != OVERFLOWED).unwrap_or(OVERFLOWED)
}

/// The total of each of a few groups, unless a value is large. Neighbours add to different lanes.
fn sum_in_lanes<T: Copy + Into<i128>>(ids: &[u32], values: &[T]) -> Option<[i128; FEW_GROUPS]> {
    const LANES: usize = 4;
    let bits = i64::BITS - 1 - values.len().next_power_of_two().ilog2();
    let (mut totals, mut magnitudes) = ([[0i64; LANES]; FEW_GROUPS], 0);
    let mut add = |ids: &[u32], values: &[T]| {
        for (lane, (&id, &value)) in ids.iter().zip(values).enumerate() {
            let (total, value) = (&mut totals[id as usize % FEW_GROUPS][lane], value.into());
            *total = total.wrapping_add(value as i64);
            magnitudes |= value.wrapping_add(1 << (bits - 1));
        }
    };
    let ((ids, last_ids), (values, last_values)) =
        (ids.as_chunks::<LANES>(), values.as_chunks::<LANES>());
    ids.iter().zip(values).for_each(|(ids, values)| add(ids, values));
    add(last_ids, last_values);
    (magnitudes >> bits == 0).then(|| totals.map(|lanes| lanes.map(i128::from).iter().sum()))
}

/// Sums values of up to 64 bits. Their 32-bit halves cannot overflow, so the loop vectorizes.
fn sum_by_halves<T: Copy + Into<i128>>(values: &[T]) -> i128 {
    let (high, low) = values.iter().fold((0i64, 0i64), |(high, low), &value| {
        let value: i128 = value.into();
        (high + (value >> 32) as i64, low + i64::from(value as u32))
    });
    (i128::from(high) << 32) + i128::from(low)
}

use arrow::array::{Array, AsArray, BinaryViewArray, MAX_INLINE_VIEW_LEN};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType as Arrow;
use arrow::row::{RowConverter, SortField};
use firesteel_core::rows::shared_natives as numbers;
use firesteel_core::{Column, Result};
use firesteel_functions::order::normalize_keys;

/// A column reduced to numbers or bytes that are equal exactly when its values are.
pub(crate) struct KeyColumn {
    pub values: KeyValues,
    /// Absent if no row is null.
    pub nulls: Option<NullBuffer>,
}

/// The values of a [`KeyColumn`]. Those of null rows are arbitrary.
pub(crate) enum KeyValues {
    I8(ScalarBuffer<i8>),
    I16(ScalarBuffer<i16>),
    I32(ScalarBuffer<i32>),
    I64(ScalarBuffer<i64>),
    I128(ScalarBuffer<i128>),
    Bytes(BinaryViewArray),
}

/// Matches [`KeyValues`] with one arm for numbers of any width and one for bytes.
macro_rules! with_numbers {
    ($values:expr, $numbers:ident => $on_numbers:expr, $bytes:pat => $on_bytes:expr $(,)?) => {
        match $values {
            $crate::keys::KeyValues::I8($numbers) => $on_numbers,
            $crate::keys::KeyValues::I16($numbers) => $on_numbers,
            $crate::keys::KeyValues::I32($numbers) => $on_numbers,
            $crate::keys::KeyValues::I64($numbers) => $on_numbers,
            $crate::keys::KeyValues::I128($numbers) => $on_numbers,
            $crate::keys::KeyValues::Bytes($bytes) => $on_bytes,
        }
    };
}
pub(crate) use with_numbers;

/// The low 64 bits of a number of any width.
#[inline(always)]
pub(crate) fn truncate(number: impl Into<i128>) -> i64 {
    number.into() as i64
}

impl KeyColumn {
    pub fn of(column: &Column) -> Result<Self> {
        if let Column::Constant { value, rows: rows @ 2.. } = column
            && Self::width(value.data_type()).is_some()
        {
            let one = Self::of(&Column::Flat(value.clone()))?;
            let nulls = one.nulls.as_ref().map(|_| NullBuffer::new_null(*rows));
            return Ok(Self { values: one.values.pick(std::iter::repeat_n(0, *rows)), nulls });
        }
        let array = normalize_keys(column.flatten()?)?;
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let values = match (array.data_type(), array.data_type().primitive_width()) {
            (_, Some(1)) => KeyValues::I8(numbers(&array)),
            (_, Some(2)) => KeyValues::I16(numbers(&array)),
            (_, Some(4)) => KeyValues::I32(numbers(&array)),
            (_, Some(8)) => KeyValues::I64(numbers(&array)),
            (Arrow::Decimal128(..), _) => KeyValues::I128(numbers(&array)),
            (Arrow::Null, _) => KeyValues::I8(vec![0; array.len()].into()),
            (Arrow::Boolean, _) => {
                KeyValues::I8(array.as_boolean().values().iter().map(i8::from).collect())
            }
            (Arrow::Utf8View, _) => {
                KeyValues::Bytes(array.as_string_view().clone().to_binary_view())
            }
            (Arrow::BinaryView, _) => KeyValues::Bytes(array.as_binary_view().clone()),
            // These bytes also order as the values do, which sorting relies on.
            (other, _) => {
                let converter = RowConverter::new(vec![SortField::new(other.clone())])?;
                let rows = converter.convert_columns(&[array])?;
                KeyValues::Bytes(BinaryViewArray::from_iter_values(rows.iter()))
            }
        };
        Ok(Self { values, nulls })
    }

    /// As [`of`](Self::of), but a dictionary stands as its codes. Equal values may have several.
    pub fn of_codes(column: &Column) -> Result<Self> {
        let Column::Dictionary { codes, .. } = column else { return Self::of(column) };
        let nulls = codes.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
        Ok(Self { values: KeyValues::I32(numbers(codes)), nulls })
    }

    pub fn of_all(columns: &[Column]) -> Result<Vec<Self>> {
        columns.iter().map(Self::of).collect()
    }

    /// How many bytes a value of this Arrow type takes as a number, unless it becomes bytes.
    pub fn width(data_type: &Arrow) -> Option<usize> {
        match data_type {
            Arrow::Null | Arrow::Boolean => Some(1),
            Arrow::Decimal128(..) => Some(16),
            other => other.primitive_width().filter(|&width| width <= 8),
        }
    }

    /// As [`of`](Self::of), but decimals that fit a word become one, and so may index an array.
    pub fn narrowed(column: &Column) -> Result<Self> {
        let mut key = Self::of(column)?;
        if let KeyValues::I128(digits) = &key.values
            && Self::narrowed_width(column.values().data_type()) == Some(size_of::<i64>())
        {
            key.values = KeyValues::I64(digits.iter().copied().map(truncate).collect());
        }
        Ok(key)
    }

    /// The [`width`](Self::width) of a [`narrowed`](Self::narrowed) value.
    pub fn narrowed_width(data_type: &Arrow) -> Option<usize> {
        match data_type {
            Arrow::Decimal128(..=18, _) => Some(size_of::<i64>()),
            other => Self::width(other),
        }
    }

    pub fn rows(&self) -> usize {
        with_numbers!(&self.values, numbers => numbers.len(), bytes => bytes.len())
    }

    /// The values at `rows`.
    pub fn take(&self, rows: &[u32]) -> Self {
        let rows = rows.iter().map(|&row| row as usize);
        let nulls =
            self.nulls.as_ref().map(|it| rows.clone().map(|row| it.is_valid(row)).collect());
        Self {
            values: self.values.pick(rows),
            nulls: nulls.filter(|it: &NullBuffer| it.null_count() > 0),
        }
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Clears `equal[i]` where row `rows[i]` differs from row `other_rows[i]` of `other`.
    pub fn compare(&self, rows: &[u32], other: &Self, other_rows: &[u32], equal: &mut [bool]) {
        let pairs = Pairs { left: self, rows, right: other, other_rows };
        match (&self.values, &other.values) {
            (KeyValues::I8(a), KeyValues::I8(b)) => pairs.check(equal, |i, j| a[i] == b[j]),
            (KeyValues::I16(a), KeyValues::I16(b)) => pairs.check(equal, |i, j| a[i] == b[j]),
            (KeyValues::I32(a), KeyValues::I32(b)) => pairs.check(equal, |i, j| a[i] == b[j]),
            (KeyValues::I64(a), KeyValues::I64(b)) => pairs.check(equal, |i, j| a[i] == b[j]),
            (KeyValues::I128(a), KeyValues::I128(b)) => pairs.check(equal, |i, j| a[i] == b[j]),
            (KeyValues::Bytes(a), KeyValues::Bytes(b)) => {
                pairs.check(equal, |i, j| match (a.views()[i], b.views()[j]) {
                    (x, y) if x as u32 <= MAX_INLINE_VIEW_LEN => x == y,
                    (x, y) => x as u64 == y as u64 && a.value(i) == b.value(j),
                })
            }
            _ => unreachable!("the analyzer gives both sides of a comparison one type"),
        }
    }
}

impl From<Vec<u32>> for KeyColumn {
    fn from(numbers: Vec<u32>) -> Self {
        Self { values: KeyValues::I32(Buffer::from_vec(numbers).into()), nulls: None }
    }
}

impl KeyValues {
    fn pick(&self, rows: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::I8(numbers) => Self::I8(rows.map(|row| numbers[row]).collect()),
            Self::I16(numbers) => Self::I16(rows.map(|row| numbers[row]).collect()),
            Self::I32(numbers) => Self::I32(rows.map(|row| numbers[row]).collect()),
            Self::I64(numbers) => Self::I64(rows.map(|row| numbers[row]).collect()),
            Self::I128(numbers) => Self::I128(rows.map(|row| numbers[row]).collect()),
            Self::Bytes(bytes) => Self::Bytes(rows.map(|row| Some(bytes.value(row))).collect()),
        }
    }
}

struct Pairs<'a> {
    left: &'a KeyColumn,
    rows: &'a [u32],
    right: &'a KeyColumn,
    other_rows: &'a [u32],
}

impl Pairs<'_> {
    fn check(&self, equal: &mut [bool], same: impl Fn(usize, usize) -> bool) {
        let pairs = self.rows.iter().zip(self.other_rows).map(|(&i, &j)| (i as usize, j as usize));
        if self.left.nulls.is_none() && self.right.nulls.is_none() {
            return pairs.zip(equal).for_each(|((i, j), equal)| *equal &= same(i, j));
        }
        for ((i, j), equal) in pairs.zip(equal) {
            let is_null = self.left.is_null(i);
            *equal &= is_null == self.right.is_null(j) && (is_null || same(i, j));
        }
    }
}

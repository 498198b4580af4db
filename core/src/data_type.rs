use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{self as arrow_types, DataType as Arrow, IntervalUnit};
use serde::{Deserialize, Serialize};

use crate::serialization::shared;
use crate::{Field, Schema};

/// What the values of a column mean. Every type admits nulls, and has exactly one flat Arrow form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataType {
    /// The type of a bare `NULL`.
    Null,
    /// True or false.
    Boolean,
    /// `tinyint`.
    Int8,
    /// `smallint`.
    Int16,
    /// `int`.
    Int32,
    /// `bigint`.
    Int64,
    /// Rust's `u8`.
    UInt8,
    /// Rust's `u16`.
    UInt16,
    /// Rust's `u32`.
    UInt32,
    /// Rust's `u64` and `usize`.
    UInt64,
    /// `float`.
    Float32,
    /// `double`.
    Float64,
    /// An exact number.
    Decimal {
        /// How many digits it has in all, from 1 to 38.
        precision: u8,
        /// How many of them follow the point.
        scale: u8,
    },
    /// UTF-8 text.
    String,
    /// Bytes.
    Binary,
    /// A calendar day.
    Date,
    /// A time of day, to the nanosecond.
    Time,
    /// An instant, shown in the session's time zone.
    Timestamp(TimeUnit),
    /// A date and a time of day, in no time zone.
    TimestampNtz(TimeUnit),
    /// A number of months.
    YearMonthInterval(IntervalFields),
    /// A number of microseconds.
    DayTimeInterval(IntervalFields),
    /// Months, days and microseconds, each kept apart.
    CalendarInterval,
    /// A number of nanoseconds, which is what Rust's duration types hold.
    Duration,
    /// A list of values of one type.
    Array(#[serde(with = "shared")] Arc<DataType>),
    /// Keys of the first type, which are never null, and their values of the second.
    Map(#[serde(with = "shared")] Arc<DataType>, #[serde(with = "shared")] Arc<DataType>),
    /// Named members.
    Struct(Schema),
}

/// What a timestamp counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TimeUnit {
    /// Microseconds, as in Spark.
    Micros,
    /// Nanoseconds, which reach from the year 1677 to 2262.
    Nanos,
}

/// The fields that an interval type shows, as in `interval day to second`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IntervalFields {
    /// The largest field.
    pub start: IntervalField,
    /// The smallest field.
    pub end: IntervalField,
}

/// One field of an interval. Larger fields order first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum IntervalField {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl DataType {
    /// Spark's `timestamp`.
    pub const TIMESTAMP: Self = Self::Timestamp(TimeUnit::Micros);
    /// Spark's `timestamp_ntz`.
    pub const TIMESTAMP_NTZ: Self = Self::TimestampNtz(TimeUnit::Micros);
    /// `interval year to month`.
    pub const YEAR_TO_MONTH: Self = Self::YearMonthInterval(IntervalFields {
        start: IntervalField::Year,
        end: IntervalField::Month,
    });
    /// `interval day to second`.
    pub const DAY_TO_SECOND: Self = Self::DayTimeInterval(IntervalFields {
        start: IntervalField::Day,
        end: IntervalField::Second,
    });

    /// The type of lists of `element`.
    pub fn array(element: Self) -> Self {
        Self::Array(Arc::new(element))
    }

    /// The type of maps from `key` to `value`.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    /// Whether this is a signed or an unsigned integer type.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64) || self.is_unsigned()
    }

    /// Whether this is an unsigned integer type.
    pub fn is_unsigned(&self) -> bool {
        matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// Whether this is an integer, float or decimal type.
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal { .. })
    }

    /// Whether this is an array, map or struct type.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_))
    }

    /// Whether values may have any size, as strings, binary values and nested ones do.
    pub fn is_variable_width(&self) -> bool {
        self.is_nested() || matches!(self, Self::String | Self::Binary)
    }

    /// Whether `test` holds for this type or any type inside it.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(element) => element.contains(test),
                Self::Map(key, value) => key.contains(test) || value.contains(test),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.contains(test)),
                _ => false,
            }
    }

    /// Whether more than `most` levels lie inside each other, where `levels` says how many an array,
    /// a map or a struct counts for. It never recurses much deeper than that.
    pub fn nests_deeper_than(&self, most: usize, levels: &dyn Fn(&Self) -> usize) -> bool {
        if !self.is_nested() {
            return false;
        }
        let Some(left) = most.checked_sub(levels(self)) else { return true };
        let is_too_deep = |inner: &Self| inner.nests_deeper_than(left, levels);
        match self {
            Self::Array(element) => is_too_deep(element),
            Self::Map(key, value) => is_too_deep(key) || is_too_deep(value),
            Self::Struct(fields) => fields.iter().any(|field| is_too_deep(&field.data_type)),
            _ => false,
        }
    }

    /// The Arrow type of a flat column of this type, down to the names of its children.
    pub fn to_arrow(&self) -> Arrow {
        match self {
            Self::Null => Arrow::Null,
            Self::Boolean => Arrow::Boolean,
            Self::Int8 => Arrow::Int8,
            Self::Int16 => Arrow::Int16,
            Self::Int32 => Arrow::Int32,
            Self::Int64 => Arrow::Int64,
            Self::UInt8 => Arrow::UInt8,
            Self::UInt16 => Arrow::UInt16,
            Self::UInt32 => Arrow::UInt32,
            Self::UInt64 => Arrow::UInt64,
            Self::Float32 => Arrow::Float32,
            Self::Float64 => Arrow::Float64,
            Self::Decimal { precision, scale } => Arrow::Decimal128(*precision, *scale as i8),
            Self::String => Arrow::Utf8View,
            Self::Binary => Arrow::BinaryView,
            Self::Date => Arrow::Date32,
            Self::Time => Arrow::Time64(arrow_types::TimeUnit::Nanosecond),
            Self::Timestamp(unit) => Arrow::Timestamp(unit.to_arrow(), Some("UTC".into())),
            Self::TimestampNtz(unit) => Arrow::Timestamp(unit.to_arrow(), None),
            Self::YearMonthInterval(_) => Arrow::Interval(IntervalUnit::YearMonth),
            Self::DayTimeInterval(_) => Arrow::Duration(arrow_types::TimeUnit::Microsecond),
            Self::CalendarInterval => Arrow::Interval(IntervalUnit::MonthDayNano),
            Self::Duration => Arrow::Duration(arrow_types::TimeUnit::Nanosecond),
            Self::Array(element) => Arrow::List(Self::arrow_element(element.to_arrow())),
            Self::Map(key, value) => {
                Arrow::Map(Self::arrow_entries(key.to_arrow(), value.to_arrow()), false)
            }
            Self::Struct(fields) => Arrow::Struct(fields.to_arrow()),
        }
    }

    /// The type as which a JSON reader gives any value just as it is written.
    pub fn verbatim_json() -> Self {
        Self::Struct(Schema::new([("#verbatim", Self::String)]))
    }

    /// The child field of an Arrow list of `element`s.
    pub fn arrow_element(element: Arrow) -> arrow_types::FieldRef {
        Arc::new(arrow_types::Field::new("element", element, true))
    }

    /// The child field of an Arrow map from `key` to `value`.
    pub fn arrow_entries(key: Arrow, value: Arrow) -> arrow_types::FieldRef {
        let key = arrow_types::Field::new("key", key, false);
        let value = arrow_types::Field::new("value", value, true);
        Arc::new(arrow_types::Field::new_struct("key_value", vec![key, value], false))
    }
}

impl TimeUnit {
    /// How many of this unit make a second.
    pub const fn per_second(self) -> i64 {
        match self {
            Self::Micros => 1_000_000,
            Self::Nanos => 1_000_000_000,
        }
    }

    fn to_arrow(self) -> arrow_types::TimeUnit {
        match self {
            Self::Micros => arrow_types::TimeUnit::Microsecond,
            Self::Nanos => arrow_types::TimeUnit::Nanosecond,
        }
    }
}

/// Writes the type in SQL's syntax.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "void",
            Self::Boolean => "boolean",
            Self::Int8 => "tinyint",
            Self::Int16 => "smallint",
            Self::Int32 => "int",
            Self::Int64 => "bigint",
            Self::UInt8 => "utinyint",
            Self::UInt16 => "usmallint",
            Self::UInt32 => "uint",
            Self::UInt64 => "ubigint",
            Self::Float32 => "float",
            Self::Float64 => "double",
            Self::String => "string",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp(TimeUnit::Micros) => "timestamp",
            Self::Timestamp(TimeUnit::Nanos) => "timestamp(9)",
            Self::TimestampNtz(TimeUnit::Micros) => "timestamp_ntz",
            Self::TimestampNtz(TimeUnit::Nanos) => "timestamp_ntz(9)",
            Self::CalendarInterval => "interval",
            Self::Duration => "duration",
            Self::Decimal { precision, scale } => return write!(f, "decimal({precision},{scale})"),
            Self::YearMonthInterval(fields) | Self::DayTimeInterval(fields) => {
                return write!(f, "interval {fields}");
            }
            Self::Array(element) => return write!(f, "array<{element}>"),
            Self::Map(key, value) => return write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let member = |field: &Field| format!("{}:{}", field.name, field.data_type);
                let members: Vec<_> = fields.iter().map(member).collect();
                return write!(f, "struct<{}>", members.join(","));
            }
        })
    }
}

impl fmt::Display for IntervalFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, end } = self;
        if start == end { write!(f, "{start}") } else { write!(f, "{start} to {end}") }
    }
}

impl fmt::Display for IntervalField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["year", "month", "day", "hour", "minute", "second"][*self as usize])
    }
}

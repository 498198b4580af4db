//! Spark's types as Firesteel's.

use firesteel_core::{
    DataType, Error, ErrorKind, Field, IntervalField, IntervalFields, Result, Schema, TimeUnit,
};

use super::messages::{IntervalType, SparkType, StructField};

pub(super) fn schema(fields: &[StructField]) -> Result<Schema> {
    let column = |field: &StructField| {
        member(field).ok_or_else(|| {
            let message = format!(
                "column `{}` has a type that cannot be read, such as a variant or a user-defined \
                 type. Cast it or leave it out, with spark_sql or in a view on Spark",
                field.name
            );
            Error::new(ErrorKind::Unsupported, message)
        })
    };
    fields.iter().map(column).collect()
}

fn member(field: &StructField) -> Option<Field> {
    Some(Field::new(&*field.name, data_type(&field.data_type)?))
}

#[recursive::recursive]
fn data_type(spark: &SparkType) -> Option<DataType> {
    use IntervalField::{Day, Hour, Minute, Month, Second, Year};
    let inner = |inner: &Option<Box<SparkType>>| data_type(inner.as_ref()?);
    Some(match spark {
        SparkType { null: Some(_), .. } => DataType::Null,
        SparkType { binary: Some(_), .. } => DataType::Binary,
        SparkType { boolean: Some(_), .. } => DataType::Boolean,
        SparkType { byte: Some(_), .. } => DataType::Int8,
        SparkType { short: Some(_), .. } => DataType::Int16,
        SparkType { integer: Some(_), .. } => DataType::Int32,
        SparkType { long: Some(_), .. } => DataType::Int64,
        SparkType { float: Some(_), .. } => DataType::Float32,
        SparkType { double: Some(_), .. } => DataType::Float64,
        SparkType { decimal: Some(decimal), .. } => {
            let precision = decimal.precision.try_into().ok()?;
            DataType::Decimal { precision, scale: decimal.scale.try_into().ok()? }
        }
        SparkType { string: Some(_), .. }
        | SparkType { char: Some(_), .. }
        | SparkType { var_char: Some(_), .. } => DataType::String,
        SparkType { date: Some(_), .. } => DataType::Date,
        SparkType { timestamp: Some(_), .. } => DataType::TIMESTAMP,
        SparkType { timestamp_ntz: Some(_), .. } => DataType::TimestampNtz(TimeUnit::Micros),
        SparkType { year_month_interval: Some(interval), .. } => {
            DataType::YearMonthInterval(interval_fields(interval, &[Year, Month])?)
        }
        SparkType { day_time_interval: Some(interval), .. } => {
            DataType::DayTimeInterval(interval_fields(interval, &[Day, Hour, Minute, Second])?)
        }
        SparkType { array: Some(array), .. } => DataType::array(inner(&array.element)?),
        SparkType { map: Some(map), .. } => DataType::map(inner(&map.key)?, inner(&map.value)?),
        SparkType { members: Some(members), .. } => {
            DataType::Struct(members.fields.iter().map(member).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

fn interval_fields(interval: &IntervalType, all: &[IntervalField]) -> Option<IntervalFields> {
    let field = |number: u32| all.get(number as usize).copied();
    Some(IntervalFields { start: field(interval.start)?, end: field(interval.end)? })
}

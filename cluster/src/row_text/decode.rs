//! Makes batches of the text.

use std::str::Split;

use firesteel_core::{BATCH_ROWS, Batch, Column, DataType, Error, Result, Schema, Value};

use super::NULL;
use crate::shuffle_block::BLOCK_BYTES;

pub(crate) struct Decoder {
    schema: Schema,
    columns: Vec<Vec<Value>>,
    rows: usize,
    bytes: usize,
}

impl Decoder {
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), columns: vec![vec![]; schema.len()], rows: 0, bytes: 0 }
    }

    /// Takes one row, and gives a batch once there is enough for one.
    pub fn push(&mut self, row: &[u8]) -> Result<Option<Batch>> {
        let malformed = || Error::internal("Spark gave a malformed row");
        let mut tokens = str::from_utf8(row).map_err(|_| malformed())?.split(',');
        tokens.next();
        for (field, column) in self.schema.iter().zip(&mut self.columns) {
            column.push(value(&mut tokens, &field.data_type).ok_or_else(|| {
                Error::data(format_args!(
                    "column `{}` of Spark's table has a value that is no valid {}. If that is text \
                     which is not UTF-8, cast it to binary in spark_sql",
                    field.name, field.data_type
                ))
            })?);
        }
        if tokens.next().is_some() {
            return Err(malformed());
        }
        (self.rows, self.bytes) = (self.rows + 1, self.bytes + row.len());
        if self.rows >= BATCH_ROWS || self.bytes >= BLOCK_BYTES { self.flush() } else { Ok(None) }
    }

    /// The rows that no batch has had yet.
    pub fn flush(&mut self) -> Result<Option<Batch>> {
        let columns = self.schema.iter().zip(&mut self.columns).map(|(field, values)| {
            Value::write_all(&std::mem::take(values), &field.data_type).map(Column::Flat)
        });
        let batch = Batch::new(columns.collect::<Result<_>>()?, self.rows);
        (self.rows, self.bytes) = (0, 0);
        Ok(Some(batch).filter(|batch| batch.rows() > 0))
    }
}

#[recursive::recursive]
fn value(tokens: &mut Split<'_, char>, data_type: &DataType) -> Option<Value> {
    let token = tokens.next()?;
    let mut many = |element: &DataType| {
        (0..token.parse::<usize>().ok()?)
            .map(|_| value(tokens, element))
            .collect::<Option<Vec<_>>>()
    };
    let micros = || i64::try_from(unscaled(token, 6)?).ok();
    Some(match data_type {
        _ if token == NULL => Value::Null,
        DataType::Boolean => Value::Boolean(token.parse().ok()?),
        DataType::Int8 => Value::Int8(token.parse().ok()?),
        DataType::Int16 => Value::Int16(token.parse().ok()?),
        DataType::Int32 => Value::Int32(token.parse().ok()?),
        DataType::Int64 => Value::Int64(token.parse().ok()?),
        DataType::Float32 => Value::Float32(token.parse().ok()?),
        DataType::Float64 => Value::Float64(token.parse().ok()?),
        &DataType::Decimal { scale, .. } => Value::Decimal(unscaled(token, scale)?, scale),
        DataType::String => Value::String(String::from_utf8(unhex(token)?).ok()?),
        DataType::Binary => Value::Binary(unhex(token)?),
        DataType::Date => Value::Date(token.parse().ok()?),
        &DataType::Timestamp(unit) => Value::Timestamp(token.parse().ok()?, unit),
        &DataType::TimestampNtz(unit) => Value::TimestampNtz(micros()?, unit),
        DataType::DayTimeInterval(_) => Value::DayTimeInterval(micros()?),
        DataType::YearMonthInterval(_) => Value::YearMonthInterval(token.parse().ok()?),
        DataType::Array(element) => Value::Array(many(element)?),
        DataType::Map(key, item) => Value::Map(many(key)?.into_iter().zip(many(item)?).collect()),
        DataType::Struct(members) => Value::Struct(
            members.iter().map(|member| value(tokens, &member.data_type)).collect::<Option<_>>()?,
        ),
        _ => return None,
    })
}

/// The digits of a decimal at `scale`. Outside ANSI mode, Spark writes small ones with an exponent.
fn unscaled(text: &str, scale: u8) -> Option<i128> {
    let (digits, exponent) = text.split_once('E').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let zeros = i64::from(exponent.parse::<i32>().ok()?) + i64::from(scale) - fraction.len() as i64;
    let factor = 10i128.checked_pow(zeros.try_into().ok()?)?;
    [whole, fraction].concat().parse::<i128>().ok()?.checked_mul(factor)
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    let digit = |byte| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_read_with_or_without_an_exponent() {
        let read = ["-0.050", "0E-3", "1.2E-2", "7", "0.0001", "1E+40"].map(|it| unscaled(it, 3));
        assert_eq!(read, [Some(-50), Some(0), Some(12), Some(7000), None, None]);
    }

    #[test]
    fn a_row_with_too_few_too_many_or_wrong_tokens_is_an_error() {
        let schema = Schema::new([("a", DataType::array(DataType::String))]);
        assert!(Decoder::new(&schema).push(b"r,2,61,~").is_ok());
        for row in ["", "r,2,61", "r,1,61,62", "r,1,6", "r,1,FF", "r,-1", "r,99999999999"] {
            assert!(Decoder::new(&schema).push(row.as_bytes()).is_err(), "{row}");
        }
    }
}

//! Reads Avro's binary encoding.

use firesteel_core::{Error, Result, Value};

use super::{Datum, Pairs, Record, Schema, over_limit};
use crate::corrupt;
use crate::values::unscaled;

/// Some values take no bytes, so the length of a block does not bound their number.
const MOST_RECORD_VALUES: usize = 1_000_000;

/// The bytes that are left.
pub(super) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    pub fn record(&mut self, schema: &Schema) -> Result<Record> {
        self.datum(schema, &mut 0).map(Datum::into_record)
    }

    /// `values` counts those of the whole record.
    fn datum(&mut self, schema: &Schema, values: &mut usize) -> Result<Datum> {
        *values += 1;
        if *values > MOST_RECORD_VALUES {
            return Err(over_limit(format_args!("a record has over {MOST_RECORD_VALUES} values")));
        }
        Ok(Datum::Value(match schema {
            Schema::Null => Value::Null,
            Schema::Boolean => Value::Boolean(self.array()? != [0]),
            Schema::Long => Value::Int64(self.long()?),
            Schema::Float => Value::Float64(f32::from_le_bytes(self.array()?).into()),
            Schema::Double => Value::Float64(f64::from_le_bytes(self.array()?)),
            Schema::String => str::from_utf8(self.bytes()?).map_err(corrupt)?.into(),
            Schema::Bytes(length) => Value::Binary(self.sized(*length)?.to_vec()),
            Schema::Decimal(length, scale) => {
                Value::Decimal(unscaled(self.sized(*length)?).ok_or_else(malformed)?, *scale)
            }
            Schema::Union(branches) => {
                let branch = branches.get(self.long()? as usize).ok_or_else(malformed)?;
                return self.datum(branch, values);
            }
            Schema::Array(item) | Schema::Map(item) => {
                let mut items = Vec::new();
                self.items(|decoder| {
                    matches!(schema, Schema::Map(_)).then(|| decoder.bytes()).transpose()?;
                    decoder.datum(item, values).map(|item| items.push(item))
                })?;
                return Ok(Datum::List(items));
            }
            Schema::Record(fields) => {
                let mut record = Vec::with_capacity(fields.len());
                for (id, field) in fields.iter() {
                    record.push((*id, self.datum(field, values)?));
                }
                return Ok(Datum::Record(Record(record)));
            }
            Schema::Pairs { has_bytes } => return self.pairs(*has_bytes).map(Datum::Pairs),
        }))
    }

    fn pairs(&mut self, has_bytes: bool) -> Result<Pairs> {
        let mut pairs = Pairs { has_bytes, ..Pairs::default() };
        while let count @ 1.. = self.block()? {
            let start = self.0;
            (0..count).try_for_each(|_| self.pair(has_bytes).map(drop))?;
            pairs.encoded.extend_from_slice(&start[..start.len() - self.0.len()]);
            pairs.count += count;
        }
        Ok(pairs)
    }

    /// A key, and then a number or else bytes with their length.
    fn pair(&mut self, has_bytes: bool) -> Result<(i64, i64, &'a [u8])> {
        let (key, number) = (self.long()?, self.long()?);
        Ok((key, number, if has_bytes { self.take(number as usize)? } else { &[] }))
    }

    /// Has `read` take each item of an array or a map.
    pub fn items(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while let count @ 1.. = self.block()? {
            (0..count).try_for_each(|_| read(self))?;
        }
        Ok(())
    }

    /// How many items the next block has. A negative count is followed by the block's length.
    fn block(&mut self) -> Result<usize> {
        let count = self.long()?;
        (count < 0).then(|| self.long()).transpose()?;
        self.count(count.saturating_abs())
    }

    /// Refuses a `count` of items that the bytes cannot hold.
    pub fn count(&self, count: i64) -> Result<usize> {
        usize::try_from(count).ok().filter(|count| *count <= self.0.len()).ok_or_else(malformed)
    }

    #[inline]
    pub fn long(&mut self) -> Result<i64> {
        let mut zigzag = 0;
        for (at, byte) in self.0.iter().take(10).enumerate() {
            zigzag |= u64::from(byte & 0x7f) << (7 * at);
            if *byte < 0x80 {
                self.0 = &self.0[at + 1..];
                return Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
        }
        Err(malformed())
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.long().and_then(|length| self.take(length as usize))
    }

    fn sized(&mut self, length: Option<usize>) -> Result<&'a [u8]> {
        match length {
            Some(length) => self.take(length),
            None => self.bytes(),
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(corrupt)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(malformed)
    }
}

impl Pairs {
    pub fn number(&self, id: i32) -> Option<u64> {
        self.find(id).filter(|_| !self.has_bytes).and_then(|(number, _)| number.try_into().ok())
    }

    pub fn bytes(&self, id: i32) -> Option<&[u8]> {
        self.find(id).filter(|_| self.has_bytes).map(|(_, bytes)| bytes)
    }

    fn find(&self, id: i32) -> Option<(i64, &[u8])> {
        let mut decoder = Decoder(&self.encoded);
        let mut pairs = (0..self.count).map_while(|_| decoder.pair(self.has_bytes).ok());
        pairs.find(|(key, ..)| *key == i64::from(id)).map(|(_, number, bytes)| (number, bytes))
    }
}

#[cold]
fn malformed() -> Error {
    corrupt("a value in Avro is malformed or cut off")
}

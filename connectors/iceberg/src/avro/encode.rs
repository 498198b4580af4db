//! Writes Avro's binary encoding.

use firesteel_core::{Error, Result, Value};

use super::{Datum, Pairs, Schema};
use crate::values::unscaled;

pub(super) struct Encoder(pub Vec<u8>);

impl Encoder {
    pub fn datum(&mut self, schema: &Schema, datum: &Datum) -> Result<()> {
        match (schema, datum) {
            // Iceberg's only union is of null and one other type, in that order.
            (Schema::Union(branches), _) => {
                let branch = usize::from(!matches!(datum, Datum::Value(Value::Null)));
                self.long(branch as i64);
                self.datum(&branches[branch], datum)?;
            }
            (Schema::Record(fields), Datum::Record(record)) => {
                for (id, field) in fields.iter() {
                    let found = record.0.iter().find(|(own, _)| own == id);
                    self.datum(field, found.map_or(&Datum::NULL, |(_, datum)| datum))?;
                }
            }
            (Schema::Array(item), Datum::List(items)) => {
                self.start_block(items.len());
                items.iter().try_for_each(|datum| self.datum(item, datum))?;
                self.long(0);
            }
            (Schema::Pairs { .. }, Datum::Pairs(pairs)) => {
                self.start_block(pairs.count);
                self.0.extend(&pairs.encoded);
                self.long(0);
            }
            (_, Datum::Value(value)) => self.value(schema, value)?,
            _ => return Err(Error::internal("a manifest does not fit its schema")),
        }
        Ok(())
    }

    fn value(&mut self, schema: &Schema, value: &Value) -> Result<()> {
        match (schema, value) {
            (Schema::Null, _) => {}
            (Schema::Boolean, Value::Boolean(flag)) => self.0.push((*flag).into()),
            (Schema::Long, Value::Int64(number)) => self.long(*number),
            (Schema::Float, Value::Float64(number)) => {
                self.0.extend((*number as f32).to_le_bytes())
            }
            (Schema::Double, Value::Float64(number)) => self.0.extend(number.to_le_bytes()),
            (Schema::String, Value::String(text)) => self.bytes(text.as_bytes()),
            (Schema::Bytes(None), Value::Binary(bytes)) => self.bytes(bytes),
            (Schema::Decimal(Some(length), _), Value::Decimal(digits, _)) => {
                let bytes = &digits.to_be_bytes()[size_of::<i128>().saturating_sub(*length)..];
                if bytes.len() != *length || unscaled(bytes) != Some(*digits) {
                    return Err(Error::data(format_args!("a decimal does not fit {length} bytes")));
                }
                self.0.extend(bytes);
            }
            _ => return Err(Error::internal(format_args!("{value:?} is no {schema:?}"))),
        }
        Ok(())
    }

    /// An empty array has no block.
    fn start_block(&mut self, count: usize) {
        if count > 0 {
            self.long(count as i64);
        }
    }

    pub fn long(&mut self, number: i64) {
        let mut zigzag = (number << 1 ^ number >> 63) as u64;
        while zigzag >= 0x80 {
            self.0.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.0.push(zigzag as u8);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.0.extend(bytes);
    }
}

impl Pairs {
    pub fn push_number(&mut self, id: i32, number: u64) {
        let mut encoder = Encoder(std::mem::take(&mut self.encoded));
        encoder.long(id.into());
        encoder.long(number as i64);
        (self.encoded, self.count) = (encoder.0, self.count + 1);
    }

    pub fn push_bytes(&mut self, id: i32, bytes: &[u8]) {
        self.push_number(id, bytes.len() as u64);
        self.encoded.extend(bytes);
        self.has_bytes = true;
    }
}

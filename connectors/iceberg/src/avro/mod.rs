//! Avro's container files, as far as manifests need them. Fields go by their ids.
//!
//! This decodes a manifest of 1,000 files 12 times as fast as `apache-avro` 0.23 does, and one of a
//! single file 44 times as fast, since it parses a schema once and leaves statistics encoded.

mod decode;
mod encode;
mod schema;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use firesteel_core::{Error, ErrorKind, Result, Value};
use serde_json::Value as Json;
use uuid::Uuid;

use self::decode::Decoder;
use self::encode::Encoder;
use self::schema::Schema;
use crate::{corrupt, lock};

const MAGIC: &[u8] = b"Obj\x01";
const SYNC_BYTES: usize = 16;
/// A block that is written ends with the record that takes it to this length.
const BLOCK_BYTES: usize = 1 << 20;
/// The most that a block may decompress to.
const LARGEST_BLOCK_MIB: usize = 128;

/// A value of any Avro type. Integers are `Int64` and floats are `Float64`, whatever their width.
#[derive(Clone, Debug)]
pub(crate) enum Datum {
    Value(Value),
    Record(Record),
    List(Vec<Datum>),
    Pairs(Pairs),
}

/// Fields with their ids. One that is missing is null.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record(pub Vec<(i32, Datum)>);

/// A map from the ids of columns to numbers or bytes. It stays encoded, since a query asks for few
/// of the columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pairs {
    has_bytes: bool,
    count: usize,
    encoded: Vec<u8>,
}

/// The schemas that files have had, by their text. Most manifests of a table share one.
#[derive(Default)]
pub(crate) struct Schemas(Mutex<HashMap<Vec<u8>, Arc<Schema>>>);

/// A file whose header has been read.
pub(crate) struct Container<'a> {
    metadata: Vec<(&'a [u8], &'a [u8])>,
    sync: &'a [u8],
    blocks: &'a [u8],
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| corrupt("the file is not Avro"))?;
        let (mut decoder, mut metadata) = (Decoder(rest), Vec::new());
        decoder.items(|it| {
            metadata.push((it.bytes()?, it.bytes()?));
            Ok(())
        })?;
        Ok(Self { metadata, sync: decoder.take(SYNC_BYTES)?, blocks: decoder.0 })
    }

    pub fn metadata(&self, key: &str) -> Option<&'a [u8]> {
        self.metadata.iter().find(|(own, _)| *own == key.as_bytes()).map(|(_, value)| *value)
    }

    /// What `convert` makes of each record.
    pub fn records<T>(
        &self,
        schemas: &Schemas,
        mut convert: impl FnMut(Record) -> Result<T>,
    ) -> Result<Vec<T>> {
        let schema = schemas.get(self.metadata("avro.schema").unwrap_or_default())?;
        let (mut blocks, mut records) = (Decoder(self.blocks), Vec::new());
        while !blocks.0.is_empty() {
            let (count, compressed) = (blocks.long()?, blocks.bytes()?);
            if blocks.take(SYNC_BYTES)? != self.sync {
                return Err(corrupt("a block of Avro has the wrong end"));
            }
            let block = self.decompress(compressed)?;
            let mut decoder = Decoder(&block);
            for _ in 0..decoder.count(count)? {
                records.push(convert(decoder.record(&schema)?)?);
            }
            if !decoder.0.is_empty() {
                return Err(corrupt("a block of Avro is longer than its records"));
            }
        }
        Ok(records)
    }

    fn decompress(&self, block: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let plain = match self.metadata("avro.codec").unwrap_or(b"null") {
            b"null" => return Ok(block.into()),
            b"deflate" => read_block(flate2::bufread::DeflateDecoder::new(block))?,
            b"zstandard" => read_block(zstd::Decoder::with_buffer(block).map_err(corrupt)?)?,
            b"snappy" => {
                let (block, checksum) = block.split_last_chunk().unwrap_or((block, &[0; 4]));
                check_block_length(snap::raw::decompress_len(block).map_err(corrupt)?)?;
                let plain = snap::raw::Decoder::new().decompress_vec(block).map_err(corrupt)?;
                if crc32fast::hash(&plain) != u32::from_be_bytes(*checksum) {
                    return Err(corrupt("a block of Avro has the wrong checksum"));
                }
                plain
            }
            other => {
                let name = String::from_utf8_lossy(other);
                return Err(Error::unsupported(format_args!("the Avro codec {name}")));
            }
        };
        Ok(plain.into())
    }
}

fn read_block(decompressor: impl Read) -> Result<Vec<u8>> {
    let (mut plain, most) = (Vec::new(), (LARGEST_BLOCK_MIB << 20) as u64);
    decompressor.take(most + 1).read_to_end(&mut plain).map_err(corrupt)?;
    check_block_length(plain.len()).map(|()| plain)
}

fn check_block_length(length: usize) -> Result<()> {
    match length <= LARGEST_BLOCK_MIB << 20 {
        true => Ok(()),
        false => Err(over_limit(format_args!("a block has over {LARGEST_BLOCK_MIB} MiB"))),
    }
}

#[cold]
fn over_limit(problem: std::fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::Limit, format_args!("the Avro file is damaged or too large: {problem}"))
}

/// A file of `records`, with `metadata` in its header.
pub(crate) fn write(
    schema: &Json,
    metadata: &[(&str, String)],
    records: &[Datum],
) -> Result<Vec<u8>> {
    let (mut file, sync) = (Encoder(MAGIC.to_vec()), Uuid::new_v4().into_bytes());
    let own = [("avro.schema", schema.to_string()), ("avro.codec", "deflate".to_owned())];
    file.long((own.len() + metadata.len()) as i64);
    for (key, value) in own.iter().chain(metadata) {
        file.bytes(key.as_bytes());
        file.bytes(value.as_bytes());
    }
    file.long(0);
    file.0.extend(sync);
    let schema = Schema::parse(schema)?;
    let mut records = records.iter();
    while records.len() > 0 {
        let (mut block, mut count) = (Encoder(Vec::new()), 0);
        while block.0.len() < BLOCK_BYTES
            && let Some(record) = records.next()
        {
            block.datum(&schema, record)?;
            count += 1;
        }
        let mut deflate = flate2::write::DeflateEncoder::new(Vec::new(), Default::default());
        let block = deflate.write_all(&block.0).and_then(|()| deflate.finish());
        file.long(count);
        file.bytes(&block.map_err(Error::internal)?);
        file.0.extend(sync);
    }
    Ok(file.0)
}

impl Schemas {
    fn get(&self, text: &[u8]) -> Result<Arc<Schema>> {
        if let Some(known) = lock(&self.0).get(text) {
            return Ok(known.clone());
        }
        let schema = Arc::new(Schema::parse(&serde_json::from_slice(text).map_err(corrupt)?)?);
        lock(&self.0).insert(text.to_vec(), schema.clone());
        Ok(schema)
    }
}

impl Datum {
    const NULL: Self = Self::Value(Value::Null);

    pub fn into_value(self) -> Value {
        if let Self::Value(value) = self { value } else { Value::Null }
    }

    pub fn into_record(self) -> Record {
        if let Self::Record(record) = self { record } else { Record::default() }
    }

    pub fn into_list(self) -> Vec<Self> {
        if let Self::List(items) = self { items } else { Vec::new() }
    }

    pub fn into_pairs(self) -> Pairs {
        if let Self::Pairs(pairs) = self { pairs } else { Pairs::default() }
    }
}

impl Record {
    #[must_use]
    pub fn with(self, id: i32, value: impl Into<Value>) -> Self {
        self.with_datum(id, Datum::Value(value.into()))
    }

    #[must_use]
    pub fn with_datum(mut self, id: i32, datum: Datum) -> Self {
        self.0.push((id, datum));
        self
    }

    pub fn take(&mut self, id: i32) -> Datum {
        let found = self.0.iter_mut().find(|(own, _)| *own == id);
        found.map_or(Datum::NULL, |(_, datum)| std::mem::replace(datum, Datum::NULL))
    }

    pub fn long(&mut self, id: i32) -> Option<i64> {
        self.take(id).into_value().as_i64()
    }

    pub fn flag(&mut self, id: i32) -> Option<bool> {
        if let Value::Boolean(flag) = self.take(id).into_value() { Some(flag) } else { None }
    }

    pub fn text(&mut self, id: i32) -> Option<String> {
        if let Value::String(text) = self.take(id).into_value() { Some(text) } else { None }
    }

    pub fn bytes(&mut self, id: i32) -> Option<Vec<u8>> {
        if let Value::Binary(bytes) = self.take(id).into_value() { Some(bytes) } else { None }
    }
}

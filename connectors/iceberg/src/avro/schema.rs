//! The schema in the header of an Avro file.

use std::collections::HashMap;
use std::sync::Arc;

use firesteel_core::Result;
use serde_json::Value as Json;

use super::over_limit;
use crate::corrupt;

/// A named type counts in full at each use, as it does when a record is decoded.
const MOST_TYPES: usize = 10_000;
const MOST_DEPTH: usize = 32;

#[derive(Clone, Debug)]
pub(super) enum Schema {
    Null,
    Boolean,
    /// An `int`, a `long` or an `enum`, which are all encoded alike.
    Long,
    Float,
    Double,
    String,
    /// With the length of a `fixed`.
    Bytes(Option<usize>),
    /// With the length of a `fixed`, and the scale.
    Decimal(Option<usize>, u8),
    Union(Arc<[Schema]>),
    Array(Arc<Schema>),
    Map(Arc<Schema>),
    /// Each field with its id, or else -1.
    Record(Arc<[(i32, Schema)]>),
    /// An array of records of an integer key and a value.
    Pairs {
        has_bytes: bool,
    },
}

impl Schema {
    pub(super) fn parse(json: &Json) -> Result<Self> {
        let mut parser = Parser::default();
        parser.parse(json, 1).ok_or_else(|| match parser.is_too_large {
            true => over_limit(format_args!(
                "a schema has over {MOST_TYPES} types or {MOST_DEPTH} levels"
            )),
            false => corrupt("an Avro schema is malformed"),
        })
    }

    fn array_of(items: Self) -> Self {
        let fields = if let Self::Record(fields) = &items { &fields[..] } else { &[] };
        match fields {
            [(_, Self::Long), (_, Self::Long)] => Self::Pairs { has_bytes: false },
            [(_, Self::Long), (_, Self::Bytes(None))] => Self::Pairs { has_bytes: true },
            _ => Self::Array(items.into()),
        }
    }
}

#[derive(Default)]
struct Parser<'j> {
    /// The types that have been defined so far.
    named: HashMap<&'j str, &'j Json>,
    types: usize,
    is_too_large: bool,
}

impl<'j> Parser<'j> {
    fn parse(&mut self, json: &'j Json, depth: usize) -> Option<Schema> {
        self.types += 1;
        if self.types > MOST_TYPES || depth > MOST_DEPTH {
            self.is_too_large = true;
            return None;
        }
        if let Json::Array(branches) = json {
            let branches = branches.iter().map(|branch| self.parse(branch, depth + 1));
            return branches.collect::<Option<_>>().map(Schema::Union);
        }
        let unqualified = |name: &'j str| name.rsplit('.').next();
        let bytes = |length| match json["logicalType"].as_str() {
            Some("decimal") => Schema::Decimal(length, json["scale"].as_u64().unwrap_or(0) as u8),
            _ => Schema::Bytes(length),
        };
        let schema = match json.as_str().or(json["type"].as_str())? {
            "null" => Schema::Null,
            "boolean" => Schema::Boolean,
            "int" | "long" | "enum" => Schema::Long,
            "float" => Schema::Float,
            "double" => Schema::Double,
            "string" => Schema::String,
            "bytes" => bytes(None),
            "fixed" => bytes(Some(json["size"].as_u64()? as usize)),
            "array" => Schema::array_of(self.parse(&json["items"], depth + 1)?),
            "map" => Schema::Map(self.parse(&json["values"], depth + 1)?.into()),
            "record" => {
                let fields = json["fields"].as_array()?.iter().map(|field| {
                    let id = field["field-id"].as_i64().unwrap_or(-1) as i32;
                    Some((id, self.parse(&field["type"], depth + 1)?))
                });
                Schema::Record(fields.collect::<Option<_>>()?)
            }
            name => return self.parse(self.named.get(unqualified(name)?).copied()?, depth + 1),
        };
        self.named.extend(json["name"].as_str().and_then(unqualified).map(|it| (it, json)));
        Some(schema)
    }
}

//! The schema in the header of an Avro file.

use std::collections::HashMap;
use std::sync::Arc;

use firesteel_core::Result;
use serde_json::Value as Json;

use crate::corrupt;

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
        let schema = Self::parse_among(json, &mut HashMap::new());
        schema.ok_or_else(|| corrupt("an Avro schema is malformed"))
    }

    /// `named` has the types that have been defined so far.
    fn parse_among<'j>(json: &'j Json, named: &mut HashMap<&'j str, Self>) -> Option<Self> {
        if let Json::Array(branches) = json {
            let branches = branches.iter().map(|branch| Self::parse_among(branch, named));
            return branches.collect::<Option<_>>().map(Self::Union);
        }
        let unqualified = |name: &'j str| name.rsplit('.').next();
        let bytes = |length| match json["logicalType"].as_str() {
            Some("decimal") => Self::Decimal(length, json["scale"].as_u64().unwrap_or(0) as u8),
            _ => Self::Bytes(length),
        };
        let schema = match json.as_str().or(json["type"].as_str())? {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "int" | "long" | "enum" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            "string" => Self::String,
            "bytes" => bytes(None),
            "fixed" => bytes(Some(json["size"].as_u64()? as usize)),
            "array" => Self::array_of(Self::parse_among(&json["items"], named)?),
            "map" => Self::Map(Self::parse_among(&json["values"], named)?.into()),
            "record" => {
                let fields = json["fields"].as_array()?.iter().map(|field| {
                    let id = field["field-id"].as_i64().unwrap_or(-1) as i32;
                    Some((id, Self::parse_among(&field["type"], named)?))
                });
                Self::Record(fields.collect::<Option<_>>()?)
            }
            name => return named.get(unqualified(name)?).cloned(),
        };
        named.extend(json["name"].as_str().and_then(unqualified).map(|it| (it, schema.clone())));
        Some(schema)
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

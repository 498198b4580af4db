//! PostgreSQL's types and Firesteel's.

use firesteel_core::{DataType, Error, Result};
use firesteel_sql::TextType;
use tokio_postgres::types::{Kind, Oid, Type};

const MAX_PRECISION: i32 = 38;
/// As in Spark, the places of a `numeric` that declares none.
const DEFAULT_SCALE: i32 = 18;
/// The server adds this to a length or a precision to make a type modifier.
const MODIFIER_OFFSET: i32 = 4;

/// A binary format of `COPY`.
#[derive(Clone, Debug, PartialEq)]
pub enum Codec {
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    /// The decimal that it is read as.
    Numeric {
        precision: u8,
        scale: u8,
    },
    /// Also that of `json` and enums.
    Text,
    Jsonb,
    Uuid,
    Bytea,
    Date,
    Time,
    Timestamp,
    Timestamptz,
    /// An array of one dimension, with the id of its elements' type.
    Array(Box<Codec>, Oid),
}

impl Codec {
    /// That of a type with this `modifier`, unless the server must convert it to text.
    pub fn of(type_: &Type, modifier: i32) -> Option<Self> {
        Some(match *type_ {
            Type::BOOL => Self::Bool,
            Type::INT2 => Self::Int2,
            Type::INT4 => Self::Int4,
            Type::INT8 => Self::Int8,
            Type::FLOAT4 => Self::Float4,
            Type::FLOAT8 => Self::Float8,
            Type::NUMERIC => Self::numeric(modifier),
            Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::JSON => Self::Text,
            Type::JSONB => Self::Jsonb,
            Type::UUID => Self::Uuid,
            Type::BYTEA => Self::Bytea,
            Type::DATE => Self::Date,
            Type::TIME => Self::Time,
            Type::TIMESTAMP => Self::Timestamp,
            Type::TIMESTAMPTZ => Self::Timestamptz,
            _ => match type_.kind() {
                Kind::Enum(_) => Self::Text,
                Kind::Domain(base) => Self::of(base, modifier)?,
                Kind::Array(element) if is_array(type_) => match Self::of(element, modifier)? {
                    Self::Array(..) => return None,
                    codec => Self::Array(Box::new(codec), element.oid()),
                },
                _ => return None,
            },
        })
    }

    pub fn text_array() -> Self {
        Self::Array(Box::new(Self::Text), Type::TEXT.oid())
    }

    fn numeric(modifier: i32) -> Self {
        let (precision, scale) = match declared_size(modifier) {
            Some(size) => (size >> 16, scale_of(size)),
            None => (MAX_PRECISION, DEFAULT_SCALE),
        };
        let (precision, scale) = ((precision - scale.min(0)).max(scale), scale.max(0));
        let scale = if precision > MAX_PRECISION { scale.min(DEFAULT_SCALE) } else { scale };
        Self::Numeric { precision: precision.min(MAX_PRECISION) as u8, scale: scale as u8 }
    }

    pub fn data_type(&self) -> DataType {
        match *self {
            Self::Bool => DataType::Boolean,
            Self::Int2 => DataType::Int16,
            Self::Int4 => DataType::Int32,
            Self::Int8 => DataType::Int64,
            Self::Float4 => DataType::Float32,
            Self::Float8 => DataType::Float64,
            Self::Numeric { precision, scale } => DataType::Decimal { precision, scale },
            Self::Text | Self::Jsonb | Self::Uuid => DataType::String,
            Self::Bytea => DataType::Binary,
            Self::Date => DataType::Date,
            Self::Time => DataType::Time,
            Self::Timestamp => DataType::TIMESTAMP_NTZ,
            Self::Timestamptz => DataType::TIMESTAMP,
            Self::Array(ref element, _) => DataType::array(element.data_type()),
        }
    }
}

/// `int2vector` and `oidvector` have elements too, but are not written as arrays are.
pub fn is_array(type_: &Type) -> bool {
    matches!(type_.kind(), Kind::Array(_)) && type_.name().starts_with('_')
}

/// The length or the precision in a type modifier, if one was declared.
pub fn declared_size(modifier: i32) -> Option<i32> {
    (modifier >= MODIFIER_OFFSET).then(|| modifier - MODIFIER_OFFSET)
}

/// The scale in the size of a `numeric`: 11 bits with a sign. It may be above the precision.
pub fn scale_of(size: i32) -> i32 {
    ((size & 0x7ff) ^ 0x400) - 0x400
}

/// The PostgreSQL type that holds `data_type`, whose strings are declared as `text`.
pub fn sql_type(data_type: &DataType, text: TextType) -> Result<String> {
    use DataType::*;
    let name = match data_type {
        Boolean => "boolean",
        Int8 | UInt8 | Int16 => "smallint",
        UInt16 | Int32 => "integer",
        UInt32 | Int64 => "bigint",
        UInt64 => "numeric(20,0)",
        Float32 => "real",
        Float64 => "double precision",
        Decimal { precision, scale } => return Ok(format!("numeric({precision},{scale})")),
        String => match text {
            TextType::String => "text",
            TextType::Char(length) => return Ok(format!("character({length})")),
            TextType::Varchar(length) => return Ok(format!("character varying({length})")),
        },
        Binary => "bytea",
        Date => "date",
        Time => "time",
        Timestamp(_) => "timestamptz",
        TimestampNtz(_) => "timestamp",
        Array(element) if !element.is_nested() => return Ok(sql_type(element, text)? + "[]"),
        _ => {
            let advice = if data_type.is_nested() { "use `to_json`" } else { "cast it" };
            let message = format_args!("jdbc has no column type for {data_type}; {advice}");
            return Err(Error::analysis(message));
        }
    };
    Ok(name.to_owned())
}

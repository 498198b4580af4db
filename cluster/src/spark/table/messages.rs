//! The messages of Spark Connect for reading tables: relations, expressions and types.

use prost::Message;

use crate::spark::messages::{Empty, Plan, Relation};

#[derive(Clone, Message)]
pub(in crate::spark) struct Read {
    #[prost(message, required, tag = 1)]
    pub table: NamedTable,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct NamedTable {
    #[prost(string, tag = 1)]
    pub identifier: String,
}

impl Relation {
    /// The table or view with this `identifier`, whose parts may be quoted.
    pub(super) fn named(identifier: String) -> Self {
        Self { read: Some(Read { table: NamedTable { identifier } }), ..Self::default() }
    }
}

#[derive(Clone, Message)]
pub(in crate::spark) struct ToDf {
    #[prost(message, optional, boxed, tag = 1)]
    pub input: Option<Box<Relation>>,
    #[prost(string, repeated, tag = 2)]
    pub names: Vec<String>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Filter {
    #[prost(message, optional, boxed, tag = 1)]
    pub input: Option<Box<Relation>>,
    #[prost(message, required, tag = 2)]
    pub condition: Expression,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Limit {
    #[prost(message, optional, boxed, tag = 1)]
    pub input: Option<Box<Relation>>,
    #[prost(int32, tag = 2)]
    pub limit: i32,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Expression {
    #[prost(message, optional, tag = 1)]
    pub literal: Option<Literal>,
    #[prost(message, optional, tag = 2)]
    pub attribute: Option<Attribute>,
    #[prost(message, optional, tag = 3)]
    pub call: Option<Call>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Call {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, repeated, tag = 2)]
    pub arguments: Vec<Expression>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct Literal {
    #[prost(bool, optional, tag = 3)]
    pub boolean: Option<bool>,
    #[prost(int32, optional, tag = 4)]
    pub byte: Option<i32>,
    #[prost(int32, optional, tag = 5)]
    pub short: Option<i32>,
    #[prost(int32, optional, tag = 6)]
    pub integer: Option<i32>,
    #[prost(int64, optional, tag = 7)]
    pub long: Option<i64>,
    #[prost(message, optional, tag = 12)]
    pub decimal: Option<DecimalLiteral>,
    #[prost(string, optional, tag = 13)]
    pub string: Option<String>,
    #[prost(int32, optional, tag = 16)]
    pub date: Option<i32>,
    #[prost(int64, optional, tag = 17)]
    pub timestamp: Option<i64>,
    #[prost(int64, optional, tag = 18)]
    pub timestamp_ntz: Option<i64>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct DecimalLiteral {
    #[prost(string, tag = 1)]
    pub value: String,
    #[prost(int32, optional, tag = 2)]
    pub precision: Option<i32>,
    #[prost(int32, optional, tag = 3)]
    pub scale: Option<i32>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct AnalyzeRequest {
    #[prost(message, optional, tag = 4)]
    pub schema: Option<Question>,
    #[prost(message, optional, tag = 5)]
    pub explain: Option<Question>,
}

/// Only a request to explain has a `mode`.
#[derive(Clone, Message)]
pub(in crate::spark) struct Question {
    #[prost(message, required, tag = 1)]
    pub plan: Plan,
    #[prost(int32, tag = 2)]
    pub mode: i32,
}

/// The `mode` that shows estimated sizes.
pub(super) const EXPLAIN_COST: i32 = 4;

#[derive(Clone, Message)]
pub(in crate::spark) struct AnalyzeResponse {
    #[prost(message, optional, tag = 2)]
    pub schema: Option<SchemaAnswer>,
    #[prost(message, optional, tag = 3)]
    pub explain: Option<ExplainAnswer>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct SchemaAnswer {
    #[prost(message, required, tag = 1)]
    pub schema: SparkType,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct ExplainAnswer {
    #[prost(string, tag = 1)]
    pub text: String,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct SparkType {
    #[prost(message, optional, tag = 1)]
    pub null: Option<Empty>,
    #[prost(message, optional, tag = 2)]
    pub binary: Option<Empty>,
    #[prost(message, optional, tag = 3)]
    pub boolean: Option<Empty>,
    #[prost(message, optional, tag = 4)]
    pub byte: Option<Empty>,
    #[prost(message, optional, tag = 5)]
    pub short: Option<Empty>,
    #[prost(message, optional, tag = 6)]
    pub integer: Option<Empty>,
    #[prost(message, optional, tag = 7)]
    pub long: Option<Empty>,
    #[prost(message, optional, tag = 8)]
    pub float: Option<Empty>,
    #[prost(message, optional, tag = 9)]
    pub double: Option<Empty>,
    #[prost(message, optional, tag = 10)]
    pub decimal: Option<DecimalType>,
    #[prost(message, optional, tag = 11)]
    pub string: Option<StringType>,
    #[prost(message, optional, tag = 12)]
    pub char: Option<Empty>,
    #[prost(message, optional, tag = 13)]
    pub var_char: Option<Empty>,
    #[prost(message, optional, tag = 14)]
    pub date: Option<Empty>,
    #[prost(message, optional, tag = 15)]
    pub timestamp: Option<Empty>,
    #[prost(message, optional, tag = 16)]
    pub timestamp_ntz: Option<Empty>,
    #[prost(message, optional, tag = 18)]
    pub year_month_interval: Option<IntervalType>,
    #[prost(message, optional, tag = 19)]
    pub day_time_interval: Option<IntervalType>,
    #[prost(message, optional, tag = 20)]
    pub array: Option<ArrayType>,
    #[prost(message, optional, tag = 21)]
    pub members: Option<StructType>,
    #[prost(message, optional, tag = 22)]
    pub map: Option<MapType>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct DecimalType {
    #[prost(int32, tag = 1)]
    pub scale: i32,
    #[prost(int32, tag = 2)]
    pub precision: i32,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct StringType {
    #[prost(string, tag = 2)]
    pub collation: String,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct IntervalType {
    #[prost(uint32, tag = 1)]
    pub start: u32,
    #[prost(uint32, tag = 2)]
    pub end: u32,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct ArrayType {
    #[prost(message, optional, boxed, tag = 1)]
    pub element: Option<Box<SparkType>>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct MapType {
    #[prost(message, optional, boxed, tag = 1)]
    pub key: Option<Box<SparkType>>,
    #[prost(message, optional, boxed, tag = 2)]
    pub value: Option<Box<SparkType>>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct StructType {
    #[prost(message, repeated, tag = 1)]
    pub fields: Vec<StructField>,
}

#[derive(Clone, Message)]
pub(in crate::spark) struct StructField {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, required, tag = 2)]
    pub data_type: SparkType,
    #[prost(string, tag = 4)]
    pub metadata: String,
}

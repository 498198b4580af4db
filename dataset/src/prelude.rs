//! What most programs need: `use firesteel::prelude::*;`.

pub use crate::io::SaveMode;
pub use crate::typed::{
    Col, RowType, avg, count, count_distinct, count_of, max, min, over_all, partition_by, sum,
};
pub use crate::{
    Aggregator, Column, DataFrame, DataType, Dataset, Encoder, Field, Rdd, Row, Schema, Session,
    Value, Window, call, col, expr, lit, record, row, try_udf, udaf, udf, view, when,
};

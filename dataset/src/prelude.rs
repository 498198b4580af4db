//! What most programs need: `use firesteel::prelude::*;`.

pub use crate::io::SaveMode;
pub use crate::typed::{Col, avg, count, count_distinct, count_of, max, min, sum};
pub use crate::{
    Aggregator, Column, DataFrame, DataType, Dataset, Encoder, Field, Rdd, Row, Schema, Session,
    Value, Window, call, col, expr, lit, row, try_udf, udaf, udf, when,
};

//! Spark's typed Dataset, DataFrame, RDD and SQL for Rust programs, on a columnar engine.

mod closure;
mod column;
mod dataset;
mod deferred;
mod frame;
pub mod functions;
mod interchange;
pub mod io;
mod keyed;
mod memory;
pub mod prelude;
mod rdd;
mod row;
mod session;
mod sql;
pub mod typed;
mod udf;

pub use arrow;
pub use closure::{Emitter, OwnedRow};
pub use column::{
    Column, IntoColumn, IntoColumns, IntoDataType, IntoName, IntoNames, IntoSortOrder,
    IntoSortOrders, SortOrder, Window, call, col, expr, lit, when,
};
pub use dataset::{Dataset, Rows};
pub use firesteel_encoders as encoders;
pub use firesteel_encoders::types::{Adapter, AsDecimal, AsMicros, AsSerde, AsText, Serde};
pub use firesteel_encoders::{
    BoxError, DataType, Encode, Encoder, Error, ErrorKind, Field, Result, Schema, TimeUnit, Value,
};
pub use firesteel_encoders::{Typed, from_record_batch, to_record_batch};
pub use firesteel_exec::Cancellation;
pub use firesteel_functions::text::Style as TextStyle;
pub use frame::{DataFrame, GroupedFrame, JoinOn, PivotedFrame};
#[cfg(feature = "polars")]
pub use interchange::polars;
pub use keyed::Groups;
pub use rdd::{Accumulator, Broadcast, Rdd};
pub use row::{FromValue, Row, RowIndex};
pub use session::{Session, SessionBuilder};
pub use sql::Parameter;
pub use udf::{Aggregator, Udf, try_udf, udaf, udf};

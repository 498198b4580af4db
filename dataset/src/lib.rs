//! Spark's typed Dataset, DataFrame, RDD and SQL for Rust programs, on a columnar engine.
//!
//! ```
//! use firesteel::prelude::*;
//!
//! #[derive(Encoder)]
//! struct Order {
//!     city: String,
//!     price: f64,
//! }
//!
//! fn main() -> firesteel::Result<()> {
//!     let session = Session::new();
//!     let order = |city: &str, price| Order { city: city.into(), price };
//!     let orders = session.dataset([order("Oslo", 12.0), order("Lima", 3.0), order("Oslo", 20.0)]);
//!
//!     // A closure takes your own struct. Typed columns are checked by the compiler.
//!     let totals = orders
//!         .filter(|order| order.price > 10.0)
//!         .group_by(|order| order.city)
//!         .agg(|order| (sum(order.price), count()));
//!     assert_eq!(totals.collect()?, [("Oslo".to_owned(), 32.0, 2)]);
//!
//!     // SQL sees the same rows.
//!     orders.create_or_replace_temp_view("orders")?;
//!     session.sql("select city, max(price) from orders group by city").show(20)
//! }
//! ```
//!
//! | to work with | start at |
//! | --- | --- |
//! | threads, memory, views and SQL | [`Session`] |
//! | rows of your own type | [`Dataset`] and [`Encoder`](trait@Encoder) |
//! | columns by name | [`DataFrame`], [`Column`] and [`functions`] |
//! | Spark's RDD operations | [`Rdd`] |
//! | files | [`Session::read`] and [`Dataset::write`] |
//! | progress and profiles | [`Session::with_progress`] and [`Session::profiled_by`] |
//! | your own functions | [`udf()`], [`arrow_udf`] and [`Aggregator`] |
//! | your own sources and sinks | [`table`] |

mod closure;
mod column;
mod dataset;
pub mod encoders;
mod frame;
pub mod functions;
#[cfg(feature = "iceberg")]
pub mod iceberg;
mod interchange;
pub mod io;
mod keyed;
mod observe;
mod positions;
mod precision;
pub mod prelude;
mod profile;
mod rdd;
mod row;
mod session;
mod sql;
mod stdout;
pub mod table;
mod tokens;
pub mod typed;
mod udf;

pub use arrow;
pub use closure::{Emitter, OwnedRow, PartitionRows, RowTest};
pub use column::{
    Column, IntoColumn, IntoColumns, IntoDataType, IntoName, IntoNames, IntoSchema, IntoSortOrder,
    IntoSortOrders, SortOrder, Window, call, col, expr, lit, when,
};
#[cfg(feature = "async")]
pub use dataset::RowStream;
pub use dataset::{Dataset, Rows};
pub use firesteel_core::{
    BoxError, DataType, Error, ErrorKind, Field, Result, Schema, TimeUnit, Value,
};
/// What the code of `#[derive(Encoder)]` names.
#[doc(hidden)]
pub use firesteel_encoders as __encoders;
pub use firesteel_encoders::types::{
    Adapter, AsDecimal, AsMicros, AsRounded, AsSerde, AsText, ListView, ListViewIter, Serde,
};
/// Makes a closure borrow its row as a [`View`](typed::View), which copies nothing. It is for
/// [`filter_view`](Dataset::filter_view), [`map_view`](Dataset::map_view),
/// [`try_map_view`](Dataset::try_map_view) and [`flat_map_view`](Dataset::flat_map_view).
///
/// The query reads only the fields that the closure names, as in `order.city`. If the closure uses
/// the row in any other way, such as by passing it to a function, all are read.
///
/// ```
/// # use firesteel::prelude::*;
/// #[derive(Encoder)]
/// struct Order { city: String, price: f64, note: String }
///
/// let order = |city: &str, price| Order { city: city.into(), price, note: "never read".into() };
/// let totals = Session::new()
///     .dataset([order("Oslo", 12.0), order("Lima", 3.0), order("Oslo", 20.0)])
///     .filter_view(view!(|order| order.city.starts_with('O')))
///     .map_view(view!(|order| (order.city, order.price.ceil() as i64)))
///     .reduce_by_key(|a, b| a + b);
/// assert_eq!(totals.collect()?, [("Oslo".to_owned(), 32)]);
/// # Ok::<(), firesteel::Error>(())
/// ```
///
pub use firesteel_encoders::view;
pub use firesteel_encoders::{Encode, Encoder};
pub use firesteel_encoders::{Typed, from_record_batch, schema_of, to_record_batch};
pub use firesteel_exec::{Cancellation, Progress, ProgressState};
pub use firesteel_text::Style as TextStyle;
pub use frame::{DataFrame, GroupedFrame, JoinOn, PivotedFrame};
#[cfg(feature = "polars")]
pub use interchange::polars;
pub use keyed::Groups;
pub use observe::Observation;
pub use profile::Profile;
pub use rdd::{Accumulator, Broadcast, Rdd};
pub use row::{FromValue, Row, RowIndex};
pub use serde;
pub use session::{Register, Session, SessionBuilder, serve_if_worker};
pub use sql::Parameter;
pub use tokens::tokens;
pub use udf::{Aggregator, Udf, arrow_udf, try_udf, udaf, udf};

/// No panic leaves this crate's shared state half changed, so lock poisoning is ignored.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

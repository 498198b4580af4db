//! The types that the rest of Firesteel is built on.
//!
//! A [`DataType`] says what a column means, and [`Column`] how one [`Batch`] holds it. A [`Value`]
//! is a single cell.

mod batch;
mod column;
mod data_type;
pub mod decimal;
pub mod doubles;
mod error;
mod import;
mod nested;
mod origin;
mod printable;
mod redact;
pub mod rows;
mod schema;
#[doc(hidden)]
pub mod serialization;
pub mod simd;
mod size;
mod value;
pub mod views;

pub use batch::{BATCH_ROWS, Batch, Flow, Output, Slices};
pub use column::Column;
pub use data_type::{DataType, IntervalField, IntervalFields, TimeUnit};
pub use error::{BoxError, Error, ErrorKind, Result, near_matches};
pub use import::{exact_cast, import_array};
pub use nested::{list_array, map_array, offsets, used_part};
pub use origin::Origin;
pub use printable::printable;
pub use redact::redact;
pub use schema::{Field, Schema, same_name};
pub use size::{BATCH_BYTES, array_bytes, estimated_bytes, row_bytes};
pub use value::Value;

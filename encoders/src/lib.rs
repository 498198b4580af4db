//! Rust values to and from Arrow columns.

mod conversion;
mod encoder;
mod record_batch;
mod typed;
pub mod types;

pub use conversion::{ColumnMapping, Conversion};
pub use encoder::{
    BatchBuilder, BatchReader, Builder, BuilderOf, Encode, Encoder, Layout, Member, Reader, Source,
    decode_column, encode_batch, encode_column, schema_of,
};
/// The code that the derive generates names these.
#[doc(hidden)]
pub use firesteel_core::{DataType, Result};
pub use firesteel_derive::{Encoder, view};
pub use record_batch::{from_record_batch, to_record_batch};
pub use typed::{Enum, Kit, Typed};

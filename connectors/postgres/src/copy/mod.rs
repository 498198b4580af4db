//! The binary format of `COPY`.
//!
//! After a header, each row is a count of fields and then the fields. A field is its length, or -1
//! for a null, and its bytes. All numbers are big-endian.

mod decode;
mod encode;
mod numeric;

pub use self::decode::RowBuffer;
pub use self::encode::{encode_rows, encode_value};

/// The signature, no flags and no extension.
pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
/// A row of -1 fields.
pub const TRAILER: &[u8] = b"\xff\xff";

/// The server counts from 2000-01-01, and Firesteel from 1970-01-01.
const EPOCH_DAYS: i32 = 10_957;
const MICROS_PER_DAY: i64 = 86_400_000_000;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * MICROS_PER_DAY;
const JSONB_VERSION: u8 = 1;

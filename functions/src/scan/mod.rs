//! Finds bytes in text 64 at a time, and cuts the text into string views without copying it.
//!
//! The functions that take a `Simd` token are inlined into their callers, which choose the
//! instructions at run time with `fearless_simd::dispatch!`.

mod class;
mod positions;
mod text;

pub use class::ByteClass;
pub use positions::{BLOCK_BYTES, Positions, for_each_block};
pub use text::Text;
pub(crate) use text::window_view;

//! Finds bytes in text 64 at a time.
//!
//! The functions that take a `Simd` token are inlined into their callers, which choose the
//! instructions at run time with `fearless_simd::dispatch!`.

mod char_class;
mod class;
mod extent;
mod joined;
mod marks;
mod needle;
mod pieces;
mod positions;

pub use char_class::CharClass;
pub use class::ByteClass;
pub use extent::Extent;
pub use joined::Joined;
pub use marks::{Marks, first_places, rows_with_pieces};
pub use needle::Needle;
pub use pieces::Pieces;
pub use positions::{Positions, for_each_block};

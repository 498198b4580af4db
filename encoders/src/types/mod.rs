//! The encoders of standard and well-known types, and the parts that derived encoders are made of.

mod adapter;
mod number;
mod option;
mod record;
mod text;
mod tuple;
mod views;

pub use adapter::{Adapter, CheckedBuilder, CheckedReader};
pub use record::{MemberBuilders, RecordBuilder};

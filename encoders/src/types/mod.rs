//! The encoders of standard and well-known types, and the parts that derived encoders are made of.

mod adapter;
mod checked;
mod collections;
mod decimal;
mod entries;
mod flag;
mod inline;
mod list_view;
mod number;
mod option;
mod record;
mod serde;
mod text;
mod time;
mod tuple;
mod views;

pub use self::serde::{AsSerde, Serde};
pub use adapter::{Adapter, AsText};
#[doc(hidden)]
pub use arrow::{array::ArrayRef, buffer::NullBuffer};
#[doc(hidden)]
pub use checked::{CheckedBuilder, CheckedReader};
pub use decimal::{AsDecimal, AsRounded};
#[doc(hidden)]
pub use inline::{InlineBuilder, InlineReader};
pub use list_view::{ListView, ListViewIter};
#[doc(hidden)]
pub use option::{OptionBuilder, OptionReader};
#[doc(hidden)]
pub use record::{Chain, MemberBuilders, MemberReaders, RecordBuilder};
#[doc(hidden)]
pub use text::TextReader;
pub use time::AsMicros;
#[doc(hidden)]
pub use views::TextBuilder;

//! Strings, and types that are stored as strings.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use arrow::array::StringViewArray;
use firesteel_core::{DataType, Error, Result};
use uuid::Uuid;

use super::views::{TextBuilder, copy_text};
use super::{CheckedReader, OptionReader};
use crate::typed::without_fields;
use crate::{Encode, Encoder, Layout, Reader, Source};

impl Encode for str {
    type Owned = String;

    #[inline]
    fn push_to(&self, builder: &mut TextBuilder) {
        builder.push(self);
    }
}

impl Encode for String {
    type Owned = Self;

    #[inline]
    fn push_to(&self, builder: &mut TextBuilder) {
        builder.push(self);
    }
}

/// The items of [`Encoder`] for a type whose view is the `&str` that the reader's method `$text` gives.
macro_rules! text_view {
    ($text:ident) => {
        type View<'a> = &'a str;

        #[inline(always)]
        fn view(reader: &Self::Reader, row: usize) -> Result<&str> {
            Ok(reader.$text(row))
        }

        #[inline]
        fn push_view(view: &&str, builder: &mut TextBuilder) {
            builder.push(view);
        }
    };
}

impl Encoder for String {
    type Ref = str;
    type Builder = TextBuilder;
    type Reader = StringViewArray;
    text_view!(value);

    fn layout() -> Result<Layout> {
        Ok(Layout::of(DataType::String))
    }

    #[inline(always)]
    fn read_row(reader: &StringViewArray, row: usize) -> Result<Self> {
        Ok(reader.value(row).to_owned())
    }

    #[inline(always)]
    fn read_row_into(reader: &StringViewArray, row: usize, value: &mut Self) -> Result<()> {
        copy_text(reader, row, value);
        Ok(())
    }

    #[inline]
    fn lend_row<'a>(
        reader: &'a StringViewArray,
        row: usize,
        _: &'a mut Option<Self>,
    ) -> Result<&'a str> {
        Ok(reader.value(row))
    }
}

impl Reader for StringViewArray {
    fn new(source: Source<'_>) -> Result<Self> {
        source.required().cloned()
    }
}

impl Encode for Cow<'_, str> {
    type Owned = String;

    #[inline]
    fn push_to(&self, builder: &mut TextBuilder) {
        builder.push(self);
    }
}

without_fields!(String);

/// Implements [`Encoder`] for a type that is stored as a string, given how to add and to read one.
macro_rules! stored_as_text {
    ($rust:ty, $push:expr, $read:expr $(,)?) => {
        stored_as_text!($rust, $push, $read; crate::owned_view!(););
    };
    ($rust:ty, $push:expr, $read:expr; $($view:tt)*) => {
        impl Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut TextBuilder) {
                let push: fn(&Self, &mut TextBuilder) = $push;
                push(self, builder);
            }
        }

        impl Encoder for $rust {
            type Ref = Self;
            type Builder = TextBuilder;
            type Reader = TextReader;
            $($view)*

            fn layout() -> Result<Layout> {
                String::layout()
            }

            #[inline]
            fn read_row(reader: &TextReader, row: usize) -> Result<Self> {
                let read: fn(&TextReader, usize) -> Result<Self> = $read;
                read(reader, row)
            }
        }

        without_fields!($rust);
    };
}

stored_as_text!(
    Box<str>, |text, to| to.push(text), |from, row| Ok(from.text(row).into());
    text_view!(text);
);
stored_as_text!(
    Arc<str>, |text, to| to.push(text), |from, row| Ok(from.text(row).into());
    text_view!(text);
);
stored_as_text!(char, |character, to| to.push(character.encode_utf8(&mut [0; 4])), |from, row| {
    from.parse(row, "one character")
},);
stored_as_text!(
    Uuid,
    |id, to| to.push(id.hyphenated().encode_lower(&mut Uuid::encode_buffer())),
    |from, row| from.parse(row, "a UUID"),
);

/// Reads strings that stand for other values, such as an enum's variants.
pub type TextReader = CheckedReader<StringViewArray>;

impl TextReader {
    /// The string at `row`.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        self.values.value(row)
    }

    /// The error for a string at `row` that is none of an enum's `variants`.
    #[cold]
    pub fn unknown_variant(&self, row: usize, variants: &[&str]) -> Error {
        self.refuse(format_args!("{:?} is not one of {variants:?}", self.text(row)))
    }

    /// The reader of the data of the variant that is named at `row`.
    #[inline]
    pub fn payload<'a, R>(&self, payloads: &'a OptionReader<R>, row: usize) -> Result<&'a R> {
        let missing = || self.refuse(format_args!("variant {:?} has no data", self.text(row)));
        payloads.at(row).ok_or_else(missing)
    }

    #[inline]
    fn parse<T: FromStr>(&self, row: usize, expected: &str) -> Result<T> {
        let text = self.text(row);
        text.parse().map_err(|_| self.refuse(format_args!("{text:?} is not {expected}")))
    }
}

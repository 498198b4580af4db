//! Strings and `char`.

use arrow::array::StringViewArray;

use super::CheckedReader;
use super::views::TextBuilder;
use crate::{DataType, Encode, Encoder, Layout, Reader, Result, Source};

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

impl Encoder for String {
    type Ref = str;
    type Builder = TextBuilder;
    type Reader = StringViewArray;

    fn layout() -> Result<Layout> {
        Ok(Layout::of(DataType::String))
    }

    #[inline]
    fn read_row(reader: &StringViewArray, row: usize) -> Result<Self> {
        Ok(reader.value(row).to_owned())
    }

    #[inline]
    fn read_row_into(reader: &StringViewArray, row: usize, value: &mut Self) -> Result<()> {
        value.clear();
        value.push_str(reader.value(row));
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

impl Encode for char {
    type Owned = Self;

    #[inline]
    fn push_to(&self, builder: &mut TextBuilder) {
        builder.push(self.encode_utf8(&mut [0; 4]));
    }
}

impl Encoder for char {
    type Ref = Self;
    type Builder = TextBuilder;
    type Reader = CheckedReader<StringViewArray>;

    fn layout() -> Result<Layout> {
        String::layout()
    }

    #[inline]
    fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
        let text = reader.values.value(row);
        text.parse().map_err(|_| reader.refuse(format_args!("{text:?} is not one character")))
    }
}

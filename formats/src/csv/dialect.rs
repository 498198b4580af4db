/// The separators that are found without being named. The first wins a tie.
pub(super) const USUAL_SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];

/// The punctuation of one file.
#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub separator: String,
    pub quote: Option<u8>,
    /// What may stand before a quote inside quotes, besides another quote.
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    pub null_value: String,
    pub trims_start: bool,
    pub trims_end: bool,
}

impl Dialect {
    /// The separator, if that and the quote alone say where fields end. Only such files are split
    /// across threads, and scanned by masks.
    pub fn simple_separator(&self) -> Option<u8> {
        match self.separator.as_bytes() {
            [separator] if self.escape.is_none() && self.comment.is_none() => Some(*separator),
            _ => None,
        }
    }

    /// Whether `byte` may pad a field.
    #[inline]
    pub fn is_padding(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && self.separator.as_bytes()[0] != byte
    }

    /// Appends the content of a quoted field.
    pub fn unescape(&self, text: &str, out: &mut String) {
        let mut characters = text.chars().peekable();
        let (quote, escape) = (self.quote.map(char::from), self.escape.map(char::from));
        while let Some(first) = characters.next() {
            let escapes = |next: &char| {
                (Some(first) == escape && Some(*next) == escape)
                    || ((Some(first) == escape || Some(first) == quote) && Some(*next) == quote)
            };
            out.push(characters.next_if(escapes).unwrap_or(first));
        }
    }
}

#[inline]
pub(super) fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

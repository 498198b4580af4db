/// The string that `text` spells between two of `quote`.
pub(super) fn unescape(mut text: &str, quote: char) -> String {
    let mut out = String::with_capacity(text.len());
    while let Some(start) = text.find(['\\', quote]) {
        out.push_str(&text[..start]);
        text = &text[start + 1..];
        let (character, length) = numeric_escape(text).unwrap_or_else(|| letter_escape(text));
        // These two keep their backslash, for `LIKE`.
        if text.starts_with(['%', '_']) {
            out.push('\\');
        }
        out.push(character);
        text = &text[length..];
    }
    out + text
}

/// The character of an escape such as `u00e9`, `U0001F600` or `101`, and the escape's length.
fn numeric_escape(text: &str) -> Option<(char, usize)> {
    let number = |start: usize, length: usize, radix| {
        let digits = text.get(start..start + length)?;
        digits
            .chars()
            .try_fold(0_u32, |number, digit| Some(number * radix + digit.to_digit(radix)?))
    };
    let (code, length) = match text.as_bytes().first()? {
        b'U' => (number(1, 8, 16)?, 9),
        b'u' => match (number(1, 4, 16)?, text.get(5..7), number(7, 4, 16)) {
            (high @ 0xD800..0xDC00, Some("\\u"), Some(low @ 0xDC00..0xE000)) => {
                (0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00), 11)
            }
            (code, ..) => (code, 5),
        },
        b'0' | b'1' => (number(0, 3, 8)?, 3),
        _ => return None,
    };
    Some((char::from_u32(code).unwrap_or('?'), length))
}

fn letter_escape(text: &str) -> (char, usize) {
    match text.chars().next() {
        Some('0') => ('\0', 1),
        Some('b') => ('\u{8}', 1),
        Some('n') => ('\n', 1),
        Some('r') => ('\r', 1),
        Some('t') => ('\t', 1),
        Some('Z') => ('\u{1a}', 1),
        Some(other) => (other, other.len_utf8()),
        None => ('\\', 0),
    }
}

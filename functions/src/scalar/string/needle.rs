//! Finds a piece of text in many short ones.

use memchr::memmem::{self, Finder};

/// Searches for an argument, and is prepared for it if it is constant.
pub(super) struct Search<'a>(Option<Finder<'a>>);

impl<'a> Search<'a> {
    pub fn new(constant: Option<&'a (impl AsRef<[u8]> + ?Sized)>) -> Self {
        Self(constant.map(Finder::new))
    }

    /// Where `needle` first starts in `text`.
    #[inline]
    pub fn find(&self, text: impl AsRef<[u8]>, needle: impl AsRef<[u8]>) -> Option<usize> {
        match (needle.as_ref(), &self.0) {
            ([byte], _) => find_byte(text.as_ref(), *byte),
            (_, Some(finder)) => finder.find(text.as_ref()),
            (needle, None) => memmem::find(text.as_ref(), needle),
        }
    }
}

/// Where `needle` last starts in `text`.
#[inline]
pub(super) fn find_last(text: &str, needle: &str) -> Option<usize> {
    match needle.as_bytes() {
        [byte] => memchr::memrchr(*byte, text.as_bytes()),
        needle => memmem::rfind(text.as_bytes(), needle),
    }
}

/// A delimiter is usually near, so the first 16 bytes are tested in place, without a call.
#[inline]
fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let Some((head, rest)) = text.split_first_chunk::<16>() else {
        return text.iter().position(|other| *other == byte);
    };
    let differences = u128::from_le_bytes(*head) ^ u128::from_le_bytes([byte; 16]);
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => memchr::memchr(byte, rest).map(|at| at + head.len()),
        zeros => Some(zeros.trailing_zeros() as usize / 8),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_at_any_place() {
        for at in 0..40 {
            let mut text = [b'!'; 40];
            text[at..].fill(b' ');
            assert_eq!(find_byte(&text, b' '), Some(at));
            assert_eq!(find_byte(&text[..at], b' '), None);
        }
    }
}

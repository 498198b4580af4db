use arrow::array::{Array, AsArray, StringViewArray};
use arrow::buffer::BooleanBuffer;
use fearless_simd::prelude::*;
use firesteel_core::rows::{Halves, Input, Rows, bits};
use firesteel_core::simd::BLOCK_BYTES;
use firesteel_core::views::{Padded, low_bits};

/// A piece of text to look for in many others. It is quick to prepare, so each row may have its own.
#[derive(Clone, Copy)]
pub struct Needle<T> {
    text: T,
    /// The first eight bytes, and the bits that those take.
    head: u64,
    in_head: u64,
    /// The first, the middle and the last byte.
    probes: [u8; 3],
}

impl<T: AsRef<str>> Needle<T> {
    /// Prepares to look for `text`.
    pub fn new(text: T) -> Self {
        let bytes = text.as_ref().as_bytes();
        let head = bytes.iter().take(8).rfold(0, |head, byte| head << 8 | u64::from(*byte));
        let last = bytes.len().saturating_sub(1);
        let probes = [0, last / 2, last].map(|at| bytes.get(at).copied().unwrap_or(0));
        Self { head, in_head: low_bits(8 * bytes.len()), probes, text }
    }

    /// What it looks for.
    #[inline(always)]
    pub fn as_str(&self) -> &str {
        self.text.as_ref()
    }

    /// The number of its bytes.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.as_str().len()
    }

    /// Whether it stands in `text` at byte `at`.
    #[inline(always)]
    pub fn is_at(&self, text: Padded<'_>, at: usize) -> bool {
        let has_head =
            (at + self.width() <= text.len()) & (text.word(at) & self.in_head == self.head);
        if self.width() <= 8 {
            return has_head;
        }
        has_head && text.as_bytes()[at..].starts_with(self.as_str().as_bytes())
    }

    /// Whether `text` ends with it.
    #[inline(always)]
    pub fn ends(&self, text: Padded<'_>) -> bool {
        self.is_at(text, text.len().saturating_sub(self.width()))
    }

    /// Where it first stands in `text`, from byte `from` on.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, text: Padded<'_>, from: usize) -> Option<usize> {
        let Some(last) = self.width().checked_sub(1) else {
            return (from <= text.len()).then_some(from);
        };
        let (mut at, mut misses) = (from, 0);
        loop {
            let found = text.block(simd, at).simd_eq(self.probes[0])
                & text.block(simd, at + last / 2).simd_eq(self.probes[1])
                & text.block(simd, at + last).simd_eq(self.probes[2]);
            let mut found = found.to_bitmask() & text.within(at + last);
            if last >= self.probes.len() {
                while found != 0 && !self.is_at(text, at + found.trailing_zeros() as usize) {
                    (found, misses) = (found & (found - 1), misses + 1);
                }
            }
            let first = (found != 0).then_some(at + found.trailing_zeros() as usize);
            at += BLOCK_BYTES;
            if at + last >= text.len() {
                return first;
            } else if first.is_some() || misses > BLOCK_BYTES {
                return first.or_else(|| self.find_in_linear_time(text, at));
            }
        }
    }

    #[cold]
    fn find_in_linear_time(&self, text: Padded<'_>, from: usize) -> Option<usize> {
        memchr::memmem::find(&text.as_bytes()[from..], self.as_str().as_bytes()).map(|at| from + at)
    }

    /// The rows whose first argument starts with it. A view's own four bytes rule most others out.
    pub fn starts_rows(&self, rows: Rows<'_>) -> BooleanBuffer {
        let (head, in_head, width) = (self.head << 32, self.in_head << 32, self.width() as u64);
        let likely = rows.bits(|[view, _]: Halves| {
            (view as u64 & in_head == head) & (u64::from(view as u32) >= width)
        });
        if width <= 4 {
            return likely;
        }
        let texts = rows.reader::<Padded<'_>>(0);
        bits::refine(&likely, |row| self.is_at(texts.get(row), 0))
    }
}

impl<'a> Input<'a> for Needle<&'a str> {
    /// The only value is prepared once.
    type Values = (&'a StringViewArray, Option<Self>);

    fn values(array: &'a dyn Array) -> Self::Values {
        let strings = array.as_string_view();
        (strings, (strings.len() == 1).then(|| Self::new(strings.value(0))))
    }

    #[inline(always)]
    fn at((strings, only): &Self::Values, index: usize) -> Self {
        only.unwrap_or_else(|| Self::new(strings.value(index)))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn finds_what_std_finds(
            whole in "[ab]{0,150}|a{0,250}[ab]{0,20}",
            wanted in "[ab]{0,5}|a{0,9}ba{0,9}",
            (from, cut) in (0..70usize, 0..9usize),
        ) {
            let text = Padded::from(whole.as_str()).slice(0..whole.len().saturating_sub(cut));
            let (needle, from) = (Needle::new(&wanted), from.min(text.len()));
            prop_assert_eq!(needle.ends(text), text.ends_with(&wanted));
            for level in firesteel_core::simd::levels() {
                let found = dispatch!(level, simd => needle.find(simd, text, from));
                prop_assert_eq!(found, text[from..].find(&wanted).map(|at| from + at));
            }
        }
    }
}

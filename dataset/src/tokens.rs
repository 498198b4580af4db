//! Splits text in a closure by bit masks, so that only the end of a block is an unpredictable branch.

/// One for each bit of a mask.
const BLOCK_BYTES: usize = 64;

/// The pieces of `text` between separators, without the empty ones.
///
/// It gives what `text.split(is_separator).filter(|piece| !piece.is_empty())` does, but tests 64
/// ASCII characters at a time. So `is_separator` may be asked about characters that `text` lacks.
///
/// ```
/// assert!(firesteel::tokens("to be, or", |c| !c.is_alphabetic()).eq(["to", "be", "or"]));
/// ```
#[inline]
pub fn tokens(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut edges = Edges { text, is_separator, block_end: 0, bits: 0, ends_in_token: false };
    std::iter::from_fn(
        #[inline(always)]
        move || Some(&text[edges.next()?..edges.next()?]),
    )
}

/// The offsets at which tokens start and end, by turns.
struct Edges<'a, F> {
    text: &'a str,
    is_separator: F,
    block_end: usize,
    /// The edges that are left in the current block.
    bits: u64,
    ends_in_token: bool,
}

impl<F: Fn(char) -> bool> Edges<'_, F> {
    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            if self.block_end >= self.text.len() {
                return std::mem::take(&mut self.ends_in_token).then_some(self.text.len());
            }
            let inside = bytes_in_tokens(self.text, self.block_end, &self.is_separator);
            self.bits = inside ^ (inside << 1 | u64::from(self.ends_in_token));
            self.ends_in_token = inside >> (BLOCK_BYTES - 1) == 1;
            self.block_end += BLOCK_BYTES;
        }
        let offset = self.block_end - BLOCK_BYTES + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(offset)
    }
}

/// A bit for each byte of the block at `start` that is part of a token.
#[inline(never)]
fn bytes_in_tokens(text: &str, start: usize, is_separator: &impl Fn(char) -> bool) -> u64 {
    let bytes = &text.as_bytes()[start..text.len().min(start + BLOCK_BYTES)];
    let mut block = [0; BLOCK_BYTES];
    block[..bytes.len()].copy_from_slice(bytes);
    let inside = if block.iter().fold(0, |all, byte| all | byte).is_ascii() {
        let mut flags = [0; BLOCK_BYTES];
        for (flag, &byte) in flags.iter_mut().zip(&block) {
            *flag = u8::from(!is_separator(byte.into()));
        }
        // The product gathers the low bit of each of eight bytes in its top byte.
        let gather =
            |flags| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(std::array::from_fn(|at| gather(flags.as_chunks().0[at])))
    } else {
        // The block may start and end within a character.
        let (first, end) =
            (text.floor_char_boundary(start), text.ceil_char_boundary(start + bytes.len()));
        let bits = text[first..end].char_indices().fold(0, |bits, (at, character)| {
            let own = u8::from(!is_separator(character)) * ((1 << character.len_utf8()) - 1);
            bits | u128::from(own) << at
        });
        (bits >> (start - first)) as u64
    };
    inside & u64::MAX >> (BLOCK_BYTES - bytes.len())
}

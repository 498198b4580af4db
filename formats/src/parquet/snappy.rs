//! Snappy's decompression, which is most of the work of reading Parquet.
//!
//! A stream is a list of elements: literal bytes, and copies of earlier output. In columns they are
//! short and alternate at random, so a plain loop spends its time on mispredicted branches and on
//! waiting to learn where the next element starts. This one treats both kinds alike, and works out
//! beforehand where an element would end for each byte of a window.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

/// Elements that start within this many bytes share a table of their ends.
const WINDOW: usize = 192;
/// Short elements move this many bytes, and what follows overwrites the excess.
const MOVE: usize = 16;
/// The most that a copy, or a literal whose tag has its length, makes.
const LONGEST: usize = 64;

/// Fills `output` from the elements of a stream, unless they are corrupt or make another length.
pub(super) fn decompress(input: &[u8], output: &mut [u8]) -> Option<()> {
    dispatch!(Level::new(), _ => elements(input, output))
}

#[inline(always)]
fn elements(input: &[u8], output: &mut [u8]) -> Option<()> {
    let (mut read, mut written) = (0, 0);
    while let Some(window) = input[read..].first_chunk::<{ WINDOW + LONGEST }>() {
        let mut ends = [0; WINDOW];
        for (at, (end, tag)) in ends.iter_mut().zip(window).enumerate() {
            *end =
                (at as u8).wrapping_add(if tag & 3 == 0 { (tag >> 2) + 2 } else { (tag & 3) + 1 });
        }
        let mut at = 0;
        while at < WINDOW {
            if let Some(length) = short_element(window[at..].first_chunk()?, output, written) {
                (at, written) = (usize::from(ends[at]), written + length);
            } else {
                let (size, length) = any_element(&input[read + at..], output, written)?;
                (at, written) = (at + size, written + length);
            }
        }
        read += at;
    }
    while read < input.len() {
        let (size, length) = any_element(&input[read..], output, written)?;
        (read, written) = (read + size, written + length);
    }
    (written == output.len()).then_some(())
}

/// What the first byte of an element says.
#[derive(Clone, Copy)]
struct Tag {
    /// How many bytes it makes, if it is short.
    length: u8,
    /// The bits of a copy's distance that are in the next two bytes.
    mask: u16,
    /// Those in the tag. A literal has a distance that passes for a copy's.
    distance: u16,
}

static TAGS: [Tag; 256] = {
    let mut tags = [Tag { length: u8::MAX, mask: 0, distance: 0 }; 256];
    let mut byte = 0;
    while byte < 256 {
        let high = (byte >> 2) as u8;
        tags[byte] = match byte & 3 {
            0 if (high as usize) < MOVE => Tag { length: high + 1, mask: 0, distance: MOVE as u16 },
            1 => Tag { length: (high & 7) + 4, mask: 0xff, distance: (high as u16 >> 3) << 8 },
            2 if (high as usize) < MOVE => Tag { length: high + 1, mask: 0xffff, distance: 0 },
            _ => tags[byte],
        };
        byte += 1;
    }
    tags
};

/// Decodes an element that one move can make, and gives its length.
#[inline(always)]
fn short_element(element: &[u8; 1 + MOVE], output: &mut [u8], written: usize) -> Option<usize> {
    let [first, rest @ ..] = element;
    let tag = TAGS[usize::from(*first)];
    let distance = usize::from(u16::from_le_bytes([rest[0], rest[1]]) & tag.mask | tag.distance);
    let length = usize::from(tag.length);
    if distance < length {
        return None;
    }
    let output = output.get_mut(written.checked_sub(distance)?..written + MOVE)?;
    let bytes = *select_unpredictable(first & 3 == 0, rest, output.first_chunk()?);
    *output.last_chunk_mut()? = bytes;
    Some(length)
}

/// Decodes the element at the start of `input`, and gives its size there and its length.
#[inline(always)]
fn any_element(input: &[u8], output: &mut [u8], written: usize) -> Option<(usize, usize)> {
    let number = |bytes: usize| {
        Some(input.get(1..=bytes)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let high = usize::from(input[0] >> 2);
    let (size, length, distance) = match input[0] & 3 {
        0 => {
            let extra = high.saturating_sub(59);
            let length = if extra == 0 { high } else { number(extra)? }.checked_add(1)?;
            let literal = input[1 + extra..].get(..length)?;
            output[written..].get_mut(..length)?.copy_from_slice(literal);
            return Some((1 + extra + length, length));
        }
        1 => (2, (high & 7) + 4, (high >> 3) << 8 | number(1)?),
        2 => (3, high + 1, number(2)?),
        _ => (5, high + 1, number(4)?),
    };
    let output = &mut output[written.checked_sub(distance).filter(|_| distance > 0)?..];
    repeat(output, distance, length).map(|()| (size, length))
}

/// Continues the first `period` bytes of `output` for `length` more.
#[inline(always)]
fn repeat(output: &mut [u8], period: usize, length: usize) -> Option<()> {
    if output.len() < period + length + MOVE {
        let output = output.get_mut(..period + length)?;
        (period..output.len()).for_each(|at| output[at] = output[at - period]);
        return Some(());
    }
    // Each move doubles a short pattern, until whole moves of it fit.
    let (mut at, mut distance) = (period, period);
    while at < period + length {
        output.copy_within(at - distance..at - distance + MOVE, at);
        at += distance.min(MOVE);
        distance = if distance < MOVE { distance * 2 } else { distance };
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parquet::varint;

    fn ours(stream: &[u8]) -> Option<Vec<u8>> {
        let (length, size) = varint(stream)?;
        let mut output = vec![0xaa; length];
        decompress(&stream[size..], &mut output).map(|()| output)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            cases: 200,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_the_snap_crate_on_good_and_corrupt_streams(
            words in prop::collection::vec(prop::collection::vec(any::<u8>(), 1..90), 1..8),
            uses in prop::collection::vec((0..8usize, 1..90usize, 1..5usize), 0..150),
            (place, change) in (any::<prop::sample::Index>(), 1..=255u8),
        ) {
            let mut text = Vec::new();
            for (word, length, times) in uses {
                let word = &words[word % words.len()];
                text.extend(word[..word.len().min(length)].repeat(times));
            }
            let mut stream = snap::raw::Encoder::new().compress_vec(&text).unwrap();
            prop_assert_eq!(ours(&stream), Some(text));

            let place = place.index(stream.len());
            if place >= 3 {
                stream[place] ^= change;
                for stream in [&stream, &stream[..place]] {
                    prop_assert_eq!(ours(stream), snap::raw::Decoder::new().decompress_vec(stream).ok());
                }
            }
        }
    }
}

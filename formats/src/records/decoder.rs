use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{DecoderResult, Encoding};

const BUFFER_BYTES: usize = 64 << 10;

/// A byte that UTF-8 never holds. It stands for invalid input, so that the one check of UTF-8
/// further on reports the line of a fault in any encoding.
const INVALID: &[u8] = b"\xff";

/// Reads text in any encoding as UTF-8.
pub(super) struct Decoder<R> {
    bytes: BufReader<R>,
    /// Gone once the bytes have ended.
    decoder: Option<encoding_rs::Decoder>,
    replacement: &'static [u8],
    decoded: io::Cursor<Vec<u8>>,
}

impl<R: Read> Decoder<R> {
    pub fn new(bytes: R, encoding: &'static Encoding, lossy: bool) -> Self {
        Self {
            bytes: BufReader::with_capacity(BUFFER_BYTES, bytes),
            decoder: Some(encoding.new_decoder_without_bom_handling()),
            replacement: if lossy { "\u{fffd}".as_bytes() } else { INVALID },
            decoded: io::Cursor::default(),
        }
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            self.decoded.set_position(0);
            let decoded = self.decoded.get_mut();
            decoded.resize(BUFFER_BYTES, 0);
            let (mut taken, mut length) = (0, 0);
            let result = loop {
                let room = &mut decoded[length..BUFFER_BYTES - self.replacement.len()];
                let (result, read, written) =
                    decoder.decode_to_utf8_without_replacement(&bytes[taken..], room, is_last);
                (taken, length) = (taken + read, length + written);
                if matches!(result, DecoderResult::Malformed(..)) {
                    decoded[length..][..self.replacement.len()].copy_from_slice(self.replacement);
                    length += self.replacement.len();
                }
                if !matches!(result, DecoderResult::Malformed(..)) || length > BUFFER_BYTES / 2 {
                    break result;
                }
            };
            decoded.truncate(length);
            self.bytes.consume(taken);
            if is_last && result == DecoderResult::InputEmpty {
                self.decoder = None;
            }
        }
        self.decoded.read(buffer)
    }
}

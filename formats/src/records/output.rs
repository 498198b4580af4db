use encoding_rs::UTF_8;
use firesteel_encoders::{BATCH_ROWS, Batch, Error, Result};

use super::{ByteOptions, Compression};
use crate::{Encoder, Piece};

/// How a format writes rows as text.
pub(crate) trait RecordWriter: Send + Sync {
    /// What each file starts with.
    fn header(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Appends a record for each row.
    fn write(&self, batch: &Batch, text: &mut Vec<u8>) -> Result<()>;
}

/// Writes records, and compresses each piece by itself so that all threads share the work.
pub(crate) struct RecordEncoder {
    writer: Box<dyn RecordWriter>,
    compression: Compression,
}

impl RecordEncoder {
    pub fn new(
        writer: impl RecordWriter + 'static,
        options: &ByteOptions,
        file_name: &str,
    ) -> Result<Self> {
        if options.encoding()? != UTF_8 {
            return Err(Error::unsupported("writing in an encoding other than UTF-8"));
        }
        let compression = Compression::of_file(file_name);
        if options.compression.is_some_and(|wanted| wanted != compression) {
            return Err(Error::analysis(format!(
                "the option `compression` does not match the name {file_name}; end the name in \
                 .gz for gzip or in .zst for zstd"
            )));
        }
        Ok(Self { writer: Box::new(writer), compression })
    }

    fn compress(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        self.compression.compress(text).map_err(|cause| Error::io("compress the output", cause))
    }
}

impl Encoder for RecordEncoder {
    fn piece_rows(&self) -> usize {
        // Longer pieces compress better, and shorter ones stay in cache.
        if self.compression == Compression::None { BATCH_ROWS } else { 8 * BATCH_ROWS }
    }

    fn header(&self) -> Result<Vec<u8>> {
        self.compress(self.writer.header())
    }

    fn encode(&self, batches: &[Batch]) -> Result<Piece> {
        let mut text = Vec::new();
        batches.iter().try_for_each(|batch| self.writer.write(batch, &mut text))?;
        Ok(self.compress(text)?.into())
    }
}

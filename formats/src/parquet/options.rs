use firesteel_core::{Result, Schema};
use serde::{Deserialize, Serialize};

use super::has_nanoseconds;
use crate::table_format::FieldMapping;
use crate::{FileFormat, Options};

/// How to write Parquet files. Reading takes no options.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParquetOptions {
    pub(super) compression: ParquetCompression,
    pub(super) row_group_rows: usize,
    pub(super) nanoseconds: ParquetNanoseconds,
    /// The columns that the folder's other files have in nanoseconds.
    pub(super) stored_nanoseconds: Schema,
    pub(super) field_ids: Vec<FieldMapping>,
}

/// How the pages of a Parquet file are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum ParquetCompression {
    None,
    #[default]
    Snappy,
    Gzip,
    Zstd,
    Lz4,
    Brotli,
}

/// What becomes of timestamps in nanoseconds, such as those of `chrono` and `jiff`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParquetNanoseconds {
    /// They are written in microseconds, and a finer value is an error. An append keeps the
    /// nanoseconds of a column that the folder already has in that unit.
    #[default]
    Error,
    /// They are written in microseconds, rounded down.
    Truncate,
    /// They are written in nanoseconds, which Spark cannot read.
    Keep,
}

impl ParquetOptions {
    /// The defaults: Snappy, row groups of 131,072 rows, and timestamps in microseconds.
    pub fn new() -> Self {
        Self {
            compression: ParquetCompression::default(),
            row_group_rows: 1 << 17,
            nanoseconds: ParquetNanoseconds::default(),
            stored_nanoseconds: Schema::default(),
            field_ids: Vec::new(),
        }
    }

    /// Sets the compression.
    #[must_use]
    pub fn compression(mut self, compression: ParquetCompression) -> Self {
        self.compression = compression;
        self
    }

    /// Sets the most rows of a row group. One ends early once its rows take 64 MB in memory.
    #[must_use]
    pub fn row_group_rows(mut self, rows: usize) -> Self {
        self.row_group_rows = rows.max(1);
        self
    }

    /// Says what becomes of timestamps that are finer than a microsecond.
    #[must_use]
    pub fn nanoseconds(mut self, nanoseconds: ParquetNanoseconds) -> Self {
        self.nanoseconds = nanoseconds;
        self
    }

    pub(crate) fn with_field_ids(self, field_ids: Vec<FieldMapping>) -> Self {
        Self { field_ids, ..self }
    }

    pub(super) fn take_from(&mut self, options: &mut Options) -> Result<()> {
        let codecs = "none, snappy, gzip, zstd, lz4 or brotli";
        let compression = options.parse(&["compression"], codecs, ParquetCompression::named)?;
        self.compression = compression.unwrap_or(self.compression);
        let rows = options.count(&["parquet.block.row.count.limit"])?;
        self.row_group_rows = rows.map_or(self.row_group_rows, |rows| rows as usize);
        let choices = "error, truncate or keep";
        let nanoseconds = options.parse(&["nanoseconds"], choices, ParquetNanoseconds::named)?;
        self.nanoseconds = nanoseconds.unwrap_or(self.nanoseconds);
        // Schemas are always merged, which changes nothing where Spark would not need to.
        options.flag(&["mergeSchema"]).map(drop)
    }
}

impl Default for ParquetOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl FileFormat {
    /// The format for files that join others with the `existing` columns. Timestamps keep the unit
    /// that they have there, since many readers refuse a folder that mixes units.
    pub(crate) fn appending_to(mut self, existing: Option<&Schema>) -> Self {
        if let (Self::Parquet(options), Some(existing)) = (&mut self, existing) {
            let columns = existing.iter().filter(|field| has_nanoseconds(&field.data_type));
            options.stored_nanoseconds = columns.cloned().collect();
        }
        self
    }
}

impl ParquetCompression {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "none" | "uncompressed" => Self::None,
            "snappy" => Self::Snappy,
            "gzip" => Self::Gzip,
            "zstd" => Self::Zstd,
            "lz4" | "lz4_raw" => Self::Lz4,
            "brotli" => Self::Brotli,
            _ => return None,
        })
    }
}

impl ParquetNanoseconds {
    fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "error" => Self::Error,
            "truncate" => Self::Truncate,
            "keep" => Self::Keep,
            _ => return None,
        })
    }
}

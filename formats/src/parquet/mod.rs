//! Apache Parquet.
//!
//! The `parquet` crate reads footers and page headers, and decodes and encodes what is rare.
//! `flat` decodes the common columns, and `write` encodes those that are not nested.

mod annotations;
mod column;
mod exact;
mod filter;
mod flat;
mod footer;
mod footprint;
mod general;
mod header;
mod int96;
mod options;
mod pages;
mod payload;
mod read;
mod rebase;
mod scan;
mod schema;
mod snappy;
mod split;
#[cfg(test)]
mod tests;
mod thrift;
mod write;
mod zones;

use firesteel_core::{DataType, Error, Result, Schema, TimeUnit};
use firesteel_plan::table::{ExactStatistics, Pushdown, Statistics, Zone};
use parquet::errors::ParquetError;

use self::footer::Footer;
pub use self::options::{ParquetCompression, ParquetNanoseconds, ParquetOptions};
use crate::columnar::{decoding, merge_schemas};
use crate::{Context, Encoder, File, Format, Inferred, Options, Request, Splits};

/// How many groups of a schema may lie inside its root. A struct is one, and a list or a map two.
pub(crate) const MAX_NESTING: usize = 127;

impl Format for ParquetOptions {
    fn configure(&mut self, options: &mut Options) -> Result<()> {
        self.take_from(options)
    }

    fn infer(
        &self,
        files: &[File],
        wanted: Option<&Schema>,
        context: &Context,
    ) -> Result<Inferred> {
        let footers = Footer::read_all(files, wanted, context)?;
        merge_schemas(files, footers.iter().map(|it| &it.columns.stored), wanted)
            .map(Inferred::from)
    }

    fn statistics(&self, files: &[File], schema: &Schema, context: &Context) -> Statistics {
        let footers = Footer::read_all(files, None, context);
        footers.map(|footers| zones::summarize(&footers, schema)).unwrap_or_default()
    }

    fn exact_statistics(
        &self,
        files: &[File],
        request: &Request,
        context: &Context,
    ) -> Option<Vec<ExactStatistics>> {
        let count = |file: &File| {
            let rows = file.overlay()?.rows.filter(|_| request.columns.is_empty())?;
            Some(ExactStatistics { rows, columns: Vec::new() })
        };
        if let Some(counts) = files.iter().map(count).collect() {
            return Some(counts);
        }
        // If a file cannot be read, the scan will say so.
        let footers = Footer::read_all(files, Some(&request.schema), context).ok()?;
        files
            .iter()
            .zip(footers)
            .map(|(file, footer)| exact::of_file(file, &footer, request))
            .collect()
    }

    fn pushdown(&self) -> Pushdown {
        Pushdown::Exact
    }

    fn scan(
        &self,
        files: Vec<File>,
        request: Request,
        context: &Context,
    ) -> Result<Box<dyn Splits>> {
        Ok(Box::new(scan::ParquetScan::new(files, request, context)?))
    }

    fn encoder(&self, schema: &Schema, _: &str, context: &Context) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(write::ParquetEncoder::new(schema, self, &context.settings)?))
    }

    fn extension(&self) -> String {
        "parquet".to_owned()
    }
}

/// How many rows a file has, and the zone of each of its columns.
pub(crate) fn summarize(file: &File) -> Result<(u64, Vec<Zone>)> {
    let footer = decoding(file, || Footer::read(file))?;
    let rows = footer.first_rows[footer.metadata.num_row_groups()];
    let zone = |column| zones::of_groups(&footer, column)?.into_iter().reduce(Zone::union);
    let columns = 0..footer.columns.leaves.len();
    Ok((rows, columns.map(|column| zone(column).unwrap_or_default()).collect()))
}

/// Whether a type has timestamps in nanoseconds, at any depth.
fn has_nanoseconds(data_type: &DataType) -> bool {
    use DataType::{Timestamp, TimestampNtz};
    data_type
        .contains(&|it| matches!(it, Timestamp(TimeUnit::Nanos) | TimestampNtz(TimeUnit::Nanos)))
}

/// A number of up to five bytes that each hold seven bits of it, and how many bytes it has.
#[inline]
fn varint(bytes: &[u8]) -> Option<(usize, usize)> {
    let size = bytes.iter().take(5).position(|&byte| byte < 0x80)? + 1;
    let number =
        bytes[..size].iter().rfold(0, |number, byte| number << 7 | usize::from(byte & 0x7f));
    Some((number, size))
}

/// Our error, if the crate's only carries one.
fn from_parquet(error: ParquetError) -> Error {
    let ParquetError::External(cause) = error else { return Error::data(error) };
    match cause.downcast::<std::io::Error>() {
        Ok(cause) => cause.downcast().unwrap_or_else(Error::data),
        Err(cause) => cause.downcast().map_or_else(Error::data, |ours| *ours),
    }
}

fn to_parquet(error: Error) -> ParquetError {
    ParquetError::External(Box::new(error))
}

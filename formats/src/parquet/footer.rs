use std::sync::Arc;

use firesteel_core::{Error, ErrorKind, Result, Schema, TimeUnit};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::schema::{Adjustment, Columns};
use super::{MAX_NESTING, from_parquet, has_nanoseconds, thrift};
use crate::columnar::{Pool, corrupt, decoding};
use crate::{Context, File};

/// Most footers come with the first read of this many bytes.
const TAIL_BYTES: u64 = 64 << 10;
/// The root is a group too.
const MAX_SCHEMA_DEPTH: usize = MAX_NESTING + 1;

/// What a Parquet file says of itself.
pub(super) struct Footer {
    pub metadata: Arc<ParquetMetaData>,
    pub columns: Columns,
    /// The position in the file of each row group's first row, and then the number of rows.
    pub first_rows: Arc<[u64]>,
}

impl Footer {
    /// The footers of `files`, for reading them as the `wanted` columns if those are known.
    pub(super) fn read_all(
        files: &[File],
        wanted: Option<&Schema>,
        context: &Context,
    ) -> Result<Vec<Arc<Self>>> {
        context.runtime.map(files.len(), |at| {
            let file = &files[at];
            let footer = file.footer(|| decoding(file, || Self::read(file)))?;
            wanted.map_or(Ok(footer.clone()), |wanted| footer.with_int96_units_of(wanted))
        })
    }

    /// `INT96` states no unit, so it is read in nanoseconds for the columns that want those.
    fn with_int96_units_of(self: &Arc<Self>, wanted: &Schema) -> Result<Arc<Self>> {
        if !self.columns.adjustments.contains(&Some(Adjustment::Int96(TimeUnit::Micros))) {
            return Ok(self.clone());
        }
        let unit = |name: &str| match wanted.position(name) {
            Some(at) if has_nanoseconds(&wanted[at].data_type) => TimeUnit::Nanos,
            _ => TimeUnit::Micros,
        };
        let columns = Columns::new(self.metadata.file_metadata(), &unit).map_err(from_parquet)?;
        Ok(Arc::new(Self {
            metadata: self.metadata.clone(),
            columns,
            first_rows: self.first_rows.clone(),
        }))
    }

    pub(super) fn read(file: &File) -> Result<Self> {
        let (open, pool, size) = (file.open()?, Pool::default(), file.size());
        let read_tail = |length: u64| pool.read(&open, size.saturating_sub(length), length);
        let mut tail = read_tail(TAIL_BYTES.min(size))?;
        let length = match tail[..] {
            [.., a, b, c, d, b'P', b'A', b'R', b'1'] => {
                u32::from_le_bytes([a, b, c, d]) as usize + 8
            }
            [.., b'P', b'A', b'R', b'E'] => return Err(Error::unsupported("encrypted Parquet")),
            _ => {
                return Err(Error::data(
                    "it does not end as Parquet does, so it is another format or cut short",
                ));
            }
        };
        if length > tail.len() {
            tail = read_tail(length as u64)?;
        }
        let encoded = &tail[tail.len() - length..tail.len() - 8];
        if thrift::schema_depth(encoded) > MAX_SCHEMA_DEPTH {
            let message = format!("its schema nests more than {MAX_SCHEMA_DEPTH} groups deep");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let decode = ParquetMetaDataReader::decode_metadata;
        let metadata =
            decode(encoded).or_else(|_| decode(&thrift::without_unknown_fields(encoded)));
        let metadata = metadata.map_err(corrupt)?;
        if !metadata.row_groups().iter().all(is_plausible) {
            return Err(corrupt("the footer has impossible row counts"));
        }
        let columns = Columns::new(metadata.file_metadata(), &|_| TimeUnit::Micros);
        let ends = metadata.row_groups().iter().scan(0u64, |end, group| {
            *end = end.saturating_add(group.num_rows() as u64);
            Some(*end)
        });
        let first_rows = [0].into_iter().chain(ends).collect();
        Ok(Self {
            columns: columns.map_err(from_parquet)?,
            metadata: Arc::new(metadata),
            first_rows,
        })
    }

    /// The number of rows of a row group.
    pub(super) fn rows(&self, group: usize) -> usize {
        self.metadata.row_group(group).num_rows() as usize
    }
}

/// Each row has at least one value or null in each column.
fn is_plausible(group: &RowGroupMetaData) -> bool {
    group.num_rows() >= 0 && group.columns().iter().all(|it| it.num_values() >= group.num_rows())
}

use std::sync::Arc;

use firesteel_encoders::{Error, ErrorKind, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::schema::Columns;
use super::{from_parquet, thrift};
use crate::columnar::{Pool, corrupt, decoding};
use crate::{Context, File};

/// Most footers come with the first read of this many bytes.
const TAIL_BYTES: u64 = 64 << 10;
/// A struct takes one level, and a list or a map two.
const MAX_SCHEMA_DEPTH: usize = 128;

/// What a Parquet file says of itself.
pub(super) struct Footer {
    pub metadata: ParquetMetaData,
    pub columns: Columns,
}

impl Footer {
    pub(super) fn read_all(files: &[File], context: &Context) -> Result<Vec<Arc<Self>>> {
        let read = |file: &File| file.footer(|| decoding(file, || Self::read(file)));
        context.runtime.map(files.len(), |at| read(&files[at]))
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
        let metadata = decode(encoded).or_else(|_| decode(&thrift::without_dremio_field(encoded)));
        let metadata = metadata.map_err(corrupt)?;
        if !metadata.row_groups().iter().all(is_plausible) {
            return Err(corrupt("the footer has impossible row counts"));
        }
        Ok(Self {
            columns: Columns::new(metadata.file_metadata()).map_err(from_parquet)?,
            metadata,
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

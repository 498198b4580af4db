//! The format of a shuffle block: a label, and then perhaps rows, as Arrow IPC compressed with
//! zstd.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::read_record_batch;
use arrow::ipc::root_as_message;
use arrow::ipc::writer::{DictionaryTracker, EncodedData, IpcDataGenerator};
use firesteel_core::{Batch, Column, DataType, Error, Result};
use firesteel_exec::{StepCosts, batch_bytes, compact, concat};
use firesteel_plan::table::CommitMessage;
use serde::{Deserialize, Serialize};

use crate::checksum::Checksums;

/// This many bytes of rows compress to about a megabyte.
pub(crate) const BLOCK_BYTES: usize = 3 << 20;

/// The quickest level that still codes entropy, which is what shrinks numbers.
const ZSTD_LEVEL: i32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) enum Label {
    /// Rows of the partition with this index within the task.
    Rows(usize),
    /// Map output statistics: the sender's row count. The keys of every `stride`th row follow.
    Statistics { rows: u64, stride: usize },
    /// Every receiver gets them: a task after the rows, and the driver before them.
    Checksums(Checksums),
    /// The last block that a task sends. It is shuffled with the rows, so only the report of the
    /// successful attempt arrives.
    Report(Box<Report>),
}

/// What a task did.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub stage: usize,
    pub partitions: usize,
    pub rows: u64,
    pub sent_bytes: u64,
    pub checksums: Checksums,
    /// When it began by its own clock, as the time since 1970.
    pub started: Duration,
    pub elapsed: Duration,
    pub steps: Vec<StepCosts>,
    /// Its accumulator updates, which include its notices.
    pub accumulator_updates: Vec<u8>,
    pub written: Option<CommitMessage>,
    /// The reports of upstream tasks, which it forwards.
    pub earlier: Vec<Report>,
}

/// What comes before the buffers of some rows.
#[derive(Serialize, Deserialize)]
struct Head<'a> {
    /// An IPC schema could not nest as deeply as these can.
    types: Vec<DataType>,
    message: &'a [u8],
    body_bytes: usize,
}

pub(crate) fn pack(label: &Label, rows: Option<&Batch>) -> Result<Vec<u8>> {
    let mut block = postcard::to_stdvec(label).map_err(Error::internal)?;
    let Some(rows) = rows else { return Ok(block) };
    let arrays = rows.columns().iter().map(Column::flatten).collect::<Result<Vec<_>>>()?;
    let types = arrays.iter().map(|array| DataType::from_arrow(array.data_type()));
    let types = types.collect::<Result<Vec<_>>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows.rows()));
    let (_, EncodedData { ipc_message, arrow_data }) = IpcDataGenerator::default().encode(
        &RecordBatch::try_new_with_options(schema_of(&types), arrays, &options)?,
        &mut DictionaryTracker::new(false),
        &Default::default(),
        &mut Default::default(),
    )?;
    let head = Head { types, message: &ipc_message, body_bytes: arrow_data.len() };
    block = postcard::to_extend(&head, block).map_err(Error::internal)?;
    block.extend(zstd::bulk::compress(&arrow_data, ZSTD_LEVEL).map_err(Error::internal)?);
    Ok(block)
}

/// Packs `batches`, which [`flat`] gave, into as many blocks of one partition as they need.
pub(crate) fn pack_all(
    partition: usize,
    batches: &[Batch],
    mut take: impl FnMut(Vec<u8>) -> Result<()>,
) -> Result<()> {
    let all = concat(batches)?;
    let blocks = (batch_bytes(&all) / BLOCK_BYTES).max(1);
    all.chunks(all.rows().div_ceil(blocks).max(1))
        .try_for_each(|rows| take(pack(&Label::Rows(partition), Some(&compact(rows)?))?))
}

/// The rows as they will be sent: without dictionaries, or text that only other rows use.
pub(crate) fn flat(batch: &Batch) -> Result<Batch> {
    let columns = batch.columns().iter().map(|column| column.flatten().map(Column::Flat));
    compact(Batch::new(columns.collect::<Result<_>>()?, batch.rows()))
}

/// The label, and what [`unpack`] makes rows of.
pub(crate) fn open(block: &[u8]) -> Result<(Label, &[u8])> {
    postcard::take_from_bytes(block).map_err(damaged)
}

pub(crate) fn unpack(content: &[u8]) -> Result<Batch> {
    let (head, body): (Head<'_>, _) = postcard::take_from_bytes(content).map_err(damaged)?;
    let body = zstd::bulk::decompress(body, head.body_bytes).map_err(damaged)?.into();
    let message = root_as_message(head.message).map_err(damaged)?;
    let batch = message.header_as_record_batch().ok_or_else(|| damaged("it has no rows"))?;
    let (schema, version) = (schema_of(&head.types), message.version());
    let rows = read_record_batch(&body, batch, schema, &HashMap::new(), None, &version)
        .map_err(damaged)?;
    Ok(Batch::new(rows.columns().iter().cloned().map(Column::Flat).collect(), rows.num_rows()))
}

fn schema_of(types: &[DataType]) -> Arc<Schema> {
    let fields = types.iter().map(|data_type| Field::new("", data_type.to_arrow(), true));
    Arc::new(Schema::new(Vec::from_iter(fields)))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::internal(format_args!("a shuffle block is damaged: {cause}"))
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, StringViewArray, UInt32Array};

    use super::*;

    #[test]
    fn a_block_holds_only_the_text_of_its_own_rows() -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let text = |_| String::from_iter((0..40).map(|_| random.alphanumeric()));
        let values: ArrayRef = Arc::new(StringViewArray::from_iter_values((0..5000).map(text)));
        let shared =
            Column::Dictionary { codes: UInt32Array::from(vec![7, 8]), values: values.clone() };
        let rows = Batch::new(vec![shared, Column::Flat(values.slice(7, 2))], 2);

        let block = pack(&Label::Rows(0), Some(&flat(&rows)?))?;
        assert!(block.len() < 1000, "{}", block.len());
        for column in unpack(open(&block)?.1)?.columns() {
            assert_eq!(column.values(), &values.slice(7, 2));
        }
        Ok(())
    }
}

use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, RecordBatch, make_array};
use arrow::datatypes::{DataType as Arrow, Schema as ArrowSchema, SchemaRef};
use arrow::ipc::convert::schema_to_fb_offset;
use arrow::ipc::writer::{
    DictionaryTracker, FileWriter, IpcDataGenerator, IpcWriteContext, IpcWriteOptions,
    write_message,
};
use arrow::ipc::{Block, CompressionType, FooterBuilder, MetadataVersion};
use firesteel_encoders::{Batch, DataType, Error, Result, Schema};
use flatbuffers::FlatBufferBuilder;

use super::IpcCompression;
use super::footer::MAGIC;
use crate::columnar::{Stored, TYPES_KEY};
use crate::{Encoder, Piece, Summary};

/// Few enough for a reader to find a record batch still in cache once it has read it.
const BATCH_ROWS: usize = 1 << 14;
const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

pub(super) struct IpcEncoder {
    schema: SchemaRef,
    options: IpcWriteOptions,
}

impl IpcEncoder {
    pub(super) fn new(schema: &Schema, compression: IpcCompression) -> Result<Self> {
        // Arrow does not say which fields an interval shows, though its arrays are the same.
        let (_, note) = Stored::for_writing(schema, |data_type| match data_type {
            DataType::YearMonthInterval(_) => Some(DataType::YEAR_TO_MONTH),
            DataType::DayTimeInterval(_) => Some(DataType::DAY_TO_SECOND),
            _ => None,
        });
        let metadata = note.map(|note| (TYPES_KEY.to_owned(), note)).into_iter();
        let metadata: std::collections::HashMap<_, _> = metadata.collect();
        let options = IpcWriteOptions::default().try_with_compression(match compression {
            IpcCompression::None => None,
            IpcCompression::Lz4 => Some(CompressionType::LZ4_FRAME),
            IpcCompression::Zstd => Some(CompressionType::ZSTD),
        })?;
        Ok(Self {
            schema: Arc::new(ArrowSchema::new_with_metadata(schema.to_arrow(), metadata)),
            options,
        })
    }
}

impl Encoder for IpcEncoder {
    fn piece_rows(&self) -> usize {
        BATCH_ROWS
    }

    fn header(&self) -> Result<Vec<u8>> {
        let writer =
            FileWriter::try_new_with_options(Vec::new(), &self.schema, self.options.clone());
        Ok(std::mem::take(writer?.get_mut()))
    }

    fn encode(&self, batches: &[Batch]) -> Result<Piece> {
        let batch = firesteel_exec::concat(batches)?;
        let columns = batch.columns().iter().map(|column| own_bytes(column.flatten()?));
        let records = RecordBatch::try_new(self.schema.clone(), columns.collect::<Result<_>>()?)?;
        let (mut tracker, mut context) = (DictionaryTracker::new(true), IpcWriteContext::default());
        let (_, message) = IpcDataGenerator::default().encode(
            &records,
            &mut tracker,
            &self.options,
            &mut context,
        )?;
        let mut bytes =
            Vec::with_capacity(message.ipc_message.len() + message.arrow_data.len() + 128);
        let lengths: (usize, usize) = write_message(&mut bytes, message, &self.options)?;
        Ok(Piece { bytes, summary: Some(Box::new(lengths)) })
    }

    fn footer(&self, pieces: Vec<(u64, Summary)>, _: u64) -> Result<Vec<u8>> {
        let block = |(offset, summary): &(u64, Summary)| {
            let &(head, body) = summary.downcast_ref::<(usize, usize)>()?;
            Some(Block::new(*offset as i64, head as i32, body as i64))
        };
        let blocks: Option<Vec<_>> = pieces.iter().map(block).collect();
        let blocks = blocks.ok_or_else(|| Error::internal("a piece is not IPC"))?;

        let mut buffer = FlatBufferBuilder::new();
        let dictionaries = buffer.create_vector::<Block>(&[]);
        let batches = buffer.create_vector(&blocks);
        let schema = schema_to_fb_offset(&mut buffer, &self.schema);
        let mut footer = FooterBuilder::new(&mut buffer);
        footer.add_version(MetadataVersion::V5);
        footer.add_schema(schema);
        footer.add_dictionaries(dictionaries);
        footer.add_recordBatches(batches);
        let footer = footer.finish();
        buffer.finish(footer, None);
        let footer = buffer.finished_data();
        Ok([&END_OF_STREAM, footer, &(footer.len() as i32).to_le_bytes(), MAGIC].concat())
    }
}

/// The same values, in buffers that hold nothing else.
///
/// Buffers are written whole, and those of views may hold rows and columns that a query dropped.
fn own_bytes(array: ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        Arrow::Utf8View => Arc::new(array.as_string_view().gc()),
        Arrow::BinaryView => Arc::new(array.as_binary_view().gc()),
        nested if nested.is_nested() => {
            let data = array.to_data();
            let own = |child: &ArrayData| Ok(own_bytes(make_array(child.clone()))?.to_data());
            let children = data.child_data().iter().map(own).collect::<Result<_>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => array,
    })
}

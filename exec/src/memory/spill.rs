use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use firesteel_encoders::{Batch, Column, Error, Result};

use super::compact_array;
use crate::{io_step, lock};

/// A file of batches. It has no name, so nobody else can open it and it cannot outlive the process.
pub(super) struct SpillFile(Mutex<File>);

/// One batch in a [`SpillFile`], as an Arrow IPC stream of its own.
pub(super) struct Spilled {
    file: Arc<SpillFile>,
    offset: u64,
    length: usize,
}

impl SpillFile {
    pub fn create() -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Mutex::new(
            io_step("create a spill file", tempfile::tempfile).map_err(failure)?,
        ))))
    }

    pub fn write(self: &Arc<Self>, batch: &Batch) -> Result<Spilled> {
        let bytes = encode(batch)?;
        let mut file = lock(&self.0);
        let offset = file.seek(SeekFrom::End(0)).map_err(failure)?;
        io_step("spill", || file.write_all(&bytes)).map_err(failure)?;
        Ok(Spilled { file: self.clone(), offset, length: bytes.len() })
    }
}

impl Spilled {
    pub fn bytes(&self) -> usize {
        self.length
    }

    pub fn read(&self) -> Result<Batch> {
        let mut bytes = Vec::with_capacity(self.length);
        let mut file = lock(&self.file.0);
        io_step("read a spill file", || file.seek(SeekFrom::Start(self.offset)))
            .map_err(failure)?;
        (&mut *file).take(self.length as u64).read_to_end(&mut bytes).map_err(failure)?;
        drop(file);
        let record = StreamDecoder::new().decode(&mut Buffer::from(bytes))?;
        let record = record.ok_or_else(|| failure(io::ErrorKind::UnexpectedEof.into()))?;
        let columns = record.columns().iter().cloned().map(Column::Flat);
        Ok(Batch::new(columns.collect(), record.num_rows()))
    }
}

fn encode(batch: &Batch) -> Result<Vec<u8>> {
    let arrays = batch.columns().iter().map(|column| compact_array(column.flatten()?));
    let arrays: Vec<ArrayRef> = arrays.collect::<Result<_>>()?;
    let fields = arrays.iter().map(|array| Field::new("", array.data_type().clone(), true));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows()));
    let mut writer = StreamWriter::try_new(vec![], &schema)?;
    writer.write(&RecordBatch::try_new_with_options(schema, arrays, &options)?)?;
    Ok(writer.into_inner()?)
}

fn failure(cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    let action = format!("spill to {} (TMPDIR chooses the folder)", folder.display());
    Error::io(action, cause)
}

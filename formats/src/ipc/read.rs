//! Cuts files into splits at their record batches, and reads those.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{DataType as Arrow, FieldRef, Schema as ArrowSchema};
use arrow::ipc::reader::FileDecoder;
use firesteel_core::{Batch, Column, Error, Flow, Output, Result, import_array};
use firesteel_exec::{Reader, Source};

use super::block::{check_rows, read_block};
use super::footer::{Footer, Index, from_stream, stream};
use crate::columnar::{Origin, Pool, corrupt, decoding, views, without_wide_decimals};
use crate::{Context, File, OpenFile, Request, Split, Splits};

const SPLIT_BYTES: u64 = 8 << 20;

pub(super) struct IpcScan {
    files: Vec<File>,
    footers: Vec<Arc<Footer>>,
    /// Each with its record batches. A stream is one split, and lists none.
    splits: Vec<(Split, Range<usize>)>,
    request: Request,
    context: Context,
}

impl IpcScan {
    pub(super) fn new(files: Vec<File>, request: Request, context: &Context) -> Result<Self> {
        let footers = Footer::read_all(&files, context)?;
        let split_bytes = request.split_bytes.unwrap_or(SPLIT_BYTES);
        let mut splits: Vec<(Split, Range<usize>)> = Vec::new();
        for (file, footer) in footers.iter().enumerate() {
            Origin::check_readable(&request, &footer.stored, &files[file])?;
            let Some(index) = &footer.index else {
                splits.push((Split { file, place: 0, bytes: files[file].size() }, 0..0));
                continue;
            };
            for (at, block) in index.batches.iter().enumerate() {
                let bytes = block.bodyLength().max(1) as u64;
                match splits.last_mut() {
                    Some((last, batches)) if last.file == file && last.bytes < split_bytes => {
                        (last.bytes, batches.end) = (last.bytes.saturating_add(bytes), at + 1);
                    }
                    _ => splits.push((Split { file, place: at as u64, bytes }, at..at + 1)),
                }
            }
        }
        Ok(Self { files, footers, splits, request, context: context.clone() })
    }
}

impl Source for IpcScan {
    fn partitions(&self) -> usize {
        self.splits.len()
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        let (pool, mut last) = (Pool::default(), None);
        Box::new(move |partition: usize, output: &mut dyn Output| {
            let (Split { file, .. }, batches) = self.splits[partition].clone();
            let reader = last.take().filter(|reader: &FileReader<'_>| reader.number == file);
            last.insert(reader.unwrap_or_else(|| FileReader::new(self, file)))
                .read(batches, &pool, output)
        })
    }
}

impl Splits for IpcScan {
    fn split(&self, partition: usize) -> Split {
        self.splits[partition].0
    }
}

/// One worker's state in one file.
struct FileReader<'a> {
    scan: &'a IpcScan,
    number: usize,
    origins: Vec<Origin<'a>>,
    /// The file's columns to decode, in its order.
    projection: Vec<usize>,
    decoder: Option<(OpenFile, FileDecoder)>,
    /// For each decoded column, the values of its last dictionary, as stored and as imported.
    dictionaries: Vec<Option<(ArrayRef, ArrayRef)>>,
}

impl<'a> FileReader<'a> {
    fn new(scan: &'a IpcScan, number: usize) -> Self {
        let origins =
            Origin::of_all(&scan.request, &scan.footers[number].stored, &scan.files[number]);
        let mut projection: Vec<_> = origins.iter().filter_map(|origin| origin.position).collect();
        let Footer { arrow, index, .. } = &*scan.footers[number];
        if projection.is_empty() && index.is_none() && !arrow.fields().is_empty() {
            // A stream is read whole anyway, and a column proves the number of its rows.
            projection.push(0);
        }
        projection.sort_unstable();
        projection.dedup();
        let dictionaries = vec![None; projection.len()];
        Self { scan, number, origins, projection, decoder: None, dictionaries }
    }

    fn read(
        &mut self,
        batches: Range<usize>,
        pool: &Pool,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        let (file, footer) = (&self.scan.files[self.number], &self.scan.footers[self.number]);
        let (mut batches, mut streamed) = (batches, None);
        loop {
            let next = decoding(file, || match (&footer.index, &mut streamed) {
                (Some(index), _) => {
                    batches.next().map(|at| self.decode(index, at, pool)).transpose()
                }
                (None, streamed) => {
                    let reader = match streamed {
                        Some(reader) => reader,
                        None => streamed.insert(stream(file, Some(self.projection.clone()))?),
                    };
                    reader.next().transpose().map_err(from_stream)
                }
            });
            let Some(records) = next? else { return Ok(Flow::More) };
            let (rows, step) = (records.num_rows(), self.scan.context.runtime.options().batch_rows);
            let slices = (0..rows).step_by(step).map(|at| records.slice(at, step.min(rows - at)));
            if output.push_all(slices.map(|it| decoding(file, || self.import(&it))))?
                == Flow::Enough
            {
                return Ok(Flow::Enough);
            }
        }
    }

    fn decode(&mut self, index: &Index, batch: usize, pool: &Pool) -> Result<RecordBatch> {
        let schema = &self.scan.footers[self.number].arrow;
        let (file, decoder) = match &mut self.decoder {
            Some(ready) => ready,
            none => {
                let file = self.scan.files[self.number].open()?;
                let decoder = FileDecoder::new(Arc::new(strings_as_bytes(schema)), index.version);
                let mut decoder = decoder.with_projection(self.projection.clone());
                for block in &index.dictionaries {
                    let bytes = read_block(&file, block, None, pool)?;
                    decoder.read_dictionary(block, &bytes).map_err(corrupt)?;
                }
                none.insert((file, decoder))
            }
        };
        let block = &index.batches[batch];
        let bytes = read_block(file, block, Some((schema.fields(), &self.projection)), pool)?;
        check_rows(&bytes, schema.fields())?;
        let records = decoder.read_record_batch(block, &bytes).map_err(corrupt)?;
        records.ok_or_else(|| corrupt("a record batch is missing"))
    }

    fn import(&mut self, records: &RecordBatch) -> Result<Batch> {
        let (rows, fields) = (records.num_rows(), self.scan.footers[self.number].arrow.fields());
        let columns = self.origins.iter().map(|origin| {
            let at = origin.position.and_then(|at| self.projection.binary_search(&at).ok());
            let Some(at) = at else { return origin.stand_in(0..rows as u64, None) };
            let column = match fields[self.projection[at]].data_type() {
                Arrow::Utf8 => import_strings(records.column(at)),
                _ => import(records.column(at), &mut self.dictionaries[at]),
            };
            origin.convert(
                column.map_err(|error| origin.name_in(error))?,
                &self.scan.context.settings,
            )
        });
        Ok(Batch::new(columns.collect::<Result<_>>()?, rows))
    }
}

/// Imports a column. Batches that share a dictionary in the file go on sharing it.
fn import(array: &ArrayRef, last: &mut Option<(ArrayRef, ArrayRef)>) -> Result<Column> {
    let Some(dictionary) = array.as_any_dictionary_opt() else {
        return Column::from_arrow(&without_wide_decimals(array)?);
    };
    let stored = dictionary.values();
    let imported = match last.take().filter(|(seen, _)| seen.to_data().ptr_eq(&stored.to_data())) {
        Some((_, imported)) => imported,
        None => import_array(&without_wide_decimals(stored)?)?,
    };
    *last = Some((stored.clone(), imported.clone()));
    Column::from_arrow(&dictionary.with_values(imported))
}

/// Keeps Arrow from checking strings one by one, as [`import_strings`] checks them together.
fn strings_as_bytes(schema: &ArrowSchema) -> ArrowSchema {
    let field = |field: &FieldRef| match field.data_type() {
        Arrow::Utf8 => Arc::new((**field).clone().with_data_type(Arrow::Binary)),
        _ => field.clone(),
    };
    ArrowSchema::new(schema.fields().iter().map(field).collect::<Vec<_>>())
}

/// Several times as fast as Arrow's cast, which branches on each length.
fn import_strings(array: &ArrayRef) -> Result<Column> {
    let bytes = match array.as_string_opt::<i32>() {
        Some(strings) => strings.clone().into(),
        None => array.as_binary::<i32>().clone(),
    };
    let strings = views::between_offsets(&bytes);
    strings.map(Column::flat).ok_or_else(|| Error::data("a string is not UTF-8"))
}

//! Parquet files of metadata, such as checkpoints, as Rust values.

use firesteel_core::{BATCH_ROWS, Batch, Flow, Result, Schema};
use firesteel_encoders::{Encoder, encode_batch, from_record_batch, schema_of};
use firesteel_plan::{Attribute, Named};

use crate::{Context, File, Format, FormatChoice, ParquetOptions, Request, write_stream};

const ROWS_OF_TASK: usize = 1024;

/// The rows of `files`, in order. Columns are matched by name, and a missing one is null.
pub fn decode_rows<T: Encoder + Send>(files: Vec<File>, context: &Context) -> Result<Vec<T>> {
    let schema = schema_of::<T>()?;
    let parts = fold_batches(files, &schema, context, |rows: &mut Vec<Vec<T>>, batch| {
        // A checkpoint is often one split, and building its rows costs more than reading them.
        let chunks = Vec::from_iter(batch.chunks(ROWS_OF_TASK));
        let decode = |at: usize| from_record_batch(&chunks[at].to_arrow(&schema)?);
        context.runtime.map(chunks.len(), decode).map(|decoded| rows.extend(decoded))
    })?;
    let mut rows = Vec::with_capacity(parts.iter().flatten().map(Vec::len).sum());
    parts.into_iter().flatten().for_each(|mut part| rows.append(&mut part));
    Ok(rows)
}

/// For each split of `files` in order, what `add` makes of its batches. Those have the columns `schema`.
pub fn fold_batches<T: Default + Send>(
    files: Vec<File>,
    schema: &Schema,
    context: &Context,
    add: impl Fn(&mut T, Batch) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let column = |(value, field)| Named { value, output: Attribute::from(field) };
    let request = Request::new(schema.clone(), schema.iter().enumerate().map(column).collect());
    let splits = ParquetOptions::new().scan(files.clone(), request, context)?;
    context.runtime.map(splits.partitions(), |split| {
        let (mut part, file) = (T::default(), &files[splits.split(split).file]);
        _ = splits.reader().read(split, &mut |batch| {
            add(&mut part, batch).map(|()| Flow::More).map_err(|error| error.within(file))
        })?;
        Ok(part)
    })
}

/// A Parquet file of those columns of `rows` that are `wanted`.
pub fn encode_rows<T: Encoder>(
    rows: impl Iterator<Item = T>,
    wanted: impl Fn(&str) -> bool,
    context: &Context,
) -> Result<Vec<u8>> {
    let (all, mut rows) = (schema_of::<T>()?, rows.peekable());
    let kept = Vec::from_iter((0..all.len()).filter(|&at| wanted(&all[at].name)));
    let mut batches = std::iter::from_fn(|| {
        rows.peek()?;
        let chunk = Vec::from_iter(rows.by_ref().take(BATCH_ROWS));
        Some(encode_batch(&chunk, &all).map(|batch| batch.project(&kept)))
    });
    let schema = Schema::from_iter(kept.iter().map(|&at| all[at].clone()));
    let format = FormatChoice { typed: Some(ParquetOptions::new().into()), ..Default::default() };
    let mut bytes = Vec::new();
    write_stream(&format, &schema, context, &mut batches, &mut bytes).map(|()| bytes)
}

//! Datasets that need no files.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use firesteel_core::{Batch, BoxError, Origin, Result, Schema};
use firesteel_encoders::{Encode, Encoder, encode_batch, schema_of};
use firesteel_exec::{MemoryTable, Sink, batch_bytes};
use firesteel_plan::table::RangeTable;
use firesteel_plan::unresolved::{Name, Relation, RelationKind};

use crate::closure::{Columns, emit_until_error, failed};
use crate::column::name_parts;
use crate::{DataFrame, Dataset, Row, Session};

/// How many rows in memory make a partition at most.
const PARTITION_ROWS: usize = 1 << 16;
/// How many rows are taken from an iterator at a time, unless they would have more bytes than this.
const CHUNK_ROWS: usize = 2 * PARTITION_ROWS;
const CHUNK_BYTES: usize = 16 << 20;
/// How many of the latest rows are encoded to judge their size. It is judged again each time that the
/// chunk has grown by this factor, or by `STEP_ROWS`.
const SAMPLE_ROWS: usize = 16;
const STEP_ROWS: usize = 2048;

type Partitions = Vec<Vec<Batch>>;

impl Session {
    /// A dataset of `rows`, which are copied into columns now, and spill if they must. They may be
    /// borrowed, and `&str` stands for `String`.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let stock: Dataset<(String, i32)> = Session::new().dataset([("tea", 3), ("jam", 5)]);
    /// ```
    #[track_caller]
    pub fn dataset<T: Encode + Sync>(
        &self,
        rows: impl IntoIterator<Item = T>,
    ) -> Dataset<T::Owned> {
        self.encode(schema_of::<T::Owned>(), rows.into_iter().map(Ok))
    }

    /// As [`dataset`](Self::dataset), from rows that may fail. The first error is the dataset's.
    #[track_caller]
    pub fn try_dataset<T: Encode + Sync, E: Into<BoxError>>(
        &self,
        rows: impl IntoIterator<Item = Result<T, E>>,
    ) -> Dataset<T::Owned> {
        let rows =
            rows.into_iter().map(|row| row.map_err(|cause| failed("try_dataset", cause.into())));
        self.encode(schema_of::<T::Owned>(), rows)
    }

    /// A dataset of so many `partitions`, each of which `open` reads by its number from zero. Each
    /// action opens them anew, on several threads or on a cluster, and keeps only a batch of each.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let pages = Session::new().dataset_from_fn(2, |page| Ok((0..2).map(move |n| format!("{page}{n}").parse::<i32>())));
    /// assert_eq!(pages.collect()?, [0, 1, 10, 11]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn dataset_from_fn<T: Encoder, E: Into<BoxError>, I: IntoIterator<Item = Result<T, E>>>(
        &self,
        partitions: usize,
        open: impl Fn(usize) -> Result<I, BoxError> + Send + Sync + 'static,
    ) -> Dataset<T> {
        const NAME: &str = "dataset_from_fn";
        self.partition_numbers(partitions).try_each_row::<false, T>(
            NAME,
            Columns::of::<T>(),
            move |number, out| {
                let mut emit = |row| {
                    out.give(row);
                    !out.is_done()
                };
                emit_until_error(open(*number.get()), &mut emit)
                    .map_err(|cause| failed(NAME, cause))
            },
        )
    }

    /// A DataFrame of `rows`, whose values must have the types of `schema`.
    #[track_caller]
    pub fn dataframe(&self, schema: Schema, rows: impl IntoIterator<Item = Row>) -> DataFrame {
        self.encode(Ok(schema), rows.into_iter().map(Ok))
    }

    /// The numbers of `range`, in a column called `id`.
    #[track_caller]
    pub fn range(&self, range: Range<i64>) -> Dataset<i64> {
        self.range_by(range.start, range.end, 1)
    }

    /// The numbers that go from `start` by `step`, and stop short of `end`.
    #[track_caller]
    pub fn range_by(&self, start: i64, end: i64, step: i64) -> Dataset<i64> {
        match RangeTable::new(start, end, step) {
            Ok(table) => self.start_from(RelationKind::Table(Arc::new(table))),
            Err(error) => Dataset::failed(self, error),
        }
    }

    /// What the view or table called `name` is now. It may be such as `sales.orders`.
    #[track_caller]
    pub fn table(&self, name: &str) -> DataFrame {
        let origin = Origin::caller();
        let bound = self.table_name(name).and_then(|name| {
            let named = Relation::new(RelationKind::Named(name.clone()), origin);
            let found = self.commands().find_relation(&name);
            if found.is_none() {
                self.analyze(&named)?;
            }
            Ok(RelationKind::Bound(named, Vec::from_iter(found.map(|rows| (name, rows)))))
        });
        match bound {
            Ok(bound) => self.start_from(bound),
            Err(error) => Dataset::failed(self, error),
        }
    }

    /// The parts of `name`, unless a temporary view has it whole.
    pub(crate) fn table_name(&self, name: &str) -> Result<Vec<Name>> {
        self.catalog().temporary(name).map_or_else(|| name_parts(name), |_| Ok(vec![name.into()]))
    }

    #[track_caller]
    pub(crate) fn start_from<T>(&self, source: RelationKind) -> Dataset<T> {
        Dataset::new(self, Relation::new(source, Origin::caller()))
    }

    /// The numbers below `count`, each in a partition of its own.
    #[track_caller]
    fn partition_numbers(&self, count: usize) -> Dataset<usize> {
        self.of_table(schema_of::<usize>().and_then(|schema| {
            let partitions = (0..count).map(|number| Ok(vec![encode_batch(&[number], &schema)?]));
            Ok(MemoryTable::new(schema.clone(), partitions.collect::<Result<_>>()?))
        }))
    }

    #[track_caller]
    fn of_table<T>(&self, table: Result<MemoryTable>) -> Dataset<T> {
        match table {
            Ok(table) => self.start_from(RelationKind::Table(Arc::new(table))),
            Err(error) => Dataset::failed(self, error),
        }
    }

    #[track_caller]
    fn encode<T: Encode + Sync>(
        &self,
        schema: Result<Schema>,
        rows: impl Iterator<Item = Result<T>>,
    ) -> Dataset<T::Owned> {
        let mut rows = rows.fuse().peekable();
        self.of_table(schema.and_then(|schema| {
            self.store(&schema, &mut || {
                let chunk = take_chunk(&mut rows, &schema)?;
                let encode = |range: Range<usize>| encode_batch(&chunk[range], &schema);
                Ok((self.encode_in_parallel(chunk.len(), &encode)?, rows.peek().is_some()))
            })
        }))
    }

    /// A table of the chunks that `next` encodes, each with whether more follow.
    fn store(
        &self,
        schema: &Schema,
        next: &mut dyn FnMut() -> Result<(Partitions, bool)>,
    ) -> Result<MemoryTable> {
        let (first, has_more) = next()?;
        if !has_more {
            return Ok(MemoryTable::new(schema.clone(), first));
        }
        let (first, next) = (Cell::new(first), RefCell::new(next));
        let push = |sink: &dyn Sink| {
            let (mut writer, mut numbers) = (sink.writer(), 0..);
            let (mut chunk, mut has_more) = (first.take(), true);
            loop {
                for (batches, number) in chunk.into_iter().zip(&mut numbers) {
                    writer.begin(number);
                    batches
                        .into_iter()
                        .try_for_each(|batch| writer.write(number, batch).map(drop))?;
                    writer.end(number)?;
                }
                if !has_more {
                    return writer.finish();
                }
                (chunk, has_more) = next.borrow_mut()()?;
            }
        };
        MemoryTable::collect(schema.clone(), &push, self.runtime())
    }

    fn encode_in_parallel(
        &self,
        rows: usize,
        encode: &(dyn Fn(Range<usize>) -> Result<Batch> + Sync),
    ) -> Result<Partitions> {
        let options = self.runtime().options();
        let share = rows.div_ceil(options.threads).min(PARTITION_ROWS).max(options.batch_rows);
        let partitions: Vec<_> = ranges(0..rows, share).collect();
        self.runtime().map(partitions.len(), |index| {
            ranges(partitions[index].clone(), options.batch_rows).map(encode).collect()
        })
    }
}

fn take_chunk<T: Encode>(
    rows: &mut impl Iterator<Item = Result<T>>,
    schema: &Schema,
) -> Result<Vec<T>> {
    let (mut chunk, mut wanted) = (Vec::new(), SAMPLE_ROWS);
    while chunk.len() < wanted {
        for row in rows.take(wanted - chunk.len()) {
            chunk.push(row?);
        }
        if chunk.len() < wanted {
            break;
        }
        let sample = encode_batch(&chunk[wanted - SAMPLE_ROWS..], schema)?;
        let fitting = CHUNK_BYTES * SAMPLE_ROWS / batch_bytes(&sample).max(1);
        wanted = fitting.min(CHUNK_ROWS).min(wanted * SAMPLE_ROWS).min(wanted + STEP_ROWS);
    }
    Ok(chunk)
}

fn ranges(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(most).map(move |start| start..start.saturating_add(most).min(rows.end))
}

//! Writes rows to a path, whole or not at all.
//!
//! Batches are gathered into pieces, in order and apart for each partition folder. Any worker may
//! encode a piece, and a series of staged files takes the encoded pieces in their order. Those get
//! their names when they are committed.

mod commit;
mod folders;
mod gather;
mod mode;
mod output;
mod parts;
mod replace;
mod series;
mod sink;
mod stream;
mod target;
mod task;
mod writeback;

use arrow::array::ArrayRef;
use firesteel_core::{Error, Result};
use firesteel_exec::{check_cancelled, io_step};
use firesteel_plan::table::WriteInput;

use self::mode::Operation;
pub use self::mode::{PartitionOverwriteMode, SaveMode};
pub(crate) use self::output::Output;
use self::parts::{Written, name_parts};
pub use self::stream::write_stream;
use self::target::Target;
use crate::storage::{Locator, Move, Stage};
use crate::table_format::Storage;
use crate::{Context, FormatChoice, Options};

/// Where and how a user asked to write.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    /// One file if it has a format's extension, and otherwise a folder.
    pub path: String,
    /// The format. Without one the extension says, and a folder gets Parquet.
    pub format: FormatChoice,
    /// What to do if the path exists.
    pub mode: SaveMode,
    /// Which partitions an overwrite replaces, unless the option `partitionOverwriteMode` says.
    pub partition_overwrite_mode: PartitionOverwriteMode,
    /// The columns whose values name folders.
    pub partition_by: Vec<String>,
    /// Some of those columns, each with the one value that all the rows have in it. An overwrite
    /// leaves the partitions with other values alone.
    pub static_partition: Vec<(String, ArrayRef)>,
    /// The columns that are `char(n)`. Their folders name one partition whatever spaces they end in.
    pub padded_columns: Vec<String>,
}

impl Destination {
    /// Checks all that can be checked without the `rows`, stages them, and commits them.
    pub fn write(&self, rows: &dyn WriteInput, context: &Context) -> Result<()> {
        let mut options = self.format.options.clone();
        let overwrite_mode = PartitionOverwriteMode::take(&mut options)?;
        let overwrite_mode = overwrite_mode.unwrap_or(self.partition_overwrite_mode);
        let (store, path) = Locator::new(&mut options).locate(&self.path)?;
        let is_partitioned = !self.partition_by.is_empty();
        let (choice, is_file) = self.format.for_output(&self.path, is_partitioned, &mut options)?;

        let mut output = Output {
            path,
            is_file,
            choice,
            options,
            schema: rows.schema().clone(),
            partition_by: self.partition_by.clone(),
            keeps_partitions: rows.has_chosen_partitions(),
        };
        let target = Target::new(store, &output, &self.padded_columns, context)?;
        output.choice.check_writable(target.folders.stored())?;
        let operation = Operation::new(self, overwrite_mode, &target.folders)?;
        let Some(plan) = target.plan(&operation, output.is_file)? else { return Ok(()) };
        output.is_file = plan.is_file;
        output.choice = output.choice.appending_to(plan.existing.as_ref());
        output.encoder(&target.folders, context)?;

        let stage = io_step("stage", || target.store.clone().stage(&target.resolved, plan.is_file));
        let mut stage = stage.map_err(|cause| target.refuse(cause))?;
        let written = write_to_stage(&self.format.options, &output, &mut *stage, rows, context)?;
        target.commit(&*stage, &operation, &plan, written)
    }
}

/// Puts new parts in the folder of `output`, with no commit, and says where they are.
pub(crate) fn write_unlisted(
    storage: &Storage,
    output: &Output,
    rows: &dyn WriteInput,
    context: &Context,
) -> Result<Vec<Move>> {
    let failed = |cause| write_error(&output.path, cause);
    let ((store, folder), folders) = (storage.locate(&output.path)?, output.folders(context)?);
    output.choice.check_writable(folders.stored())?;
    output.encoder(&folders, context)?;
    let mut stage = io_step("stage", || store.stage(&folder, false)).map_err(failed)?;
    let mut written = write_to_stage(storage.options(), output, &mut *stage, rows, context)?;
    written.retain(|task| !task.is_empty);
    let files = name_parts(written, &folder, 0, folders.stored(), &output.format()?.extension());
    stage.publish(&files).map_err(failed).map(|()| files)
}

/// Runs the query, here or in a cluster's tasks. Those reach the stage by the options `storage`.
fn write_to_stage(
    storage: &Options,
    output: &Output,
    stage: &mut dyn Stage,
    rows: &dyn WriteInput,
    context: &Context,
) -> Result<Vec<Written>> {
    let written = match rows.is_on_cluster() {
        true => task::write_in_tasks(storage, output, stage, rows, context)?,
        false => vec![output.write(stage.folder(), context, &|sink| rows.push_into(sink))?],
    };
    check_cancelled().map(|()| written)
}

/// The error of a write to `path`.
fn write_error(path: &str, cause: impl Into<firesteel_core::BoxError>) -> Error {
    Error::io(format_args!("write {path}"), cause)
}

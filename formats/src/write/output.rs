use firesteel_core::{Result, Schema};
use firesteel_exec::Sink;
use serde::{Deserialize, Serialize};

use super::Written;
use super::folders::Folders;
use super::series::Files;
use super::sink::FileSink;
use crate::storage::base_name;
use crate::{Context, Encoder, FileFormat, Format, Options};

/// About what a footer holds in memory for each column of each piece, and the least room for that.
const SUMMARY_COLUMN_BYTES: usize = 2 << 10;
const LEAST_FOOTER_BYTES: usize = 8 << 20;

/// How rows become staged files. It is plain data, so that a cluster's workers can be sent it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Output {
    /// The target, as the user spelled it.
    pub path: String,
    pub is_file: bool,
    pub choice: FileFormat,
    /// The format's options by name, which apply after those in `choice`.
    pub options: Options,
    pub schema: Schema,
    pub partition_by: Vec<String>,
    pub keeps_partitions: bool,
}

impl Output {
    pub(super) fn format(&self) -> Result<Box<dyn Format>> {
        self.choice.clone().configured(self.options.clone(), "writing")
    }

    pub(super) fn folders(&self, context: &Context) -> Result<Folders> {
        Folders::new(&self.schema, &self.partition_by, &context.settings)
    }

    /// Fails if the format cannot store the columns.
    pub(super) fn encoder(&self, folders: &Folders, context: &Context) -> Result<Box<dyn Encoder>> {
        let format = self.format()?;
        let part_name = format!("part.{}", format.extension());
        let name = if self.is_file { base_name(&self.path) } else { &part_name };
        format.encoder(folders.stored(), name, context)
    }

    /// Writes the rows that `run` sends to a sink into the local folder `stage`.
    pub(super) fn write(
        &self,
        stage: &str,
        context: &Context,
        run: &dyn Fn(&dyn Sink) -> Result<()>,
    ) -> Result<Written> {
        let folders = self.folders(context)?;
        let encoder = self.encoder(&folders, context)?;
        let footer_room = (context.runtime.options().memory_bytes / 8).max(LEAST_FOOTER_BYTES);
        let most_summaries = footer_room.div_ceil(folders.stored().len() * SUMMARY_COLUMN_BYTES);
        let files = Files::new(&*encoder, &self.path, stage, self.is_file, most_summaries);
        let keeps_partitions = self.keeps_partitions && !self.is_file;
        let sink = FileSink::new(&files, &folders, keeps_partitions, &context.runtime);
        run(&sink)?;
        let is_empty = !sink.finish(&context.runtime)?;
        Ok(Written { parts: files.finish(&context.runtime)?, is_empty })
    }
}

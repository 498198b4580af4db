use std::io::Write;
use std::path::Path;

use firesteel_catalog::Save;
use firesteel_catalog::transactional::is_jdbc;
use firesteel_core::Result;
use firesteel_encoders::Encoder;
use firesteel_exec::with_engine_stack;
use firesteel_formats::{
    Destination, FileFormat, FormatChoice, PartitionOverwriteMode, SaveMode, write_stream,
};

use super::format_methods;
use super::paths::to_text;
use crate::{DataFrame, Dataset, IntoNames};

/// Says how to write a dataset. [`Dataset::write`] makes one.
///
/// A path with a format's extension becomes one file, and any other a folder of parts. Rows keep
/// their order. The write appears whole or not at all.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until a path is given"]
pub struct DataWriter {
    rows: DataFrame,
    destination: Destination,
}

impl<T: Encoder> Dataset<T> {
    /// Starts to write the rows to files. A null in a field that is not an `Option` fails the write.
    #[track_caller]
    pub fn write(&self) -> DataWriter {
        let partition_overwrite_mode = self.session().partition_overwrite_mode();
        let format = self.session().catalog().format_choice();
        let destination =
            Destination { format, partition_overwrite_mode, ..Destination::default() };
        DataWriter { rows: self.with_null_check(), destination }
    }
}

impl DataWriter {
    /// Writes the only column, of strings, as lines of text.
    pub fn text(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("text").save(path)
    }

    /// Writes separated values.
    pub fn csv(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("csv").save(path)
    }

    /// Writes JSON Lines.
    pub fn json(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("json").save(path)
    }

    /// Writes Parquet.
    pub fn parquet(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("parquet").save(path)
    }

    /// Writes Arrow IPC files.
    pub fn ipc(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("ipc").save(path)
    }

    /// Writes to a Delta Lake table, with the feature `delta`.
    pub fn delta(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("delta").save(path)
    }

    /// Creates or appends to the Iceberg table in a folder, with the feature `iceberg`.
    pub fn iceberg(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("iceberg").save(path)
    }

    /// Writes to a `table` of the PostgreSQL database at a JDBC `url` in one transaction, with the
    /// feature `postgres`.
    pub fn jdbc(self, url: &str, table: &str) -> Result<()> {
        self.format("jdbc").option("url", url).option("dbtable", table).save("")
    }

    /// Writes to the table called `name`, and creates it if it is missing. Columns go by name.
    ///
    /// A new table is in the warehouse, unless the option `path` says where, and is Parquet by default.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// # let folder = tempfile::tempdir().unwrap();
    /// let session = Session::builder().warehouse(folder.path()).build()?;
    /// session.range(0..10).write().save_as_table("numbers")?;
    /// assert_eq!(session.table("numbers").count()?, 10);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    pub fn save_as_table(self, name: &str) -> Result<()> {
        let session = self.rows.session().clone();
        session.commands().save_as_table(&session.table_name(name)?, self.into_save())
    }

    /// Adds the rows to the table called `name`, or in the mode overwrite puts them in place of its own.
    /// Columns go by position, unless they have just the table's names.
    pub fn insert_into(self, name: &str) -> Result<()> {
        let session = self.rows.session().clone();
        session.commands().insert_into(&session.table_name(name)?, self.into_save())
    }

    /// Writes the chosen format, or else the one that the extension stands for, or else Parquet.
    pub fn save(self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(to_text(path.as_ref())?)
    }

    /// Writes the bytes of one file of the chosen format to `output`, as the rows come.
    pub fn to_writer(self, output: &mut dyn Write) -> Result<()> {
        let session = self.rows.session();
        let query = session.compile(&self.rows.relation())?;
        let mut batches = query.runtime.stream(query.physical)?;
        let format = &self.destination.format;
        let context = session.file_context();
        with_engine_stack(|| write_stream(format, &query.schema, &context, &mut batches, output))
    }

    /// Writes the chosen format to standard output. It is no error if the reader leaves early.
    pub fn print(self) -> Result<()> {
        crate::stdout::print_with(|output| self.to_writer(output))
    }

    /// Says what to do if the path exists. The default is to fail.
    pub fn mode(mut self, mode: SaveMode) -> Self {
        self.destination.mode = mode;
        self
    }

    /// Puts the rows in folders such as `year=2024`, named by their values in these columns.
    pub fn partition_by(mut self, columns: impl IntoNames) -> Self {
        self.destination.partition_by = columns.into_names();
        self
    }

    /// Says which partition folders an overwrite replaces: all, or only those that get new rows.
    ///
    /// The default is the session's `spark.sql.sources.partitionOverwriteMode`, which starts as static.
    ///
    /// ```no_run
    /// use firesteel::io::{PartitionOverwriteMode, SaveMode};
    ///
    /// let today = firesteel::Session::new().read().csv("today.csv");
    /// let writer = today.write().mode(SaveMode::Overwrite).partition_by("day");
    /// writer.partition_overwrite_mode(PartitionOverwriteMode::Dynamic).parquet("sales")?;
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    pub fn partition_overwrite_mode(mut self, mode: PartitionOverwriteMode) -> Self {
        self.destination.partition_overwrite_mode = mode;
        self
    }

    format_methods!();

    fn choice(&mut self) -> &mut FormatChoice {
        &mut self.destination.format
    }

    fn into_save(self) -> Save {
        Save { rows: self.rows.relation(), destination: self.destination }
    }

    fn save_to(self, path: String) -> Result<()> {
        let path = self.rows.session().default_fs().qualify(&path)?;
        let (session, destination) =
            (self.rows.session(), Destination { path, ..self.destination });
        let commands = session.commands();
        if is_jdbc(destination.format.name.as_deref()) {
            return commands.save_to_jdbc(Save { rows: self.rows.relation(), destination });
        }
        if let Some(format) =
            destination.format.name.clone().filter(|it| commands.is_table_format(it))
        {
            return commands
                .save_to_path(&format, Save { rows: self.rows.relation(), destination });
        }
        session.write(&self.rows.relation(), std::slice::from_ref(&destination.path), |rows| {
            destination.write(rows, &session.file_context())
        })
    }
}

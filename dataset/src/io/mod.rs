//! Reading and writing files.
//!
//! ```no_run
//! use firesteel::io::{ParquetCompression, ParquetOptions, SaveMode};
//!
//! let session = firesteel::Session::new();
//! let sales = session.read().csv("sales/*.csv");
//! let zstd = ParquetOptions::new().compression(ParquetCompression::Zstd);
//! sales.write().options(zstd).mode(SaveMode::Overwrite).partition_by("year").save("by-year")?;
//! # Ok::<(), firesteel::Error>(())
//! ```

mod no_files;
mod paths;
mod read;
mod write;

pub use firesteel_formats::{
    Compression, CsvOptions, FileFormat, IpcCompression, IpcOptions, JsonOptions,
    ParquetCompression, ParquetNanoseconds, ParquetOptions, ParseMode, PartitionOverwriteMode,
    SaveMode, TextOptions,
};

/// What a file format of your own implements. [`Session::register`](crate::Session::register) names it.
pub mod format {
    pub use firesteel_formats::{
        Context, Encoder, File, Format, Inferred, OpenFile, Options, Piece, Request, Split, Splits,
    };
}

pub use self::paths::IntoPaths;
pub use self::read::DataReader;
pub(crate) use self::read::files_read_as;
pub use self::write::DataWriter;

/// The builder methods that choose a format, for a type whose `choice()` is its `FormatChoice`.
macro_rules! format_methods {
    () => {
        /// Names the format: `text`, `csv`, `tsv`, `json`, `parquet`, `ipc`, `delta`, `iceberg` or `jdbc`.
        pub fn format(mut self, name: impl Into<String>) -> Self {
            self.choice().name = Some(name.into());
            self
        }

        /// Gives the typed options of a format, which also choose that format.
        pub fn options(mut self, options: impl Into<FileFormat>) -> Self {
            self.choice().typed = Some(options.into());
            self
        }

        /// Sets an option by Spark's name for it. An unknown name is an error.
        pub fn option(mut self, name: impl Into<String>, value: impl ToString) -> Self {
            self.choice().options.set(name, value.to_string());
            self
        }

        /// Sets several options by name.
        pub fn options_from(
            self,
            options: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
        ) -> Self {
            options.into_iter().fold(self, |builder, (name, value)| builder.option(name, value))
        }
    };
}

use format_methods;

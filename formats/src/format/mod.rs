//! What a file format implements.

mod choice;
mod notices;
mod options;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use firesteel_core::{Batch, Result, Schema};
use firesteel_exec::{Runtime, Source};
use firesteel_functions::Settings;
use firesteel_plan::table::{ExactStatistics, MemberPath, Pushdown, Statistics};
use firesteel_plan::{Expr, Named};
use firesteel_text::cells::FormatOptions;
use serde::{Deserialize, Serialize};

pub use self::choice::{CustomFormat, FileFormat, FormatChoice};
pub use self::notices::Notices;
pub use self::options::Options;
use crate::storage::File;
use crate::table_format::FieldMapping;

/// A file format with its options. Its errors about content name the file.
pub trait Format: Debug + Send + Sync {
    /// Takes the options that it knows. Whatever it leaves is refused.
    fn configure(&mut self, options: &mut Options) -> Result<()>;

    /// The columns of `files`, of which there is at least one.
    ///
    /// `wanted` are the columns of a Rust type that the rows will be read as. A format whose files
    /// state no types answers with those of them that the files have, and guesses nothing.
    fn infer(&self, files: &[File], wanted: Option<&Schema>, context: &Context)
    -> Result<Inferred>;

    /// What is cheaply known of the rows of `files`, read as `schema`.
    fn statistics(&self, _files: &[File], _schema: &Schema, _context: &Context) -> Statistics {
        Statistics::default()
    }

    /// What is certain of all the rows of each file, for a `request` that has no filters.
    fn exact_statistics(
        &self,
        _files: &[File],
        _request: &Request,
        _context: &Context,
    ) -> Option<Vec<ExactStatistics>> {
        None
    }

    /// What its scans do about the filters of their [`Request`].
    fn pushdown(&self) -> Pushdown {
        Pushdown::Unsupported
    }

    /// Whether its scans may add to [`Context::dropped`].
    fn counts_dropped(&self) -> bool {
        false
    }

    /// Cuts `files` into splits, in order, and says how to read them.
    fn scan(
        &self,
        files: Vec<File>,
        request: Request,
        context: &Context,
    ) -> Result<Box<dyn Splits>>;

    /// Says how to write rows of `schema` to files whose names end as `file_name` does.
    fn encoder(
        &self,
        schema: &Schema,
        file_name: &str,
        context: &Context,
    ) -> Result<Box<dyn Encoder>>;

    /// How the names of written parts end, such as `csv.gz`.
    fn extension(&self) -> String;
}

/// What files may know of the session that reads or writes them.
#[derive(Clone, Debug)]
pub struct Context {
    /// The threads, for work such as reading footers.
    pub runtime: Runtime,
    /// The time zone, above all.
    pub settings: Settings,
    /// Counts the malformed records that were dropped on request.
    pub dropped: Arc<AtomicU64>,
    /// Takes what a reader made of an untidy file.
    pub notices: Notices,
}

/// What a look at some files found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inferred {
    /// Their columns. A scan's schema lacks any that a partition folder hides.
    pub schema: Schema,
    /// Whatever else the format wants to know when it scans them.
    pub notes: Option<Arc<Notes>>,
}

/// What a look at some files found besides their columns.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notes {
    /// The format of each column, or why that is ambiguous, which fails a scan that reads it.
    Formats(BTreeMap<Arc<str>, Result<FormatOptions, String>>),
    /// How the types of JSON were inferred.
    Shapes {
        /// Whether only some of the records were looked at.
        is_sampled: bool,
    },
}

impl From<Schema> for Inferred {
    fn from(schema: Schema) -> Self {
        Self { schema, notes: None }
    }
}

/// What to read from each file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// All the columns. A file's own are matched to them by name, and a missing one is null.
    pub schema: Schema,
    /// What [`Format::infer`] found, unless the user gave the schema.
    pub inferred: Option<Inferred>,
    /// The columns of each batch, by their positions in `schema`. There may be none.
    pub columns: Vec<Named<usize>>,
    /// Conditions on `columns`, which a format may ignore unless its [`Format::pushdown`] is exact.
    pub filters: Vec<Expr>,
    /// The only members that are used of some structs among `columns`. The others may be null.
    pub members: Vec<MemberPath>,
    /// How many of the rows that pass are wanted. A format may give more.
    pub limit: Option<u64>,
    /// How many bytes a split should cover, if the user said.
    pub split_bytes: Option<u64>,
    /// How the files of a table format know the columns. One more column follows those in `schema`:
    /// the position of a row in its file.
    pub(crate) mappings: Option<Arc<[FieldMapping]>>,
}

impl Request {
    /// All rows of some `columns`.
    pub(crate) fn new(schema: Schema, columns: Vec<Named<usize>>) -> Self {
        let (inferred, filters, members, limit, split_bytes, mappings) = Default::default();
        Self { schema, inferred, columns, filters, members, limit, split_bytes, mappings }
    }

    /// The notes that [`Format::infer`] left.
    pub(crate) fn notes(&self) -> Option<&Notes> {
        self.inferred.as_ref()?.notes.as_deref()
    }
}

/// A source whose partitions each lie within one file. Small neighbours are read as one. If it is
/// [seekable](Source::seekable), its splits there are these partitions.
pub trait Splits: Source {
    /// Describes a partition.
    fn split(&self, partition: usize) -> Split;
}

/// A range of one file.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The file's position among those of the scan.
    pub file: usize,
    /// A number that rises from each split of the file to the next, and that no filter changes.
    pub place: u64,
    /// Roughly how many bytes it covers.
    pub bytes: u64,
}

/// Turns rows into bytes. A file is a header, any number of pieces and a footer.
///
/// Pieces are encoded on many threads at once, before their file or place in it is known.
pub trait Encoder: Send + Sync {
    /// How many rows a piece should have. Wide rows make for fewer.
    fn piece_rows(&self) -> usize;

    /// What each file starts with.
    fn header(&self) -> Result<Vec<u8>>;

    /// Encodes some rows.
    fn encode(&self, batches: &[Batch]) -> Result<Piece>;

    /// What a file ends with, given the offset and summary of each piece that has a summary.
    fn footer(&self, _pieces: Vec<(u64, Summary)>, _offset: u64) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

/// Encoded rows.
pub struct Piece {
    /// What goes into the file.
    pub bytes: Vec<u8>,
    /// What the footer needs to know of them.
    pub summary: Option<Summary>,
}

/// A note from [`Encoder::encode`] to [`Encoder::footer`].
pub type Summary = Box<dyn Any + Send>;

impl From<Vec<u8>> for Piece {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, summary: None }
    }
}

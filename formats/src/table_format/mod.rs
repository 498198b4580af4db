//! What a table format, such as Delta Lake or Iceberg, needs of files.
//!
//! Such a format keeps a log that names its Parquet files. [`Storage`] reads and writes the log,
//! [`DataFiles`] scans the files that it names, and [`DataFileWriter`] makes new ones.

mod data_files;
mod mapping;
mod overlay;
mod rows;
mod scan;
mod storage;
mod write;

use std::sync::{Arc, PoisonError, RwLock};

use jiff::tz::TimeZone;
pub use roaring::RoaringTreemap;

pub use self::data_files::{DataFile, DataFiles, FILE_NUMBER, Manifest, ROW_NUMBER, get_or_try};
pub use self::mapping::FieldMapping;
pub(crate) use self::mapping::{FieldIds, with_field_ids};
pub(crate) use self::overlay::Overlay;
pub use self::overlay::RowSelection;
pub use self::rows::{decode_rows, encode_rows, fold_batches};
pub use self::storage::{ListedFile, Storage};
pub use self::write::{DataFileWriter, WrittenFile};
use crate::Context;
pub use crate::storage::{join, unique_id};

/// What a table that outlives a query knows of its session.
#[derive(Clone, Debug)]
pub struct SessionContext {
    /// The session as it was.
    pub context: Context,
    /// Its time zone, which may change.
    pub time_zone: Arc<RwLock<TimeZone>>,
}

impl SessionContext {
    /// The session as it is now.
    pub fn now(&self) -> Context {
        let mut context = self.context.clone();
        context.settings.time_zone =
            self.time_zone.read().unwrap_or_else(PoisonError::into_inner).clone();
        context
    }
}

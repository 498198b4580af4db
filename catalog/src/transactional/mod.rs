//! What a table format such as Delta Lake implements: tables that keep their own definition and
//! versions, and run the commands that change them.

mod assignment;
mod catalog;
mod conform;
mod formats;
mod jdbc;

use firesteel_core::{Error, Result};
use firesteel_formats::Options;
use firesteel_plan::Table;
use firesteel_plan::unresolved::{Expression, Relation};
use firesteel_sql::{Alteration, Maintenance, Merge, TableDefinition};

pub use self::assignment::Policy;
pub use self::catalog::TransactionalCatalog;
pub use self::conform::{HIDDEN_PREFIX, conform};
pub use self::formats::TableFormat;
pub(crate) use self::formats::TableFormats;
pub(crate) use self::jdbc::without_password;
pub use self::jdbc::{JdbcDriver, is_jdbc};
use crate::Engine;
pub use crate::text_length::char_lengths;

/// The table at a path or in a database, which need not exist yet. Each change is one atomic commit.
pub trait TransactionalTable: Table {
    /// Its definition now. This fails if there is no table.
    fn definition(&self) -> Result<TableDefinition>;

    /// Stores rows, and creates the table if it is missing.
    fn save(&self, write: Write, engine: &dyn Engine) -> Result<()>;

    /// Whether its columns may have defaults that the definition lacks.
    fn hides_defaults(&self) -> bool {
        false
    }

    /// `MERGE`, `UPDATE` or `DELETE`.
    fn merge(&self, merge: &Merge, _engine: &dyn Engine) -> Result<()> {
        Err(Error::unsupported(format_args!("{} on {self}", merge.operation())))
    }

    /// `ALTER TABLE`, but for a change of its name or location.
    fn alter(&self, _alteration: &Alteration, _engine: &dyn Engine) -> Result<()> {
        Err(Error::unsupported(format_args!("ALTER TABLE on {self}")))
    }

    /// Runs a command on its versions or files, and gives any rows that the command shows.
    fn maintain(&self, command: &Maintenance, _engine: &dyn Engine) -> Result<Option<Relation>> {
        Err(Error::unsupported(format_args!("{} on {self}", command.operation())))
    }
}

/// Rows for a [`TransactionalTable`].
#[derive(Clone, Debug)]
pub struct Write {
    /// The rows, if there are any. Their columns go by name, and the table fills those that are missing.
    pub rows: Option<Relation>,
    /// What becomes of the table that is there.
    pub mode: WriteKind,
    /// The table to create. Without columns, it has those of the rows.
    pub definition: TableDefinition,
    /// Whether the table gains the columns that only the rows have.
    pub merges_schema: bool,
    /// How values get the types of their columns.
    pub policy: Policy,
    /// The format's own options. It refuses any that it does not know.
    pub options: Options,
}

/// What a [`Write`] does with a table that exists.
#[derive(Clone, Debug)]
pub enum WriteKind {
    /// It fails.
    Create,
    /// It does nothing.
    CreateIfMissing,
    /// It replaces the definition and the rows, and keeps the history.
    Replace,
    /// It replaces the columns and the rows, and keeps the properties too.
    OverwriteSchema,
    /// It keeps the rows.
    Append,
    /// It replaces the rows that meet a condition, as all the new ones must, or else all rows.
    Overwrite(Option<Expression>),
    /// It replaces the partitions that get new rows.
    OverwritePartitions,
}

impl Write {
    /// Takes the option `nanoseconds`, which a table format cannot keep.
    pub(crate) fn with_policy_of_options(mut self) -> Result<Self> {
        let policy = |value: &str| match &*value.to_ascii_lowercase() {
            "error" => Some(self.policy),
            "truncate" => Some(Policy::TruncatingNanoseconds),
            _ => None,
        };
        let chosen = self.options.parse(&["nanoseconds"], "error or truncate", policy)?;
        Ok(Self { policy: chosen.unwrap_or(self.policy), ..self })
    }
}

use std::sync::Arc;

use firesteel_core::Result;
use firesteel_plan::table::Catalog;
use firesteel_sql::Properties;

use super::TransactionalTable;

/// A catalog in which commands can create and change tables. Names are without the catalog's own.
pub trait TransactionalCatalog: Catalog {
    /// The format of all its tables.
    fn format(&self) -> &'static str;

    /// The table called `name`, if there is one. It serves one statement.
    fn table(&self, name: &[&str]) -> Result<Option<Arc<dyn TransactionalTable>>>;

    /// The table that a write will create as `name`, at `location` or else where the catalog chooses.
    fn new_table(
        &self,
        name: &[&str],
        location: Option<&str>,
    ) -> Result<Arc<dyn TransactionalTable>>;

    /// The names of the tables in `database`.
    fn tables(&self, database: &[&str]) -> Result<Vec<String>>;

    /// The names of its databases.
    fn databases(&self) -> Result<Vec<String>>;

    /// Makes a database, and says whether the name was free.
    fn create_database(&self, name: &[&str], properties: &Properties) -> Result<bool>;
}

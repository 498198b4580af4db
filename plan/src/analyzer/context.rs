use std::sync::Arc;

use firesteel_core::{Error, Result};
use firesteel_functions::{Function, Settings};

use crate::unresolved::{CATALOG, DATABASE, Relation};
use crate::{Plan, Recursion, Table};

/// What the analyzer may ask of a session.
pub trait AnalysisContext {
    /// The view or table called `name`, or the files of a name such as ``csv.`path` ``.
    fn relation(&self, name: &[Arc<str>]) -> Result<Option<Relation>>;

    /// What the query reads of `table`: the same [snapshot](Table::snapshot) at each call.
    fn snapshot(&self, table: &Arc<dyn Table>) -> Result<Arc<dyn Table>>;

    /// The names of the views and tables, for the error about an unknown one.
    fn relation_names(&self) -> Vec<Arc<str>>;

    /// The current catalog, and the current database in it.
    fn namespace(&self) -> Vec<Arc<str>> {
        vec![CATALOG.into(), DATABASE.into()]
    }

    /// The user's own function with this lower-case name. It hides a built-in one.
    fn function(&self, name: &str) -> Option<Arc<Function>>;

    /// A table of the rows of `plan` and of any levels that follow from them, which are computed
    /// once however often the table is scanned.
    fn computed_once(&self, _plan: Arc<Plan>, _then: Option<Recursion>) -> Result<Arc<dyn Table>> {
        Err(Error::unsupported("a recursive table"))
    }

    /// The settings of the query.
    fn settings(&self) -> &Settings;
}

use std::sync::Arc;

use firesteel_encoders::Result;
use firesteel_functions::{Function, Settings};

use crate::unresolved::Relation;

/// What the analyzer may ask of a session.
pub trait Catalog {
    /// The view or table called `name`, or the files of a name such as ``csv.`path` ``.
    fn relation(&self, name: &[Arc<str>]) -> Result<Option<Relation>>;

    /// The names of the views and tables, for the error about an unknown one.
    fn relation_names(&self) -> Vec<Arc<str>>;

    /// The user's own function with this lower-case name. It hides a built-in one.
    fn function(&self, name: &str) -> Option<Arc<Function>>;

    /// The settings of the query.
    fn settings(&self) -> &Settings;
}

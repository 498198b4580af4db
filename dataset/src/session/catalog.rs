//! The names that a session knows: its views, its tables and the user's functions.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firesteel_functions::Function;
use firesteel_plan::unresolved::{Name, Relation};

/// A session's names. They match in any letter case.
#[derive(Default)]
pub(crate) struct Catalog(Mutex<Names>);

#[derive(Default)]
struct Names {
    relations: BTreeMap<String, Entry>,
    functions: BTreeMap<String, Arc<Function>>,
}

/// A view or a table.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// The name, as it was written.
    pub name: Name,
    pub relation: Relation,
}

impl Catalog {
    pub fn get(&self, name: &str) -> Option<Entry> {
        self.names().relations.get(&name.to_lowercase()).cloned()
    }

    /// Adds an entry, in place of any of the same name.
    pub fn insert(&self, entry: Entry) {
        self.names().relations.insert(entry.name.to_lowercase(), entry);
    }

    pub fn remove(&self, name: &str) -> Option<Entry> {
        self.names().relations.remove(&name.to_lowercase())
    }

    /// All views and tables, by name.
    pub fn entries(&self) -> Vec<Entry> {
        self.names().relations.values().cloned().collect()
    }

    pub fn function(&self, name: &str) -> Option<Arc<Function>> {
        self.names().functions.get(&name.to_lowercase()).cloned()
    }

    /// Adds a function, in place of any of the same name.
    pub fn insert_function(&self, function: Arc<Function>) {
        self.names().functions.insert(function.name.to_lowercase(), function);
    }

    fn names(&self) -> MutexGuard<'_, Names> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

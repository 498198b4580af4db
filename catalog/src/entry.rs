//! A view or a table, as a session has it open.

use std::sync::Arc;

use firesteel_core::{Origin, Result};
use firesteel_plan::Table;
use firesteel_plan::unresolved::{CATALOG, Name, Relation, RelationKind};
use firesteel_sql::{CreateTable, CreateView, TableDefinition, TableName};

use crate::Cache;
use crate::transactional::TransactionalTable;
use crate::warehouse::Record;

/// A view or a table.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name, as it was written, and without that of any database of the warehouse.
    pub(crate) name: Name,
    pub(crate) relation: Relation,
    /// The keys of the entries that its SQL may look up each time that it is used.
    pub(crate) reads: Vec<Name>,
    /// Its cache, from `CACHE TABLE` on. A write may since have dropped the rows.
    pub(crate) cached: Option<Arc<Cache>>,
    pub(crate) table: Option<Arc<StoredTable>>,
    /// The table that writes go to, if it is an updatable view.
    pub(crate) base_table: Option<Arc<StoredTable>>,
    /// What SQL said of it, if it is a view.
    pub(crate) view: Option<Arc<CreateView>>,
    /// What the warehouse has of it, unless it is temporary.
    pub(crate) record: Option<Arc<Record>>,
}

/// A table, and what `CREATE TABLE` said of it.
#[derive(Debug)]
pub(crate) struct StoredTable {
    /// The statement without its query, unless SQL did not create the table.
    pub declared: Option<CreateTable>,
    pub table: Arc<dyn Table>,
    /// The same table, if it keeps its own definition.
    pub transactional: Option<Arc<dyn TransactionalTable>>,
}

impl Entry {
    /// A temporary view of `relation`.
    pub fn view(name: Name, relation: Relation) -> Self {
        Self {
            name,
            relation,
            reads: vec![],
            cached: None,
            table: None,
            base_table: None,
            view: None,
            record: None,
        }
    }

    /// A table that SQL did not create, so that all there is to know of it is its schema.
    pub fn of_table(name: Name, table: Arc<dyn Table>) -> Self {
        Self::of_stored(name, StoredTable { declared: None, table, transactional: None })
    }

    pub(crate) fn of_transactional(
        name: Name,
        declared: Option<CreateTable>,
        table: Arc<dyn TransactionalTable>,
    ) -> Self {
        let transactional = Some(table.clone());
        Self::of_stored(name, StoredTable { declared, table, transactional })
    }

    pub(crate) fn of_stored(name: Name, table: StoredTable) -> Self {
        let relation = Relation::new(RelationKind::Table(table.table.clone()), Origin::Unknown);
        Self { table: Some(Arc::new(table)), ..Self::view(name, relation) }
    }

    /// What a query reads.
    pub fn into_rows(self) -> Relation {
        let Some(cache) = self.cached else { return self.relation };
        Relation::new(RelationKind::Cached(cache.relation(), self.relation), Origin::Unknown)
    }

    /// Its name after those of its catalog and database, if it has a database.
    pub(crate) fn full_name(&self) -> TableName {
        match &self.record {
            Some(record) => {
                vec![CATALOG.into(), record.database.as_str().into(), self.name.clone()]
            }
            None => vec![self.name.clone()],
        }
    }

    /// What a session knows it by.
    pub(crate) fn key(&self) -> Name {
        key_of(&self.full_name())
    }

    pub(crate) fn transactional(&self) -> Option<&Arc<dyn TransactionalTable>> {
        self.table.as_ref().or(self.base_table.as_ref())?.transactional.as_ref()
    }
}

pub(crate) fn key_of(name: &[Name]) -> Name {
    name.join(".").to_lowercase().into()
}

impl StoredTable {
    pub(crate) fn definition(&self) -> Result<TableDefinition> {
        match (&self.transactional, &self.declared) {
            (Some(table), _) => table.definition(),
            (None, Some(declared)) => Ok(declared.definition.clone()),
            (None, None) => Ok((&self.table.schema()?).into()),
        }
    }
}

//! A table with options, as in `t VERSION AS OF 3`.

use std::sync::Arc;

use firesteel_core::{Error, Result};

use super::{Analyzer, Rows, try_map};
use crate::Table;
use crate::unresolved::{Expression, Name, Relation, RelationKind};

impl Analyzer<'_> {
    pub(super) fn with_options(
        self,
        table: &Relation,
        options: &[(Name, Expression)],
    ) -> Result<Rows> {
        let options = try_map(options, |(name, value)| {
            let constant = self.constant(value, "a table's version or option")?;
            Ok((name.clone(), constant.as_literal().cloned().unwrap_or_default()))
        })?;
        let rows = self.table(&self.table_behind(table)?.with_options(&options)?)?;
        Ok(match &*table.kind {
            RelationKind::Named(name) => rows.rename(self.full_name(name), &[]),
            _ => rows,
        })
    }

    fn table_behind(self, relation: &Relation) -> Result<Arc<dyn Table>> {
        let inner = match &*relation.kind {
            RelationKind::Table(table) => return Ok(table.clone()),
            RelationKind::Cached(_, source) => Some(source.clone()),
            RelationKind::Named(name) => self.definition(name)?,
            RelationKind::Bound(named, tables) if matches!(*named.kind, RelationKind::Named(_)) => {
                Some(tables.first().map_or(named, |(_, table)| table).clone())
            }
            // It may be an error that stands for a table.
            _ => self.relation(relation).map(|_| None)?,
        };
        let inner = inner.ok_or_else(|| {
            Error::analysis(
                "only a Delta Lake or Iceberg table has versions, and not a view of one",
            )
        })?;
        Analyzer { definitions: None, ..self.descend()? }.table_behind(&inner)
    }
}

//! `CACHE TABLE` and its kin.

use std::sync::Arc;

use firesteel_core::{Error, Origin, Result};
use firesteel_plan::unresolved::{Name, Relation};
use firesteel_sql::{CreateView, IfExists, TableName};

use super::Commands;
use crate::Cache;

impl Commands<'_> {
    /// `CACHE TABLE`.
    pub fn cache_table(
        &self,
        name: &[Name],
        query: Option<Relation>,
        tables: &[TableName],
    ) -> Result<()> {
        if let Some(query) = query {
            let (columns, comment, properties, text) = Default::default();
            let (name, if_exists, is_temporary) = (name.to_vec(), IfExists::Fail, true);
            let view = CreateView {
                name,
                if_exists,
                is_temporary,
                columns,
                comment,
                properties,
                query,
                text,
            };
            self.create_view(view, tables)?;
        }
        let entry = self.entry(name)?;
        if self.catalog.get(&entry.key()).is_none() {
            let advice = "give it a name, as in CACHE TABLE name AS SELECT ..";
            return Err(Error::analysis(format_args!(
                "`{}` cannot be cached; {advice}",
                entry.name
            )));
        } else if !entry.cached.as_ref().is_some_and(|cache| cache.has_rows()) {
            let cache = Cache::fill(self.engine, entry.relation.clone(), Origin::Unknown)?;
            self.catalog.set_cached(&entry.key(), Some(Arc::new(cache)));
        }
        Ok(())
    }

    /// `UNCACHE TABLE`.
    pub fn uncache_table(&self, name: &[Name], if_exists: bool) -> Result<()> {
        match self.entry(name) {
            Ok(entry) => self.catalog.set_cached(&entry.key(), None),
            Err(_) if if_exists => {}
            Err(unknown) => return Err(unknown),
        }
        Ok(())
    }

    /// Files are listed afresh for each query, so only cached rows can be stale.
    pub fn refresh_table(&self, name: &[Name]) -> Result<()> {
        let entry = self.entry(name)?;
        self.catalog.uncache_readers(&entry.key());
        entry.cached.map_or(Ok(()), |_| self.cache_table(name, None, &[]))
    }

    /// `CLEAR CACHE`.
    pub fn clear_cache(&self) {
        for entry in self.catalog.entries() {
            self.catalog.set_cached(&entry.key(), None);
        }
    }
}

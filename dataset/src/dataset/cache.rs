use std::sync::Arc;

use firesteel_catalog::Cache;
use firesteel_core::{Origin, Result};
use firesteel_exec::MemoryTable;

use crate::Dataset;

impl<T> Dataset<T> {
    /// Runs the query now, and gives a dataset that reads its rows from memory.
    /// Those that would take the session's cached rows past half of its budget wait on disk.
    /// On a cluster, the executors keep them.
    ///
    /// What is built on the result does not plan the steps before it again, so a loop that caches
    /// in each round does not slow down. The memory is freed with the last dataset that uses it.
    ///
    /// A write by this process to what the query read drops the rows, as
    /// [`unpersist`](Self::unpersist) does.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let squares = Session::new().range(0..100).map(|n| n * n).cache()?;
    /// assert_eq!(squares.filter(|n| n % 2 == 0).count()?, 50);
    /// assert_eq!(squares.take(3)?, [0, 1, 4]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "persist")]
    pub fn cache(&self) -> Result<Self> {
        let cache = Cache::fill(&self.session, self.relation(), Origin::caller())?;
        let relation = cache.relation();
        Ok(Self { cache: Some(Arc::new(cache)), ..Self::new(&self.session, relation) })
    }

    /// As [`cache`](Self::cache), but keeps the batches as they come, and truncates the lineage.
    ///
    /// That is quicker for rows that are read only once or twice. No later write changes them.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let evens = Session::new().range(0..5).filter(|n| n % 2 == 0).local_checkpoint()?;
    /// assert_eq!(evens.collect()?, [0, 2, 4]);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn local_checkpoint(&self) -> Result<Self> {
        let table =
            self.session.materialize(&self.relation(), MemoryTable::collect, Origin::caller())?;
        Ok(Self::new(&self.session, self.session.stored(table, &self.relation())?))
    }

    /// Frees the rows of a dataset that [`cache`](Self::cache) gave. From now on it and all that
    /// is built on it compute them anew. On any other dataset, this does nothing.
    pub fn unpersist(&self) {
        if let Some(cache) = &self.cache {
            cache.drop_rows();
        }
    }
}

//! The tables and queries of the Spark behind an `sc://` master.

use firesteel_core::Error;
use firesteel_plan::unresolved::RelationKind;

use crate::{DataFrame, Dataset, Session};

/// The first part of the names of Spark's own tables.
const CATALOG: &str = "spark";

impl Session {
    /// The rows of a statement that the cluster's Spark runs, in its own SQL and with its own
    /// tables, drivers and functions. It needs an `sc://` master.
    ///
    /// A command runs now. A query runs whenever its rows are read, and those come in no promised
    /// order. A whole table needs no query: its name is `spark.database.table`.
    ///
    /// ```no_run
    /// # use firesteel::prelude::*;
    /// let session = Session::builder().master("sc://spark:15002").build()?;
    /// session.spark_sql("select id, my_hive_udf(body) as words from logs.pages").show(20)?;
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn spark_sql(&self, statement: &str) -> DataFrame {
        let table = self.master().check().and_then(|()| match &self.master().spark {
            Some(spark) => self.runtime().supervise(|| spark.sql(statement)),
            None => Err(Error::analysis("spark_sql needs a master such as `sc://host:15002`")),
        });
        match table {
            Ok(table) => self.start_from(RelationKind::Table(table)),
            Err(error) => Dataset::failed(self, error),
        }
    }

    pub(in crate::session) fn register_spark_catalog(&self) {
        if let Some(spark) = self.master().spark.clone() {
            self.register((CATALOG, spark));
        }
    }
}

//! The commands that change a table's rows or files.

use firesteel_plan::unresolved::{CommonTable, Expression, Name, Relation};

use super::TableName;

/// `INSERT` into a table.
#[derive(Clone, Debug)]
pub struct Insert {
    /// The table.
    pub table: TableName,
    /// Whether its existing rows are replaced.
    pub overwrite: bool,
    /// The columns that a `PARTITION` clause gives a value.
    pub partition: Vec<(Name, Expression)>,
    /// Which of its existing rows are replaced, by `REPLACE WHERE`.
    pub replace_where: Option<Expression>,
    /// The target columns.
    pub columns: InsertColumns,
    /// The rows.
    pub query: Relation,
}

/// Which of a table's columns `INSERT` fills.
#[derive(Clone, Debug)]
pub enum InsertColumns {
    /// All, in order.
    All,
    /// These, in order.
    Listed(Vec<Name>),
    /// Those with the names of the query's.
    ByName,
}

/// `MERGE`. `UPDATE` and `DELETE` are merges with no source, so that no row has a match.
#[derive(Clone, Debug)]
pub struct Merge {
    /// The target.
    pub table: TableName,
    /// What the clauses call it, if not by its name.
    pub alias: Option<Name>,
    /// The source, and when one of its rows matches one of the target's.
    pub source: Option<(Relation, Expression)>,
    /// What becomes of a row is said by the first clause that applies to it.
    pub clauses: Vec<MergeClause>,
    /// Whether the target gains the source's columns that are assigned.
    pub evolves_schema: bool,
    /// The tables of a `WITH` clause before it.
    pub with: Vec<CommonTable>,
}

/// `WHEN .. THEN ..`.
#[derive(Clone, Debug)]
pub struct MergeClause {
    /// The rows that it is for.
    pub case: MergeCase,
    /// Which of those.
    pub condition: Option<Expression>,
    /// What it does.
    pub action: MergeAction,
}

/// The rows that a [`MergeClause`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeCase {
    /// Pairs of rows that match.
    Matched,
    /// The source's rows with no match. What is assigned to them is inserted.
    NotMatched,
    /// The target's rows with no match.
    NotMatchedBySource,
}

/// What a [`MergeClause`] does.
#[derive(Clone, Debug)]
pub enum MergeAction {
    /// It deletes the row.
    Delete,
    /// It gives values to columns or to their members.
    Assign(Vec<(Vec<Name>, Expression)>),
    /// It gives a value to each column in turn.
    AssignInOrder(Vec<Expression>),
    /// It gives each column the value of the source's column of that name.
    AssignAll,
}

/// A command on the versions or the files of a table.
#[derive(Clone, Debug)]
pub enum Maintenance {
    /// `OPTIMIZE`.
    Optimize {
        /// Which partitions.
        condition: Option<Expression>,
        /// The columns to cluster the rows by.
        z_order: Vec<Vec<Name>>,
    },
    /// `VACUUM`.
    Vacuum {
        /// How long unused files are kept, if not as long as the table says.
        retained_hours: Option<f64>,
        /// Whether it only lists them.
        is_dry_run: bool,
    },
    /// `RESTORE`, with the read option that names the version.
    Restore(Name, Expression),
    /// `DESCRIBE HISTORY`, of at most so many versions.
    History(Option<usize>),
    /// `DESCRIBE DETAIL`.
    Detail,
}

impl Maintenance {
    /// The keywords of its statement.
    pub fn operation(&self) -> &'static str {
        match self {
            Self::Optimize { .. } => "OPTIMIZE",
            Self::Vacuum { .. } => "VACUUM",
            Self::Restore(..) => "RESTORE",
            Self::History(_) => "DESCRIBE HISTORY",
            Self::Detail => "DESCRIBE DETAIL",
        }
    }
}

impl Merge {
    /// The keyword of its statement.
    pub fn operation(&self) -> &'static str {
        match (&self.source, self.clauses.first().map(|clause| &clause.action)) {
            (Some(_), _) => "MERGE",
            (None, Some(MergeAction::Delete)) => "DELETE",
            (None, _) => "UPDATE",
        }
    }

    /// A `DELETE` or an `UPDATE` of the rows that meet `condition`.
    pub fn without_source(
        table: TableName,
        condition: Option<Expression>,
        action: MergeAction,
    ) -> Self {
        let clauses = vec![MergeClause { case: MergeCase::NotMatchedBySource, condition, action }];
        Self { table, alias: None, source: None, clauses, evolves_schema: false, with: vec![] }
    }
}

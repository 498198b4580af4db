use std::fmt::Debug;
use std::sync::{Arc, Weak};

use firesteel_core::{Origin, Result, Schema};

use super::{
    CommonTable, Expression, LateralView, Name, Ordering, Recursive, Select, Unpivot, drop_nested,
};
use crate::analyzer::Rows;
use crate::{Attribute, CharLengths, Closures, JoinKind, Table};

/// Rows whose names are not resolved. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Relation {
    /// How the rows are made.
    pub kind: Arc<RelationKind>,
    /// Where the step was written.
    pub origin: Origin,
}

/// How the rows of a [`Relation`] are made. The first relation in a variant is its input.
#[derive(Clone, Debug)]
pub enum RelationKind {
    /// A table.
    Table(Arc<dyn Table>),
    /// The input as it is, but with columns that compare as `char(n)`s of these lengths.
    Chars(Relation, Vec<CharLengths>),
    /// Whatever the catalog or a `WITH` clause has under this name.
    Named(Vec<Name>),
    /// A table [with options](Table::with_options), whose values are constants.
    WithOptions(Relation, Vec<(Name, Expression)>),
    /// Cached rows, and the table or view that they were read from.
    Cached(Relation, Relation),
    /// Stored rows, and the relations that they were computed from.
    Stored(Relation, Lineage),
    /// A query, and what some of the catalog's names stood for when it was written.
    Bound(Relation, Vec<(Vec<Name>, Relation)>),
    /// A query, and the tables of its `WITH` clause.
    With(Relation, Vec<CommonTable>),
    /// The first rows of a recursive `WITH` table, and how the others follow.
    Recursive(Relation, Recursive),
    /// The rows of a call of `range` or of a generator.
    Function(Expression),
    /// Rows that are written out.
    Values(Vec<Vec<Expression>>),
    /// The input under a table name, and under new column names if there are any.
    Alias(Relation, Name, Vec<Name>),
    /// These columns, which may hold stars, generators, windows and aggregates of all rows.
    Project(Relation, Vec<Expression>),
    /// A SQL `SELECT`, whose input is its `FROM` and `WHERE` clauses.
    Select(Relation, Select),
    /// Each row beside those that a generator makes of it.
    LateralView(Relation, LateralView),
    /// As the right side of a join, a query that may use the left side's columns.
    Lateral(Relation),
    /// The rows where a condition is true.
    Filter(Relation, Expression),
    /// A row for each group, with its keys and then these expressions of keys and aggregates.
    Aggregate(Relation, Grouping, Vec<Expression>),
    /// A row for each group, with columns for each value of a pivot column.
    Pivot(Relation, Pivot),
    /// A row for each of some columns of each row.
    Unpivot(Relation, Unpivot),
    /// Pairs of rows.
    Join(Relation, Relation, JoinKind, JoinCondition),
    /// A set operation on two or more inputs, whose columns match by position.
    SetOperation(SetOperator, Vec<Relation>),
    /// The distinct rows.
    Distinct(Relation),
    /// The rows in order.
    Sort(Relation, Vec<Ordering>),
    /// The rows of each partition in order.
    SortWithinPartitions(Relation, Vec<Ordering>),
    /// A range of the rows.
    Limit {
        /// The rows.
        input: Relation,
        /// How many to skip, as a constant.
        offset: Option<Expression>,
        /// How many to keep after that, as a constant.
        count: Option<Expression>,
    },
    /// Random rows.
    Sample {
        /// The rows.
        input: Relation,
        /// How often a row is kept, on average.
        fraction: f64,
        /// Whether a row may be kept more than once.
        with_replacement: bool,
        /// The seed.
        seed: u64,
    },
    /// The rows in this many partitions: by the hash of the keys, or evenly if there are none.
    Repartition(Relation, usize, Vec<Expression>),
    /// The rows in at most this many partitions.
    Coalesce(Relation, usize),
    /// As [`Colocate`](crate::Colocate), by these keys and for this holder.
    Colocate(Relation, Vec<Expression>, Option<&'static str>),
    /// What users' closures make of all the columns.
    Map(Relation, Arc<dyn Closures>),
    /// A step that can only be expanded once its inputs' columns are known.
    Deferred(Vec<Relation>, Arc<dyn Deferred>),
    /// The input of a [`Deferred`] step, which the analyzer has seen already.
    Analyzed(Rows),
}

/// The relations that occur in a query. It keeps none of them alive.
#[derive(Clone, Debug, Default)]
pub struct Lineage(pub(crate) Arc<[Weak<RelationKind>]>);

/// A step such as `with_column`, `union_by_name` or `typed::<T>()`, which is shorthand for others.
pub trait Deferred: Debug + Send + Sync {
    /// Expands the step. `inputs` stand for the inputs, which are analyzed already: each may be
    /// used at most once.
    fn expand(&self, inputs: Vec<Relation>, schemas: &[Schema]) -> Result<Relation>;
}

/// What rows are grouped by.
#[derive(Clone, Debug)]
pub enum Grouping {
    /// These keys.
    Keys(Vec<Expression>),
    /// Each prefix of these keys in turn.
    Rollup(Vec<Expression>),
    /// Each subset of these keys in turn.
    Cube(Vec<Expression>),
    /// Each of these sets of keys in turn.
    Sets(Vec<Vec<Expression>>),
}

/// Turns the values of a column into columns.
#[derive(Clone, Debug)]
pub struct Pivot {
    /// The keys. Without them, every column that is not otherwise used is one.
    pub keys: Option<Vec<Expression>>,
    /// The pivot column, or several.
    pub columns: Vec<Expression>,
    /// The constants to make columns for, perhaps with aliases.
    pub values: Vec<Expression>,
    /// What to compute for each.
    pub aggregates: Vec<Expression>,
}

/// When two rows match.
#[derive(Clone, Debug)]
pub enum JoinCondition {
    /// Always.
    Always,
    /// When this is true.
    On(Expression),
    /// When they are equal in these columns, which then come first and stand once.
    Using(Vec<Name>),
    /// As `Using`, with every name that the sides share.
    Natural,
    /// A left row matches only the nearest right row that meets a comparison and the other condition.
    AsOf(Expression, Box<JoinCondition>),
}

/// A way to combine whole rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    /// Every row of every input.
    UnionAll,
    /// The distinct rows of all inputs.
    Union,
    /// Each row as often as every input has it.
    IntersectAll,
    /// The distinct rows that every input has.
    Intersect,
    /// Each row as many more times as the first input has it than the others.
    ExceptAll,
    /// The distinct rows that only the first input has.
    Except,
}

impl Relation {
    /// Makes a relation.
    pub fn new(kind: RelationKind, origin: Origin) -> Self {
        Self { kind: Arc::new(kind), origin }
    }

    /// The same rows, as a stored copy of `columns`. They are `char(n)` where those are.
    #[must_use]
    pub fn copying(self, columns: &[Attribute]) -> Self {
        if columns.iter().all(|column| column.char_lengths.is_empty()) {
            return self;
        }
        let lengths = columns.iter().map(|column| column.char_lengths.clone()).collect();
        Self::new(RelationKind::Chars(self, lengths), Origin::Unknown)
    }
}

/// A chain of steps may be too long to analyze, and must still drop without an overflow.
impl Drop for Relation {
    fn drop(&mut self) {
        // A lineage may point at it, so `get_mut` would not do.
        if Arc::strong_count(&self.kind) == 1 {
            let kind = Arc::make_mut(&mut self.kind);
            drop_nested(std::mem::replace(kind, RelationKind::Named(vec![])));
        }
    }
}

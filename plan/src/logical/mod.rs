//! The logical plan: what to compute, with every name resolved and every type known.

mod explain;
mod join;
mod walk;
mod window;

use std::sync::Arc;

use firesteel_core::Schema;
use serde::{Deserialize, Serialize};

pub use self::join::{AsOf, Comparison, Join, JoinKind, MAY_HOLD};
pub(crate) use self::walk::SEARCHES;
pub use self::window::{Frame, FrameBound, Window, WindowCall};
use crate::{Attribute, CallExpr, Closures, Expr, Named, Table};

/// A step of a query, and through its inputs all the steps before it.
///
/// Rows come in ordered partitions. Steps that look at one row at a time keep that order.
#[derive(Clone, Debug)]
pub enum Plan {
    /// Reads a table.
    Scan(Scan),
    /// Rows that are written out.
    Values(Values),
    /// Computes columns.
    Project(Project),
    /// Keeps some rows.
    Filter(Filter),
    /// Runs users' closures.
    Map(Map),
    /// Turns each row into any number of rows.
    Generate(Generate),
    /// Repeats each row, once for each grouping set.
    Expand(Expand),
    /// Folds groups of rows.
    Aggregate(Aggregate),
    /// Computes columns from neighbouring rows.
    Window(Window),
    /// Pairs the rows of two inputs.
    Join(Join),
    /// Puts inputs one after another.
    Union(Union),
    /// Orders the rows.
    Sort(Sort),
    /// Keeps a range of the rows.
    Limit(Limit),
    /// Keeps random rows.
    Sample(Sample),
    /// Redistributes the rows among other partitions.
    Repartition(Repartition),
    /// Brings rows with equal keys together.
    Colocate(Colocate),
    /// Gives rows that other steps read too.
    Reuse(Reuse),
}

/// Reads a table.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The table.
    pub table: Arc<dyn Table>,
    /// The columns to read, by their positions in the table.
    pub columns: Vec<Named<usize>>,
    /// Conditions on those columns that every row must meet. Each guards the ones after it.
    pub filters: Vec<Expr>,
    /// How many of the rows that pass all `filters` are wanted. A scan may give more, and may stop at
    /// so many only if it applies each filter exactly.
    pub limit: Option<u64>,
}

/// Rows that are written out.
#[derive(Clone, Debug)]
pub struct Values {
    /// For each row, an expression for each column.
    pub rows: Vec<Vec<Expr>>,
    /// The columns.
    pub output: Vec<Attribute>,
}

/// Computes columns.
#[derive(Clone, Debug)]
pub struct Project {
    /// The rows.
    pub input: Arc<Plan>,
    /// All the columns of the result.
    pub columns: Vec<Named<Expr>>,
}

/// Keeps the rows where a condition is true.
#[derive(Clone, Debug)]
pub struct Filter {
    /// The rows.
    pub input: Arc<Plan>,
    /// The condition.
    pub predicate: Expr,
}

/// Runs users' closures on all the columns of the input, in order.
#[derive(Clone, Debug)]
pub struct Map {
    /// The rows.
    pub input: Arc<Plan>,
    /// The closures.
    pub closures: Arc<dyn Closures>,
    /// The columns that they make.
    pub output: Vec<Attribute>,
}

/// Puts the rows that a generator makes beside the input row that they came from.
#[derive(Clone, Debug)]
pub struct Generate {
    /// The rows.
    pub input: Arc<Plan>,
    /// The generator.
    pub call: Arc<CallExpr>,
    /// Whether a row that generates nothing is kept, with nulls.
    pub outer: bool,
    /// The input's columns to keep. They come first.
    pub kept: Vec<Attribute>,
    /// The generator's columns.
    pub generated: Vec<Attribute>,
}

/// Makes a row for each projection from each input row, in no promised order.
#[derive(Clone, Debug)]
pub struct Expand {
    /// The rows.
    pub input: Arc<Plan>,
    /// For each projection, an expression for each column.
    pub projections: Vec<Vec<Expr>>,
    /// The columns.
    pub output: Vec<Attribute>,
}

/// Makes one row from each group, with its keys and then its aggregates. With no keys, there is
/// always exactly one group.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// The rows.
    pub input: Arc<Plan>,
    /// What the rows of a group have in common.
    pub keys: Vec<Named<Expr>>,
    /// What to compute of each group.
    pub aggregates: Vec<Named<AggregateCall>>,
}

/// A use of an aggregate function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AggregateCall {
    /// The function and its arguments.
    pub call: Arc<CallExpr>,
    /// Whether equal arguments count once. The optimizer turns this into plain aggregates.
    pub distinct: bool,
    /// Which rows count. The arguments are computed for those alone.
    pub filter: Option<Expr>,
}

/// Puts inputs one after another. Their columns match by position, and have equal types.
#[derive(Clone, Debug)]
pub struct Union {
    /// The inputs.
    pub inputs: Vec<Arc<Plan>>,
    /// The columns.
    pub output: Vec<Attribute>,
}

/// Orders the rows. Rows with equal keys keep their order.
#[derive(Clone, Debug)]
pub struct Sort {
    /// The rows.
    pub input: Arc<Plan>,
    /// The keys, the most significant first.
    pub keys: Vec<SortKey>,
    /// How many of the first rows to keep, which makes this a top-k.
    pub limit: Option<u64>,
    /// Whether each partition is ordered by itself.
    pub within_partitions: bool,
}

/// Something to order by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortKey {
    /// The value.
    pub expr: Expr,
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether nulls come before all values.
    pub nulls_first: bool,
}

/// Keeps a range of the rows.
#[derive(Clone, Debug)]
pub struct Limit {
    /// The rows.
    pub input: Arc<Plan>,
    /// How many to skip.
    pub offset: u64,
    /// How many to keep after that, if not all.
    pub count: Option<u64>,
}

/// Keeps random rows. The same seed and input give the same rows.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The rows.
    pub input: Arc<Plan>,
    /// How often a row is kept, on average.
    pub fraction: f64,
    /// Whether a row may be kept more than once.
    pub with_replacement: bool,
    /// The seed.
    pub seed: u64,
}

/// Redistributes the rows among other partitions.
#[derive(Clone, Debug)]
pub struct Repartition {
    /// The rows.
    pub input: Arc<Plan>,
    /// How many partitions to make, at least one.
    pub partitions: usize,
    /// Which rows go where.
    pub by: Partitioning,
}

/// Which rows go to which partition.
#[derive(Clone, Debug)]
pub enum Partitioning {
    /// Each gets a nearly equal range of the rows.
    Even {
        /// Rather than give a partition fewer rows than this, the last ones stay empty.
        min_rows: usize,
    },
    /// Rows with equal keys go to the same one.
    Hash(Vec<Expr>),
    /// Neighbouring partitions are joined. This never makes more of them.
    Coalesce,
}

/// Puts rows with equal keys next to each other in one partition, in their input order.
#[derive(Clone, Debug)]
pub struct Colocate {
    /// The rows.
    pub input: Arc<Plan>,
    /// What the rows of a group have in common.
    pub keys: Vec<Expr>,
    /// An added last column, which is true in the first row of each group.
    pub starts: Attribute,
    /// The operation that takes each group into memory, if one does. A group must then fit there.
    pub holder: Option<&'static str>,
}

/// Rows that stand in several places of a query, and are computed only once. Any one of the copies
/// runs, and the columns of the others match its own by position.
#[derive(Clone, Debug)]
pub struct Reuse {
    /// The rows.
    pub input: Arc<Plan>,
    /// The same in all those places, and in no others.
    pub number: usize,
    /// Whether the result depends on it. The rows then keep their partitions, and a cluster shares
    /// them too. Otherwise it only saves work.
    pub is_required: bool,
}

impl Plan {
    /// The columns of the result, in order. No id stands twice.
    pub fn output(&self) -> Vec<Attribute> {
        self.columns().into_iter().cloned().collect()
    }

    /// The same, borrowed from the steps that make them.
    pub fn columns(&self) -> Vec<&Attribute> {
        let mut columns = Vec::new();
        self.list_columns(&mut columns);
        columns
    }

    #[recursive::recursive]
    fn list_columns<'a>(&'a self, list: &mut Vec<&'a Attribute>) {
        fn outputs<T>(columns: &[Named<T>]) -> impl Iterator<Item = &Attribute> {
            columns.iter().map(|column| &column.output)
        }
        match self {
            Self::Values(Values { output, .. })
            | Self::Map(Map { output, .. })
            | Self::Expand(Expand { output, .. })
            | Self::Union(Union { output, .. }) => list.extend(output),
            Self::Filter(Filter { input, .. })
            | Self::Sort(Sort { input, .. })
            | Self::Limit(Limit { input, .. })
            | Self::Sample(Sample { input, .. })
            | Self::Reuse(Reuse { input, .. })
            | Self::Repartition(Repartition { input, .. }) => input.list_columns(list),
            Self::Scan(scan) => list.extend(outputs(&scan.columns)),
            Self::Project(project) => list.extend(outputs(&project.columns)),
            Self::Generate(step) => list.extend(step.kept.iter().chain(&step.generated)),
            Self::Aggregate(step) => {
                list.extend(outputs(&step.keys).chain(outputs(&step.aggregates)))
            }
            Self::Window(window) => {
                window.input.list_columns(list);
                list.extend(outputs(&window.calls));
            }
            Self::Colocate(step) => {
                step.input.list_columns(list);
                list.push(&step.starts);
            }
            Self::Join(join) => join.list_columns(list),
        }
    }

    /// The names and types of the result's columns.
    pub fn schema(&self) -> Schema {
        self.output().iter().map(Attribute::to_field).collect()
    }
}

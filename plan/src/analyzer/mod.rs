//! Turns an unresolved [`Relation`] into a typed [`Plan`], in one pass from the leaves up.
//!
//! Each relation becomes [`Rows`]: a plan, and the [`Scope`](scope::Scope) that names its columns.
//! A [`Resolver`](expression::Resolver) turns expressions into typed ones against such a scope.

mod constant;
mod context;
mod deferred;
mod dropped;
mod expression;
mod file_name;
mod join;
mod occurrences;
mod padding;
mod pivot;
mod recursion;
mod rows;
mod scope;
mod select;
mod set_operation;
mod source;
mod stacked_subqueries;
mod tables;
mod unpivot;
mod versions;

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use firesteel_core::{DataType, Error, ErrorKind, Origin, Result};

pub use self::context::AnalysisContext;
use self::deferred::Expansions;
pub use self::expression::SPECIAL_FORMS;
use self::expression::{CALL_STACK_BYTES, Clause, Outer};
use self::occurrences::Occurrences;
pub use self::recursion::Recursion;
pub use self::rows::Rows;

pub use self::scope::unknown_name;
use self::stacked_subqueries::Stacks;
use self::tables::{Computed, Definitions};
use crate::unresolved::{Expression, Lineage, Name, Relation, RelationKind};
use crate::{
    Attribute, Colocate, Expr, Limit, Map, Partitioning, Plan, Repartition, Sample, Table,
};

/// How many steps may stand on top of each other.
const MAX_DEPTH: usize = 2_000;
/// How many steps a query may have, counting a view or a DataFrame each time that it is used.
const MAX_STEPS: usize = 100_000;

/// Resolves the names of a query, checks it and works out its types.
pub fn analyze(relation: &Relation, context: &dyn AnalysisContext) -> Result<Plan> {
    let pass = |work: &Work| analyze_once(relation, context, work);
    let mut work = Work::default();
    let mut plan = pass(&work);
    if work.needs_file_name_of_stack.get() {
        work = Work { expansions: work.expansions, stacks: Stacks::None, ..Work::default() };
        plan = pass(&work);
    }
    if plan.is_err() || work.computed.into_inner().is_empty() {
        return plan;
    }
    pass(&Work {
        stacks: work.stacks.given_repeats(&work.repeated.into_inner()),
        expansions: work.expansions,
        names: work.names,
        shared: work.shared,
        has_computed: true,
        ..Work::default()
    })
}

/// The relations that `relation` is built on, as far as it can be analyzed.
pub fn lineage(relation: &Relation, context: &dyn AnalysisContext) -> Lineage {
    let work = Work::default();
    _ = analyze_once(relation, context, &work);
    work.occurrences.into_inner().lineage()
}

fn analyze_once(relation: &Relation, context: &dyn AnalysisContext, work: &Work) -> Result<Plan> {
    let analyzer = Analyzer {
        context,
        work,
        definitions: None,
        outer: None,
        depth: 0,
        is_in_level: false,
        sorted: None,
        first_input: 0,
    };
    // With room to spare, the expressions do not each allocate a stack of their own.
    let room = CALL_STACK_BYTES + (1 << 20);
    let rows = stacker::maybe_grow(room, 2 * room, || analyzer.relation(relation))?;
    Ok(Arc::unwrap_or_clone(rows.visible().plan))
}

/// What a relation can see from its place in a query.
#[derive(Clone, Copy)]
struct Analyzer<'a> {
    context: &'a dyn AnalysisContext,
    work: &'a Work,
    definitions: Option<&'a Definitions<'a>>,
    /// The enclosing query, if this is a subquery.
    outer: Option<&'a Outer<'a>>,
    depth: usize,
    /// Whether it is within the step of a recursive table, and so may differ from level to level.
    is_in_level: bool,
    /// The address of the relation whose select list is being resolved along with its order.
    sorted: Option<usize>,
    /// Where the inputs of the step at hand start in [`Occurrences::inputs`].
    first_input: usize,
}

/// How much has been analyzed. Parts are shared, so a small query can stand for a vast one.
#[derive(Default)]
struct Work {
    /// Whether the step at hand has called `input_file_name()` without having been given it.
    wants_file_name: Cell<bool>,
    /// Whether some subquery has used a column of the query around it.
    has_correlation: Cell<bool>,
    stacks: Stacks,
    /// Whether a stack of correlated subqueries has been computed apart.
    has_stack: Cell<bool>,
    /// Whether `input_file_name()` was called after that. The scan of a stack has no file names.
    needs_file_name_of_stack: Cell<bool>,
    /// The plans of the relations that occur more than once.
    repeated: RefCell<Vec<Arc<Plan>>>,
    steps: Cell<usize>,
    expressions: Cell<usize>,
    expansions: RefCell<Expansions>,
    occurrences: RefCell<Occurrences>,
    /// What each name and each range stands for. All their uses scan one table, which is how the
    /// optimizer knows them for copies.
    names: RefCell<AHashMap<Vec<Name>, Relation>>,
    ranges: RefCell<AHashMap<[i64; 3], Arc<dyn Table>>>,
    /// The tables that run as plans of their own, by the addresses of their relations.
    computed: RefCell<AHashMap<usize, Computed>>,
    /// Whether an earlier pass found such a table.
    has_computed: bool,
    /// The address of the view or `WITH` table at each use of one so far.
    uses: RefCell<Vec<usize>>,
    /// Those of them that are [computed once](Analyzer::use_of) to keep the plan small.
    shared: RefCell<AHashSet<usize>>,
}

impl Analyzer<'_> {
    #[recursive::recursive]
    fn relation(self, relation: &Relation) -> Result<Rows> {
        let first_input = self.work.occurrences.borrow().inputs.len();
        let analyzer = Self { first_input, ..self };
        let rows = analyzer.descend().and_then(|analyzer| analyzer.step(relation));
        rows.inspect(|rows| analyzer.note_occurrence(relation, rows))
            .inspect_err(|_| self.work.occurrences.borrow_mut().inputs.truncate(first_input))
            .map_err(|error| error.at(&relation.origin))
    }

    fn descend(self) -> Result<Self> {
        self.work.steps.update(|steps| steps + 1);
        let passed = if self.depth >= MAX_DEPTH {
            format!("more than {MAX_DEPTH} steps on top of each other")
        } else if self.work.steps.get() > MAX_STEPS {
            format!("more than {MAX_STEPS} steps")
        } else {
            return Ok(Self { depth: self.depth + 1, ..self });
        };
        let message = format_args!("the query has {passed}; cache a part of it");
        Err(Error::new(ErrorKind::Limit, message))
    }

    fn step(self, relation: &Relation) -> Result<Rows> {
        use RelationKind as Kind;
        match &*relation.kind {
            Kind::Table(table) => self.table(table),
            Kind::WithOptions(table, options) => self.with_options(table, options),
            Kind::Cached(rows, _) | Kind::Stored(rows, _) => self.relation(rows),
            Kind::Chars(input, lengths) => Ok(self.relation(input)?.with_char_lengths(lengths)),
            Kind::Named(name) => self.named(name),
            Kind::Bound(query, tables) => self.bound(query, tables),
            Kind::With(query, tables) => self.with(query, tables),
            Kind::Recursive(first, recursive) => self.recursive(relation, first, recursive),
            Kind::Function(call) => self.table_function(call),
            Kind::Values(rows) => self.values(rows),
            Kind::Analyzed(rows) => Ok(self.deferred_input(relation, rows)),
            Kind::Alias(input, table, columns) => self.relation(input)?.alias(table, columns),
            Kind::Select(..) => self.limiting_copies(relation, self.select(relation, &[], false)?),
            Kind::Project(..) | Kind::Aggregate(..) => self.select(relation, &[], false),
            Kind::Sort(input, keys) => {
                self.limiting_copies(relation, self.select(input, keys, false)?)
            }
            Kind::SortWithinPartitions(input, keys) => self.select(input, keys, true),
            Kind::LateralView(input, view) => {
                self.offering_file_name(self.relation(input)?, |rows| self.lateral_view(rows, view))
            }
            Kind::Lateral(query) => self.relation(query),
            Kind::Filter(input, condition) => self.relation(input)?.reaching_back(|rows| {
                self.offering_file_name(rows, |rows| {
                    let resolver = self.resolver(&rows.scope, Clause::Where);
                    let predicate = resolver.condition(condition)?;
                    Ok(rows.filter(predicate))
                })
            }),
            Kind::Pivot(input, pivot) => self.pivot(self.relation(input)?.visible(), pivot),
            Kind::Unpivot(input, unpivot) => self.unpivot(self.relation(input)?.visible(), unpivot),
            Kind::Join(left, right, kind, condition) => {
                let rows = self.join(left, right, kind, condition)?;
                match *right.kind {
                    Kind::Lateral(_) => self.limiting_copies(relation, rows),
                    _ => Ok(rows),
                }
            }
            Kind::SetOperation(operator, inputs) => self.set_operation(*operator, inputs),
            Kind::Distinct(input) => Ok(self.relation(input)?.distinct()),
            Kind::Limit { input, offset, count } => {
                let offset = offset.as_ref().map(|offset| self.row_count(offset, "OFFSET"));
                let count = count.as_ref().map(|count| self.row_count(count, "LIMIT"));
                let (offset, count) = (offset.transpose()?.unwrap_or(0), count.transpose()?);
                Ok(self.relation(input)?.then(|input| Plan::Limit(Limit { input, offset, count })))
            }
            &Kind::Sample { ref input, fraction, with_replacement, seed } => {
                check_fraction(fraction, with_replacement)?;
                let sample = |input| Sample { input, fraction, with_replacement, seed };
                Ok(self.relation(input)?.then(|input| Plan::Sample(sample(input))))
            }
            Kind::Repartition(input, partitions, keys) => {
                self.offering_file_name(self.relation(input)?, |rows| {
                    let by = match self.partition_keys(&rows, keys)? {
                        keys if keys.is_empty() => Partitioning::Even { min_rows: 0 },
                        keys => Partitioning::Hash(keys),
                    };
                    repartition(rows, *partitions, by)
                })
            }
            Kind::Coalesce(input, partitions) => {
                repartition(self.relation(input)?, *partitions, Partitioning::Coalesce)
            }
            Kind::Colocate(input, keys, holder) => {
                let rows = self.relation(input)?.visible();
                let keys = self.partition_keys(&rows, keys)?;
                let starts = Attribute::new("starts", DataType::Boolean);
                Ok(Rows::new(Plan::Colocate(Colocate {
                    input: rows.plan,
                    keys,
                    starts,
                    holder: *holder,
                })))
            }
            Kind::Map(input, closures) => Ok(Rows::new(Plan::Map(Map {
                input: self.relation(input)?.visible().plan,
                closures: closures.clone(),
                output: closures.schema().iter().map(Attribute::from).collect(),
            }))),
            Kind::Deferred(inputs, step) => self.deferred(relation, inputs, &**step),
        }
    }

    fn partition_keys(self, rows: &Rows, keys: &[Expression]) -> Result<Vec<Expr>> {
        self.resolver(&rows.scope, Clause::Other("a partitioning key")).list(keys)
    }

    /// A call of a built-in scalar function.
    fn call(self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        Expr::call(name, arguments, self.context.settings(), &Origin::Unknown)
    }

    fn cast(self, expr: Expr, to: &DataType) -> Result<Expr> {
        expr.cast(to, self.context.settings(), &Origin::Unknown)
    }
}

fn repartition(rows: Rows, partitions: usize, by: Partitioning) -> Result<Rows> {
    if partitions == 0 {
        return Err(Error::analysis("the number of partitions must be at least 1"));
    }
    Ok(rows.then(|input| Plan::Repartition(Repartition { input, partitions, by })))
}

fn check_fraction(fraction: f64, with_replacement: bool) -> Result<()> {
    let (most, range) =
        if with_replacement { (f64::MAX, "at least 0") } else { (1.0, "from 0 to 1") };
    if (0.0..=most).contains(&fraction) {
        return Ok(());
    }
    Err(Error::analysis(format_args!("a sample's fraction must be {range}, but is {fraction}")))
}

/// The type that all of `types` convert to. `what` names them in the error.
fn common_type<'t>(
    types: impl IntoIterator<Item = &'t DataType>,
    what: impl Display,
) -> Result<DataType> {
    types.into_iter().try_fold(DataType::Null, |common, next| {
        firesteel_functions::coercion::common_type(&common, next).ok_or_else(|| {
            Error::analysis(format_args!("{what} mixes {common} and {next}; cast one to the other"))
        })
    })
}

/// As [`common_type`], but a string does not convert to the type that it meets.
fn strict_common_type<'t>(
    mut types: impl Iterator<Item = &'t DataType> + Clone,
    what: impl Display,
) -> Result<DataType> {
    let common = common_type(types.clone(), &what)?;
    if common != DataType::String && types.any(|own| *own == DataType::String) {
        return Err(Error::analysis(format_args!("{what} mixes string with other types")));
    }
    Ok(common)
}

fn try_map<T, U>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    items.into_iter().map(convert).collect()
}

/// An analysis error at a place.
fn mistake(origin: &Origin, message: impl Display) -> Error {
    Error::analysis(message).at(origin)
}

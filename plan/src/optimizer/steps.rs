//! Shorthand for the steps that rules build.

use std::sync::Arc;

use firesteel_core::{DataType, Error, Result, Value};
use firesteel_functions::Kernel;

use crate::{
    Aggregate, AggregateCall, Attribute, CallExpr, Expr, Filter, Join, JoinKind, Named, Plan,
    Project, Sort, SortKey, Values,
};

/// The rows that meet all of `conditions`, which may be none.
pub(super) fn filter(input: Arc<Plan>, conditions: Vec<Expr>) -> Arc<Plan> {
    match Expr::and(conditions) {
        Some(predicate) => Arc::new(Plan::Filter(Filter { input, predicate })),
        None => input,
    }
}

pub(super) fn project(input: Arc<Plan>, columns: Vec<Named<Expr>>) -> Arc<Plan> {
    Arc::new(Plan::Project(Project { input, columns }))
}

/// Just these columns of the input, in this order.
pub(super) fn select(input: Arc<Plan>, columns: &[Attribute]) -> Arc<Plan> {
    if input.columns().into_iter().eq(columns) { input } else { project(input, passed_on(columns)) }
}

/// The columns of the input, and then `added`.
pub(super) fn append(input: Arc<Plan>, added: impl IntoIterator<Item = Named<Expr>>) -> Arc<Plan> {
    let mut columns = passed_on(&input.output());
    columns.extend(added);
    project(input, columns)
}

pub(super) fn passed_on(columns: &[Attribute]) -> Vec<Named<Expr>> {
    columns.iter().map(Named::from).collect()
}

/// Makes each of `values` the column of `output` at its position.
pub(super) fn named(
    values: impl IntoIterator<Item = Expr>,
    output: &[Attribute],
) -> Vec<Named<Expr>> {
    values.into_iter().zip(output).map(|(value, to)| Named { value, output: to.clone() }).collect()
}

pub(super) fn join(
    left: Arc<Plan>,
    right: Arc<Plan>,
    kind: JoinKind,
    conditions: Vec<Expr>,
) -> Arc<Plan> {
    let condition = Expr::and(conditions);
    Arc::new(Plan::Join(Join { left, right, kind, condition, lateral: false }))
}

/// The rows in the order of `keys`, which may be none.
pub(super) fn sort(input: Arc<Plan>, keys: Vec<SortKey>) -> Arc<Plan> {
    if keys.is_empty() {
        return input;
    }
    Arc::new(Plan::Sort(Sort { input, keys, limit: None, within_partitions: false }))
}

pub(super) fn aggregate(
    input: Arc<Plan>,
    keys: Vec<Named<Expr>>,
    aggregates: Vec<Named<AggregateCall>>,
) -> Arc<Plan> {
    Arc::new(Plan::Aggregate(Aggregate { input, keys, aggregates }))
}

/// A new column of the built-in aggregate `name` of `argument`.
pub(super) fn aggregate_call(name: &str, argument: Expr) -> Result<Named<AggregateCall>> {
    let call = Arc::new(CallExpr::operator(name, vec![argument])?);
    let output = Attribute::new(name, call.returns.clone());
    Ok(Named { value: AggregateCall { call, distinct: false, filter: None }, output })
}

impl CallExpr {
    /// What this aggregate gives for no rows.
    pub(crate) fn of_no_rows(&self) -> Result<Value> {
        let Kernel::Aggregate(kernel) = &self.kernel else {
            return Err(Error::internal(format_args!("`{self}` is not an aggregate")));
        };
        Ok(Value::read(&kernel.accumulator().finish(1)?, &self.returns, 0))
    }
}

impl AggregateCall {
    /// Takes `column` from the one row of a group that meets `filter`, if there is such a row.
    pub(crate) fn of_only_row(column: &Attribute, filter: Expr) -> Result<Self> {
        // Unlike `first`, `max` needs no order of the rows and keeps numbers as they are.
        let has_order = column.data_type.to_arrow().is_primitive()
            && column.data_type != DataType::CalendarInterval;
        let call =
            CallExpr::operator(if has_order { "max" } else { "first" }, vec![column.into()])?;
        Ok(Self { call: call.into(), distinct: false, filter: Some(filter) })
    }
}

/// A grouping key of `value`. A column keeps its id.
pub(super) fn key(value: &Expr) -> Named<Expr> {
    value.as_column().map_or_else(|| Named::new("key", value.clone()), Named::from)
}

/// A new column of the partial states of `call`.
pub(super) fn partial_state(call: &AggregateCall) -> Result<Named<AggregateCall>> {
    let fold = Arc::new(call.call.giving_state()?);
    let output = Attribute::new(format!("{}_state", fold.function.name), fold.returns.clone());
    Ok(Named { value: AggregateCall { call: fold, ..call.clone() }, output })
}

type Calls = Vec<Named<AggregateCall>>;

/// The calls that fold rows into partial states, and those that merge them into the results.
pub(super) fn in_two_phases<'a>(
    calls: impl IntoIterator<Item = &'a Named<AggregateCall>>,
) -> Result<(Calls, Calls)> {
    let phases = |Named { value, output }: &Named<AggregateCall>| {
        let fold = partial_state(value)?;
        let call = Arc::new(value.call.merging_states(Expr::from(&fold.output))?);
        let merge = AggregateCall { call, distinct: false, filter: None };
        Ok((fold, Named { value: merge, output: output.clone() }))
    };
    calls.into_iter().map(phases).collect()
}

/// The value of `result` where `has_rows`, and elsewhere what `aggregate` gives for no rows.
pub(super) fn or_empty(aggregate: &CallExpr, result: Expr, has_rows: &Expr) -> Result<Expr> {
    match aggregate.of_no_rows()? {
        Value::Null => Ok(result),
        empty => {
            let empty = Expr::literal(empty, aggregate.returns.clone());
            Expr::operator("if", [has_rows.clone(), result, empty])
        }
    }
}

pub(super) fn no_rows(output: Vec<Attribute>) -> Arc<Plan> {
    Arc::new(Plan::Values(Values { rows: Vec::new(), output }))
}

/// One row of no columns.
pub(super) fn one_row() -> Arc<Plan> {
    Arc::new(Plan::Values(Values { rows: vec![Vec::new()], output: Vec::new() }))
}

impl Join {
    /// The parts of the condition, in order.
    pub(super) fn conjuncts(&self) -> Vec<Expr> {
        self.condition.as_ref().map(Expr::conjuncts).unwrap_or_default()
    }

    /// The join with its sides exchanged, if there is such a kind. Its columns may change places.
    pub(super) fn mirrored(&self) -> Option<Self> {
        let kind = match self.kind {
            JoinKind::Inner => JoinKind::Inner,
            JoinKind::Full => JoinKind::Full,
            JoinKind::Left => JoinKind::Right,
            JoinKind::Right => JoinKind::Left,
            JoinKind::Semi => JoinKind::RightSemi,
            JoinKind::RightSemi => JoinKind::Semi,
            JoinKind::Anti => JoinKind::RightAnti,
            JoinKind::RightAnti => JoinKind::Anti,
            JoinKind::Single | JoinKind::Mark(_) | JoinKind::AsOf(_) => return None,
        };
        Some(Self { left: self.right.clone(), right: self.left.clone(), kind, ..self.clone() })
    }
}

impl JoinKind {
    /// For the left and the right side, whether a row without a match has a part in the result.
    pub fn keeps_unmatched(&self) -> [bool; 2] {
        match self {
            Self::Inner | Self::Semi | Self::RightSemi => [false, false],
            Self::Left | Self::Single | Self::Anti | Self::Mark(_) => [true, false],
            Self::Right | Self::RightAnti => [false, true],
            Self::Full => [true, true],
            Self::AsOf(as_of) => [as_of.is_outer, false],
        }
    }

    /// For the left and the right side, whether its columns come out just as they went in, and are
    /// neither dropped nor filled with nulls.
    pub(super) fn passes_on(&self) -> [bool; 2] {
        match self {
            Self::Inner => [true, true],
            Self::Left | Self::Single | Self::Semi | Self::Anti | Self::Mark(_) => [true, false],
            // A filter on the right side would change which row is the nearest.
            Self::AsOf(_) => [true, false],
            Self::Right | Self::RightSemi | Self::RightAnti => [false, true],
            Self::Full => [false, false],
        }
    }
}

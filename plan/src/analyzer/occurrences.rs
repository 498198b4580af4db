//! Where each relation occurs in a query, which tells `df.col` whose column it means.

use ahash::{AHashMap, AHashSet};
use firesteel_core::{Error, Result};

use super::scope::Scope;
use super::{Analyzer, Rows};
use crate::unresolved::Relation;
use crate::{Attribute, Expr};

/// The tree of the relations that have been analyzed. An occurrence goes by its index in `all`.
#[derive(Default)]
pub(super) struct Occurrences {
    all: Vec<Occurrence>,
    /// The inputs of the steps that are being analyzed, those of the innermost last.
    pub inputs: Vec<usize>,
    /// The occurrence that each input of a deferred step's expansion stands for, by its address.
    pub expanded: AHashMap<usize, usize>,
    /// The columns that `df.col` has found further down than an input of its step.
    pub indirect: Vec<Attribute>,
    /// How often each relation occurs, by its address.
    counts: AHashMap<usize, usize>,
}

/// A relation at one of its places in a query.
struct Occurrence {
    address: usize,
    scope: Scope,
    inputs: Vec<usize>,
    is_side_of_join: bool,
}

impl Occurrences {
    /// The columns of each occurrence that `dataset` may mean to the step whose inputs start at
    /// `first_input`, and whether it is one of these inputs.
    ///
    /// A side of a join hides the occurrences below that join, and wins over those that are no side.
    pub fn find(&self, dataset: &Relation, first_input: usize) -> Vec<(&Scope, bool)> {
        let own = &self.inputs[first_input..];
        let (mut pending, mut seen, mut found) = (vec![own], AHashSet::new(), Vec::new());
        let is_dataset = |at: usize| self.all[at].address == dataset.address();
        let is_side = |&at: &usize| is_dataset(at) && self.all[at].is_side_of_join;
        while let Some(inputs) = pending.pop() {
            let has_side = inputs.iter().any(is_side);
            for &at in inputs.iter().filter(|&&at| seen.insert(at)) {
                if is_dataset(at) {
                    found.push(at);
                } else if !has_side {
                    pending.push(&self.all[at].inputs);
                }
            }
        }
        if found.iter().any(is_side) {
            found.retain(is_side);
        }
        found.iter().map(|at| (&self.all[*at].scope, own.contains(at))).collect()
    }
}

impl Analyzer<'_> {
    /// Notes that the step at hand has made `rows`, which take the place of its inputs.
    pub(super) fn note_occurrence(self, relation: &Relation, rows: &Rows) {
        let Occurrences { all, inputs, counts, .. } = &mut *self.work.occurrences.borrow_mut();
        let (address, scope) = (relation.address(), rows.scope.clone());
        let below = inputs.splice(self.first_input.., [all.len()]).collect();
        all.push(Occurrence { address, scope, inputs: below, is_side_of_join: false });
        let count = counts.entry(address).or_default();
        *count += 1;
        if *count == 2 {
            self.work.repeated.borrow_mut().push(rows.plan.clone());
        }
    }

    /// Notes that the relation that was just analyzed is a side of a join.
    pub(super) fn note_side_of_join(self) {
        if let Some(latest) = self.work.occurrences.borrow_mut().all.last_mut() {
            latest.is_side_of_join = true;
        }
    }

    /// Resolves the condition of a join of `sides`.
    ///
    /// A cache hides the datasets below it, so `df.col` may find `df` under the other side alone.
    /// The sign of that is a condition, or a comparison in it, that has all its columns in one side.
    pub(super) fn join_condition(
        self,
        sides: [&Rows; 2],
        resolve: impl FnOnce() -> Result<Expr>,
    ) -> Result<Expr> {
        let earlier = self.work.occurrences.borrow().indirect.len();
        let condition = resolve()?;
        let indirect = self.work.occurrences.borrow_mut().indirect.split_off(earlier);
        if indirect.is_empty() {
            return Ok(condition);
        }
        let sides = sides.map(Rows::attributes);
        let compares_columns = |part: &&Expr| {
            let mut operands = ["=", "<=>", "!=", "<", "<=", ">", ">="].iter();
            let operands = operands.find_map(|operator| part.as_call(operator));
            operands.is_some_and(|all| all.iter().all(|it| !it.columns().is_empty()))
        };
        let doubtful = (condition.walk().filter(compares_columns).chain([&condition]))
            .filter(|part| part.side_among([&sides[0], &sides[1]]).is_some())
            .flat_map(Expr::columns)
            .find(|column| indirect.contains(column));
        match doubtful {
            Some(Attribute { name, .. }) => Err(Error::analysis(format_args!(
                "column `{name}` is ambiguous: its dataset is not a side of the join, and the condition compares within one side; take each column from a side itself"
            ))),
            None => Ok(condition),
        }
    }
}

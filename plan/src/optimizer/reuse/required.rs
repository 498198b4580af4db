//! The rule that keeps the copies of a subplan from disagreeing with each other.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use firesteel_core::Result;
use recursive::recursive;

use super::numbering::Numbering;
use crate::optimizer::Rewrite;
use crate::optimizer::determinism::is_nondeterministic;
use crate::{Expr, Plan, Reuse};

/// A nondeterministic subplan that stands in several places is computed once. The copies may come
/// from a `WITH` table, a view, a DataFrame or decorrelation. They are still equal here, since no
/// filter has moved yet. A sum of decimals is deterministic, so each of its copies takes its own
/// filters.
pub(in crate::optimizer) fn share_nondeterministic_subplans(plan: &Arc<Plan>) -> Rewrite {
    if plan.walk().filter(|step| is_nondeterministic(step)).nth(1).is_none() {
        return Ok(None);
    }
    let (reused, filtered) = Default::default();
    let mut sharing = Sharing { numbering: Numbering::of(plan), reused, filtered };
    sharing.find_filtered(plan, false);
    sharing.visit(plan, 1).map(Some)
}

struct Sharing {
    numbering: Numbering,
    /// The number of the `Reuse` step for each value number that has one.
    reused: AHashMap<usize, usize>,
    /// The value numbers of which some copy is under a filter that may be pushed into it.
    filtered: AHashSet<usize>,
}

impl Sharing {
    #[recursive]
    fn find_filtered(&mut self, plan: &Plan, is_filtered: bool) {
        if is_filtered {
            self.filtered.insert(self.numbering.number(plan));
        }
        for input in plan.inputs() {
            let is_filtered = match plan {
                Plan::Filter(_) => true,
                Plan::Join(_) => is_filtered || has_condition_on(plan, input),
                Plan::Limit(_) => false,
                Plan::Aggregate(step) if step.keys.is_empty() => false,
                _ => is_filtered,
            };
            self.find_filtered(input, is_filtered);
        }
    }

    /// The nearest shared step above `plan` occurs `enclosing` times. A subplan that occurs no more
    /// often than that runs once already.
    #[recursive]
    fn visit(&mut self, plan: &Arc<Plan>, enclosing: usize) -> Result<Arc<Plan>> {
        let occurrences = self.numbering.occurrences(plan);
        if occurrences <= enclosing || !self.is_shared_here(plan) {
            return plan.map_inputs(|input| self.visit(input, enclosing));
        }
        let next = self.reused.len() + 1;
        let number = *self.reused.entry(self.numbering.number(plan)).or_insert(next);
        let input = plan.map_inputs(|input| self.visit(input, occurrences))?;
        Ok(Arc::new(Plan::Reuse(Reuse { input, number, is_required: true })))
    }

    /// Whether `plan` is a nondeterministic step, under any filters and projections that all its
    /// copies have. Those are included because they leave fewer rows to keep. Under a further
    /// filter, a projection that can fail is left to each copy, to compute for just its own rows.
    fn is_shared_here(&self, mut plan: &Plan) -> bool {
        let occurrences = self.numbering.occurrences(plan);
        let is_filtered = self.filtered.contains(&self.numbering.number(plan));
        let can_fail = |step: &Plan| !step.expressions().into_iter().all(Expr::is_harmless);
        while !is_nondeterministic(plan) {
            match plan {
                Plan::Project(_) if is_filtered && can_fail(plan) => return false,
                Plan::Filter(_) | Plan::Project(_) => plan = plan.inputs()[0],
                _ => return false,
            }
        }
        self.numbering.occurrences(plan) == occurrences
    }
}

/// Whether a part of the condition of `join` uses just the columns of `input`.
fn has_condition_on(join: &Plan, input: &Plan) -> bool {
    let own = input.output();
    let mut parts = join.expressions().into_iter().flat_map(Expr::conjuncts);
    parts.any(|part| {
        let columns = part.columns();
        !columns.is_empty() && columns.iter().all(|column| own.contains(column))
    })
}

//! The rule that keeps the copies of a subplan from disagreeing with each other.

use std::sync::Arc;

use ahash::AHashMap;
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
    let mut sharing = Sharing { numbering: Numbering::of(plan), reused: AHashMap::new() };
    sharing.visit(plan, 1).map(Some)
}

struct Sharing {
    numbering: Numbering,
    /// The number of the `Reuse` step for each value number that has one.
    reused: AHashMap<usize, usize>,
}

impl Sharing {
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
    /// copies have. Those are included because they leave fewer rows to keep. A projection that can
    /// fail is left to each copy, which computes it for just the rows that it wants.
    fn is_shared_here(&self, mut plan: &Plan) -> bool {
        let occurrences = self.numbering.occurrences(plan);
        while !is_nondeterministic(plan) {
            match plan {
                Plan::Project(_) if !plan.expressions().into_iter().all(Expr::is_harmless) => {
                    return false;
                }
                Plan::Filter(_) | Plan::Project(_) => plan = plan.inputs()[0],
                _ => return false,
            }
        }
        self.numbering.occurrences(plan) == occurrences
    }
}

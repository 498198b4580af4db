//! Numbers rows in all tasks at once, as `zip_with_index` does.

use firesteel_core::Result;
use firesteel_exec::{Distribution, PhysicalPlan, Step};
use firesteel_plan::{FrameBound, WindowCall};

use super::{Cutter, Fragment, even_bounds};
use crate::program::{InletSource, Route};

impl Cutter<'_> {
    /// Cuts a window of which [`is_row_index`] holds. Each task learns how many rows those before
    /// it have, and counts on from there.
    pub(super) fn row_index(&mut self, plan: &PhysicalPlan) -> Result<Fragment> {
        let exchange = &plan.inputs[0];
        let rows = self.cut(&exchange.inputs[0])?;
        if rows.tasks() == 1 {
            return Ok(self.in_one_task(exchange, vec![rows]).then(plan));
        }
        let counted = InletSource::Counted(plan.output.len() - rows.output().len());
        let route = Route::Statistics { keys: vec![], samples: 0 };
        let numbers = even_bounds(rows.tasks(), rows.tasks());
        Ok(self.send_as(rows, route, numbers, counted, plan.output.clone()))
    }
}

/// Whether the top step of `plan` only counts all rows up to the current one, in their order.
pub(super) fn is_row_index(plan: &PhysicalPlan) -> bool {
    let Step::Window { partition_by, order_by, calls } = &plan.step else { return false };
    let counts_rows = |WindowCall { call, frame, filter, .. }: &WindowCall| {
        call.is("count")
            && call.arguments.iter().all(|it| it.as_literal().is_some_and(|it| !it.is_null()))
            && filter.is_none()
            && (&frame.start, &frame.end) == (&FrameBound::Unbounded, &FrameBound::Rows(0))
    };
    partition_by.is_empty()
        && order_by.is_empty()
        && calls.iter().all(counts_rows)
        && matches!(plan.inputs[0].step, Step::Exchange(Distribution::Single))
}

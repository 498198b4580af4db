//! Decides how closely the attempts at each stage's tasks must agree. From that follow its threads
//! and its checksum.
//!
//! On several threads, the order of the rows after a join or an aggregate varies between attempts.

use firesteel_exec::Step;
use firesteel_plan::Expr;

use super::{Sealed, steps};
use crate::Input;
use crate::checksum::Coverage;
use crate::program::{InletSource, Outlet, Route, StagePlan};

/// What another attempt at a task must send.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    /// Any right answer, since all of it goes to one receiver of which the same holds.
    Nothing,
    SameRows,
    SameOrder,
}

impl Sealed {
    /// Sets the checksum of each stage, and gives `threads` to those that can use them safely.
    pub(crate) fn prepare_for_retries(&mut self, threads: usize) {
        // What the stage that takes each one's output needs of its input.
        let mut demands = vec![Demand::Nothing; self.plans.len()];
        for (number, stage) in self.plans.iter_mut().enumerate().rev() {
            let demand = match (&stage.outlet, demands[number]) {
                (Outlet::Cache, _) => Demand::SameOrder,
                (_, Demand::Nothing) if is_shared_out(stage) => Demand::SameRows,
                (_, demand) => demand,
            };
            let demand = match demand {
                Demand::SameRows if !is_indifferent_to_order(stage) => Demand::SameOrder,
                demand => demand,
            };
            let may_vary = threads > 1 && demand != Demand::SameOrder;
            stage.threads = if may_vary { threads } else { 1 };
            stage.coverage = coverage(stage, demand, may_vary);
            for input in &self.stages[number].inputs {
                if let Input::Stage(earlier) = input {
                    demands[*earlier] = demand;
                }
            }
        }
    }
}

/// Whether several receivers get parts of a task's output, and so may see different attempts.
fn is_shared_out(stage: &StagePlan) -> bool {
    matches!(&stage.outlet, Outlet::Exchange { receivers, .. } if receivers.tasks().len() > 1)
}

/// Whether it sends the same rows to each receiver, in whatever order its steps see them.
fn is_indifferent_to_order(stage: &StagePlan) -> bool {
    let Outlet::Exchange { route, .. } = &stage.outlet else { return false };
    let routes_by_value = match route {
        // A key such as `rand(1)` goes by a row's position.
        Route::Hash { keys, .. } => !keys.iter().any(Expr::is_volatile),
        other => matches!(other, Route::Broadcast | Route::Merge | Route::Copies),
    };
    // Spark's tables may change, so what is made of their rows always needs a checksum.
    routes_by_value
        && !stage.inlets.iter().any(|inlet| matches!(inlet.from, InletSource::Table { .. }))
        && stage.branches.iter().flat_map(|it| steps::walk(&it.plan)).all(steps::is_commutative)
}

fn coverage(stage: &StagePlan, demand: Demand, may_vary: bool) -> Coverage {
    let sends_states =
        stage.branches.iter().any(|it| matches!(it.plan.step, Step::PartialAggregate { .. }));
    match &stage.outlet {
        Outlet::Cache => Coverage::Order,
        _ if demand == Demand::Nothing => Coverage::Nothing,
        // Which rows a state stands for depends on the threads. No closure runs in such a stage,
        // but one may have made its input.
        _ if may_vary && sends_states => Coverage::Inputs,
        // Samples are taken by position.
        Outlet::Exchange { route: Route::Statistics { .. }, .. } => Coverage::Order,
        _ => Coverage::Rows,
    }
}

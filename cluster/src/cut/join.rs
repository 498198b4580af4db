//! Chooses between a broadcast join and a shuffled hash join.

use firesteel_core::{DataType, Result};
use firesteel_exec::{JoinKey, PhysicalPlan, PlannedJoin, Step};
use firesteel_plan::{Attribute, Expr, JoinKind};

use super::sizing::MOST_RECEIVED_BYTES;
use super::{Cutter, Fragment, even_bounds};
use crate::program::{InletSource, Route};

/// How many times more a probe side must cost than the job that tests whether it is needed.
const MIN_SPARED_COST: f64 = 16.0;

impl Cutter<'_> {
    pub(super) fn join(
        &mut self,
        plan: &PhysicalPlan,
        join: &PlannedJoin,
        left: Fragment,
        right: Fragment,
    ) -> Result<Fragment> {
        // No task that has only some of the left rows can tell that a right row has no match.
        let may_copy = !marks_right(&join.kind);
        if may_copy && self.is_cheap_to_repeat(&right) {
            return Ok(left.then_with(plan, Some(right)));
        }
        if may_copy && (join.keys.is_empty() || is_worth_copying(&left, &right)) {
            let copy = match left.tasks() {
                1 => self.gather(right),
                _ => self.send(right, Route::Broadcast, vec![0, 1]),
            };
            return Ok(left.then_with(plan, Some(copy)));
        }
        if join.keys.is_empty() && left.tasks() > 1 {
            return self.replicated_join(plan, &join.kind, left, right);
        }
        let tasks = self.sizing.receiving_tasks(left.likely_bytes() + right.likely_bytes());
        if tasks == 1 || join.keys.is_empty() {
            return Ok(self.in_one_task(plan, vec![left, right]));
        }
        let keys = |side: fn(&JoinKey) -> &Expr| join.keys.iter().map(side).cloned().collect();
        let left = self.by_hash(left, keys(|key| &key.left), join.seed, tasks);
        let right = self.by_hash(right, keys(|key| &key.right), join.seed, tasks);
        Ok(left.then_with(plan, Some(right)).uncounted())
    }

    /// A fragment-and-replicate join that ends with build rows. Each task joins its share of `left`
    /// with all of `right`, and the build rows that it ends with meet their copies in another
    /// stage. One is unmatched if it is so in every task, and matched if it is so in any.
    fn replicated_join(
        &mut self,
        plan: &PhysicalPlan,
        kind: &JoinKind,
        mut left: Fragment,
        right: Fragment,
    ) -> Result<Fragment> {
        let (tasks, id) = (left.tasks(), Attribute::new("row_id", DataType::Int64));
        let output = and(right.output(), &id);
        let right =
            self.send_as(right, Route::BroadcastWithIds, vec![0, 1], InletSource::Stage, output);
        let mut join = PhysicalPlan { output: and(&plan.output, &id), ..plan.clone() };
        let joined = if matches!(kind, JoinKind::Right | JoinKind::Full) {
            let marker = Attribute::new("has_left", DataType::Boolean);
            let marking = appending(left.output(), Expr::boolean(true), &marker);
            left = left.then(&marking);
            join.output.push(marker.clone());
            let is_unmatched = Expr::operator("isnull", [Expr::from(&marker)])?;
            let choices = [is_unmatched, Expr::from(&id), Expr::null(&id.data_type)];
            let id_if_unmatched = Expr::operator("if", choices)?;
            let copy = Attribute::new("copy_of", DataType::Int64);
            left.then_with(&join, Some(right)).then(&appending(
                &plan.output,
                id_if_unmatched,
                &copy,
            ))
        } else {
            left.then_with(&join, Some(right))
        };
        let copies =
            InletSource::Copies { needed: if *kind == JoinKind::RightSemi { 1 } else { tasks } };
        let numbers = even_bounds(tasks, tasks);
        Ok(self.send_as(joined, Route::Copies, numbers, copies, plan.output.clone()))
    }

    /// Whether the join has no rows because its build side has none. The test is a job, so it only
    /// runs if the probe side costs far more.
    pub(super) fn is_surely_empty(
        &self,
        plan: &PhysicalPlan,
        join: &PlannedJoin,
        sides: &[Fragment],
    ) -> Result<bool> {
        let [left, right] = [0, 1].map(|side| self.sizing.cost(&sides[side]));
        let may_pay = !join.kind.keeps_unmatched()[0] && left >= MIN_SPARED_COST * right;
        Ok(may_pay && sides[1].is_repeatable && (self.is_empty)(&plan.inputs[1])?)
    }

    /// Whether recomputing the rows in each task is cheaper than a stage that broadcasts them.
    fn is_cheap_to_repeat(&self, rows: &Fragment) -> bool {
        rows.is_one_task_in_all() && rows.is_repeatable && self.sizing.is_light(rows.work)
    }
}

/// Whether broadcasting `right` moves fewer bytes than shuffling both sides, even if no filter
/// drops a row of it. A wrong guess only makes tasks spill, since the rows bypass the driver.
fn is_worth_copying(left: &Fragment, right: &Fragment) -> bool {
    let bytes = right.most_bytes();
    bytes <= MOST_RECEIVED_BYTES && bytes * left.tasks() as f64 <= left.likely_bytes() + bytes
}

/// A step that gives `columns`, and then `value` as the column `added`.
fn appending(columns: &[Attribute], value: Expr, added: &Attribute) -> PhysicalPlan {
    let values = columns.iter().map(Expr::from).chain([value]).collect();
    PhysicalPlan::new(Step::Project(vec![values]), vec![], and(columns, added))
}

fn and(columns: &[Attribute], added: &Attribute) -> Vec<Attribute> {
    columns.iter().chain([added]).cloned().collect()
}

fn marks_right(kind: &JoinKind) -> bool {
    matches!(kind, JoinKind::Right | JoinKind::Full | JoinKind::RightSemi | JoinKind::RightAnti)
}

//! The rule for expressions that only a projection should compute.

use std::sync::Arc;

use super::{Rewrite, steps};
use crate::{Expr, Named, Plan};

/// A step that groups or orders rows may compute a key several times, so a projection first fixes
/// each volatile value. It also computes those that may be very large, since it does that a few rows at
/// a time. The arguments of a window's call with a filter stay behind that guard.
pub(super) fn project_volatile_and_large_values(plan: &Arc<Plan>) -> Rewrite {
    let calls = match &**plan {
        Plan::Window(step) => &step.calls[..],
        Plan::Aggregate(_) | Plan::Sort(_) | Plan::Repartition(_) | Plan::Colocate(_) => &[],
        _ => return Ok(None),
    };
    let filtered = calls.iter().filter(|call| call.value.filter.is_some());
    let guarded = filtered.flat_map(|call| &call.value.call.arguments);
    let mut fixed = Vec::new();
    let step = plan.map_expressions(|expr| {
        let is_large = || expr.amplifies() && !matches!(**plan, Plan::Aggregate(_) | Plan::Sort(_));
        if !(expr.is_volatile() || is_large())
            || guarded.clone().any(|argument| argument.is_same(expr))
        {
            return Ok(expr.clone());
        }
        let column = Named::new(expr.to_string(), expr.clone());
        fixed.push(column.clone());
        Ok(Expr::Column(column.output))
    })?;
    Ok((!fixed.is_empty()).then(|| {
        let input = steps::append(plan.inputs()[0].clone(), fixed);
        steps::select(step.with_inputs([input]), &plan.output())
    }))
}

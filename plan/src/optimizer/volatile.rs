//! The rule for expressions that may give another value each time.

use std::sync::Arc;

use super::{Rewrite, steps};
use crate::{Expr, Named, Plan};

/// A step that groups or orders rows may compute a key several times, so a projection first fixes
/// each volatile value. The arguments of an aggregate with a filter stay behind that guard.
pub(super) fn fix_volatile_values(plan: &Arc<Plan>) -> Rewrite {
    let calls: Vec<_> = match &**plan {
        Plan::Aggregate(step) => {
            step.aggregates.iter().map(|a| (&a.value.call, &a.value.filter)).collect()
        }
        Plan::Window(step) => step.calls.iter().map(|a| (&a.value.call, &a.value.filter)).collect(),
        Plan::Sort(_) | Plan::Repartition(_) | Plan::Colocate(_) => Vec::new(),
        _ => return Ok(None),
    };
    let guarded =
        calls.iter().filter(|(_, filter)| filter.is_some()).flat_map(|(call, _)| &call.arguments);
    let mut fixed = Vec::new();
    let step = plan.map_expressions(|expr| {
        if !expr.is_volatile() || guarded.clone().any(|argument| argument.is_same(expr)) {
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

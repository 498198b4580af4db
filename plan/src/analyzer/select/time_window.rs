//! `GROUP BY window(time, '5 minutes')`, whose key is a generator.
//!
//! The generator runs below the grouping, and the calls give way to its column.

use std::borrow::Cow;

use firesteel_encoders::{Result, same_name};

use crate::analyzer::expression::Clause;
use crate::analyzer::{Analyzer, Rows, mistake};
use crate::unresolved::{Expression, ExpressionKind, GroupBy, Grouping, Select};

const WINDOW: &str = "window";

impl Analyzer<'_> {
    /// Adds the column `window` to `rows` if a key asks for it.
    pub(super) fn add_time_window(
        self,
        rows: Rows,
        select: &mut Cow<'_, Select>,
        grouping: &mut Option<Grouping>,
    ) -> Result<Rows> {
        let keys = match (&select.group_by, &*grouping) {
            (Some(GroupBy::Keys(keys)), _) | (_, Some(Grouping::Keys(keys))) => &keys[..],
            _ => &[],
        };
        let Some(call) = keys.iter().find_map(time_window).cloned() else { return Ok(rows) };
        let resolver = self.resolver(&rows.scope, Clause::Other("a generator's argument"));
        let generator = resolver.generator(&call, &[])?;
        let replace = |expressions: &mut [Expression]| -> Result<()> {
            for expression in expressions {
                let Some(other) = time_window(expression) else { continue };
                if resolver.generator(other, &[])?.call != generator.call {
                    return Err(mistake(&other.origin, "a query can group by only one `window`"));
                }
                *expression = with_column(expression);
            }
            Ok(())
        };
        let Select { group_by, items, .. } = select.to_mut();
        if let (Some(GroupBy::Keys(keys)), _) | (_, Some(Grouping::Keys(keys))) =
            (group_by, grouping)
        {
            replace(keys)?;
        }
        replace(items)?;
        Ok(generator.add_to(rows, None))
    }
}

/// The call of `window` that `expression` is, under any alias.
fn time_window(expression: &Expression) -> Option<&Expression> {
    match &*expression.kind {
        ExpressionKind::Alias(inner, _) => time_window(inner),
        ExpressionKind::Call(call) if same_name(call.callee.name(), WINDOW) => Some(expression),
        _ => None,
    }
}

fn with_column(expression: &Expression) -> Expression {
    let kind = match &*expression.kind {
        ExpressionKind::Alias(inner, names) => {
            ExpressionKind::Alias(with_column(inner), names.clone())
        }
        _ => ExpressionKind::Column(vec![WINDOW.into()]),
    };
    Expression::new(kind, expression.origin.clone())
}

//! Checks the defaults, the generated columns and the constraints of a new definition.

use firesteel_catalog::transactional::{Policy, conform};
use firesteel_core::{Error, Result, Schema, same_name};
use firesteel_plan::unresolved::{Name, RelationKind};
use firesteel_plan::{Expr, Plan};
use firesteel_sql::SqlExpression;

use super::step;
use crate::transaction::Transaction;

/// Gives the columns that the constraints and the generated columns read, if the definition is new.
pub(super) fn check_expressions(transaction: &Transaction<'_>) -> Result<Vec<Name>> {
    if transaction.base.as_ref().is_some_and(|base| base.config == transaction.config) {
        return Ok(Vec::new());
    }
    let table = transaction.config.definition()?;
    let nothing = step(RelationKind::Project(transaction.rows()?, vec![]));
    let filled = conform(nothing, &Schema::default(), &table, Policy::Sql)?;
    let unusable =
        |error: Error| error.within("a default, a generated column or a constraint would fail");
    transaction.engine.analyze_with_tables(&filled).map_err(unusable)?;

    let mut read = Vec::new();
    let generated =
        table.columns.iter().filter_map(|it| Some((&it.field.name, it.generated.as_ref()?)));
    for (name, rule) in generated.clone() {
        let inputs = columns_of(transaction, rule)?;
        let is_input = |other: &str| inputs.iter().any(|input| same_name(input, other));
        if let Some((other, _)) = generated.clone().find(|(other, _)| is_input(other)) {
            return Err(Error::analysis(format_args!(
                "`{name}` cannot be generated from `{other}`, which is generated too; repeat its expression"
            )));
        }
        read.extend(inputs);
    }
    for constraint in &table.constraints {
        read.extend(columns_of(transaction, &constraint.condition)?);
    }
    Ok(read)
}

/// The columns that `rule` reads. It fails unless they alone decide the value.
fn columns_of(transaction: &Transaction<'_>, rule: &SqlExpression) -> Result<Vec<Name>> {
    let value = step(RelationKind::Project(transaction.rows()?, vec![rule.expression.clone()]));
    let (plan, _) = transaction.engine.analyze_with_tables(&value)?;
    let varies = |expr: &Expr| expr.is_volatile() || matches!(expr, Expr::Subquery(_));
    let needs_more = |step: &Plan| {
        matches!(step, Plan::Aggregate(_) | Plan::Window(_))
            || step.expressions().into_iter().flat_map(Expr::walk).any(varies)
    };
    if plan.walk().any(needs_more) {
        return Err(Error::analysis(format_args!(
            "`{}` must depend on its row alone, with no subquery, window or random value",
            rule.text
        )));
    }
    let columns = plan.expressions().into_iter().flat_map(Expr::columns);
    Ok(columns.map(|column| column.to_field().name).collect())
}

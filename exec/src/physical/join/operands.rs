//! What a projection before a join computes for it: the parts of a nested loop's condition that use
//! one side, once a row and not once a pair, and keys that may be very large, a few rows at a time.

use firesteel_core::Result;
use firesteel_plan::{Attribute, Expr, Named};

use super::{PlannedJoin, Sides};

/// Replaces such parts by columns, and gives the columns that each side must add.
pub(in crate::physical) fn hoist_operands(
    join: &mut PlannedJoin,
    sides: Sides<'_>,
) -> Result<[Vec<Named<Expr>>; 2]> {
    let mut added: [Vec<Named<Expr>>; 2] = Default::default();
    let mut add = |side: usize, expr: &Expr| {
        let output = Attribute::new(expr.to_string(), expr.data_type().clone());
        added[side].push(Named { value: expr.clone(), output: output.clone() });
        Expr::Column(output)
    };
    if join.access.is_none() {
        let operands =
            join.keys.iter_mut().flat_map(|key| [(0, &mut key.left), (1, &mut key.right)]);
        for (side, operand) in operands.filter(|(_, operand)| operand.amplifies()) {
            *operand = add(side, operand);
        }
    }
    if !join.is_nested_loop() {
        return Ok(added);
    }
    let mut hoist = |expr: &Expr| {
        let side = sides.of(expr).filter(|_| matches!(expr, Expr::Call(_)) && expr.is_harmless());
        Ok(side.map(|side| add(side, expr)))
    };
    let residual = join.residual.iter().map(|part| part.replace(&mut hoist));
    join.residual = residual.collect::<Result<_>>()?;
    join.untested.clone_from(&join.residual);
    Ok(added)
}

//! Three-valued logic. An operand does not fail on a row that an earlier one has decided.

use arrow::array::{AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::not;
use firesteel_encoders::DataType::Boolean;
use firesteel_encoders::{Column, Result};

use crate::scalar::branch::Branch;
use crate::{Bound, Call, Function, LazyArguments, LazyKernel};

pub(super) fn define() -> [Function; 3] {
    [
        Function::scalar("and(a, b, ...)", |call| bind(call, Junction { decisive: false }))
            .summary("False if any operand is, or else null if any is null, or else true.")
            .example("NULL AND false", "false"),
        Function::scalar("or(a, b, ...)", |call| bind(call, Junction { decisive: true }))
            .summary("True if any operand is, or else null if any is null, or else false.")
            .example("NULL OR true", "true"),
        Function::scalar("not(condition)", |call| {
            call.takes([Boolean]).infallible().returns(Boolean, |rows| {
                Ok(Column::flat(not(rows.columns[0].flatten()?.as_boolean())?))
            })
        })
        .alias("!")
        .summary("The opposite.")
        .example("NOT true", "false"),
    ]
}

fn bind(call: &Call<'_>, junction: Junction) -> Result<Bound> {
    call.expect_count(1..)?;
    (0..call.arguments.len()).try_for_each(|index| call.expect_type(index, &Boolean))?;
    Ok(Bound::lazy(vec![Boolean; call.arguments.len()], Boolean, junction).infallible())
}

struct Junction {
    /// The value of an operand that settles the result.
    decisive: bool,
}

impl LazyKernel for Junction {
    fn evaluate(&self, arguments: &mut dyn LazyArguments) -> Result<Column> {
        let mut open = BooleanBuffer::new_set(arguments.rows());
        let mut has_no_null = open.clone();
        for index in 0..arguments.count() {
            let Some(operand) = Branch::compute(arguments, index, &open)? else { break };
            open ^= &operand.rows_that_are(self.decisive)?;
            has_no_null &= &operand.valid_rows();
        }
        let decided = !&open;
        let known = &decided | &has_no_null;
        let values = if self.decisive { decided } else { open };
        Ok(Column::flat(BooleanArray::new(values, Some(known.into()))))
    }
}

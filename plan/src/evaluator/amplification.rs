//! The functions whose results can be any number of times as large as their arguments.

use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType as Arrow, Int32Type, Int64Type};
use firesteel_core::{Column, estimated_bytes};

use crate::{CallExpr, Expr};

const FUNCTIONS: [&str; 6] = ["repeat", "space", "lpad", "rpad", "array_repeat", "sequence"];

impl Expr {
    /// Whether it calls such a function for each row. A step that computes it for a whole batch or
    /// partition may then need any amount of memory.
    pub fn amplifies(&self) -> bool {
        self.walk().any(|part| FUNCTIONS.iter().any(|name| part.as_call(name).is_some()))
            && !self.columns().is_empty()
    }
}

/// About how many bytes `call` would make of its flat or constant `arguments`, if it is such a
/// function.
pub(super) fn predicted_bytes(call: &CallExpr, arguments: &[Column]) -> Option<usize> {
    let bytes = match (&*call.function.name, arguments) {
        ("space", [count]) | ("lpad" | "rpad", [_, count, ..]) => total(count)?,
        ("repeat", [text, count]) => {
            let views = text.values().as_string_view_opt()?.views();
            let lengths = views.iter().map(|view| u64::from(*view as u32));
            lengths.sum::<u64>() as f64 / views.len() as f64 * total(count)?
        }
        ("array_repeat", [value, count]) => {
            let values = value.values();
            (estimated_bytes(values) as f64 / values.len() as f64).max(4.0) * total(count)?
        }
        ("sequence", [start, stop, step @ ..]) => 8.0 * elements(start, stop, step.first())?,
        _ => return None,
    };
    Some(bytes as usize)
}

/// The sum of the `counts` that are above zero.
fn total(counts: &Column) -> Option<f64> {
    let values = counts.values().as_primitive_opt::<Int32Type>()?;
    let sum: i64 = values.iter().flatten().map(|count| i64::from(count.max(0))).sum();
    Some(sum as f64 * (counts.rows() / values.len().max(1)) as f64)
}

/// How long some sequences of integers, or of dates a day apart, are in all.
fn elements(start: &Column, stop: &Column, step: Option<&Column>) -> Option<f64> {
    let numbers = |column: &Column| {
        let values = column.values();
        let is_counted = values.data_type().is_integer() || *values.data_type() == Arrow::Date32;
        let wide = is_counted.then(|| cast(values, &Arrow::Int64).ok())??;
        let wide = wide.as_primitive::<Int64Type>().clone();
        Some(move |row: usize| {
            let at = row.min(wide.len() - 1);
            wide.is_valid(at).then(|| wide.value(at))
        })
    };
    let (rows, start, stop) = (start.rows(), numbers(start)?, numbers(stop)?);
    let step = match step {
        Some(step) => Some(numbers(step)?),
        None => None,
    };
    let length = |row| {
        let step = step.as_ref().map_or(Some(1), |step| step(row))?;
        Some(start(row)?.abs_diff(stop(row)?) as f64 / step.unsigned_abs().max(1) as f64)
    };
    Some((0..rows).filter_map(length).sum())
}

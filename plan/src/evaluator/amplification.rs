//! The functions whose results can be any number of times as large as their arguments.

use arrow::array::{Array, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType as Arrow, Int32Type, Int64Type, IntervalMonthDayNanoType, IntervalUnit,
    IntervalYearMonthType, TimeUnit,
};
use firesteel_core::{Column, estimated_bytes};

use crate::{CallExpr, Expr};

const SECONDS_PER_DAY: f64 = 86_400.0;
const DAYS_PER_MONTH: f64 = 30.0;

/// About how many bytes a function would make of its flat or constant arguments.
type Predictor = fn(&[Column]) -> Option<f64>;

fn predictor(call: &CallExpr) -> Option<Predictor> {
    Some(match &*call.function.name {
        "space" => |arguments| total(arguments.first()?),
        "lpad" | "rpad" => |arguments| total(arguments.get(1)?),
        "repeat" => |arguments| {
            let views = arguments.first()?.values().as_string_view_opt()?.views();
            let lengths = views.iter().map(|view| u64::from(*view as u32));
            Some(lengths.sum::<u64>() as f64 / views.len() as f64 * total(arguments.get(1)?)?)
        },
        "array_repeat" => |arguments| {
            let values = arguments.first()?.values();
            let each = (estimated_bytes(values) as f64 / values.len() as f64).max(4.0);
            Some(each * total(arguments.get(1)?)?)
        },
        "sequence" => |arguments| {
            Some(8.0 * elements(arguments.first()?, arguments.get(1)?, arguments.get(2))?)
        },
        _ => return None,
    })
}

impl Expr {
    /// Whether it calls such a function for each row. A step that computes it for a whole batch or
    /// partition may then need any amount of memory.
    pub fn amplifies(&self) -> bool {
        self.walk().any(|part| matches!(part, Expr::Call(call) if predictor(call).is_some()))
            && !self.columns().is_empty()
    }
}

/// About how many bytes `call` would make of its `arguments`, if it is such a function.
pub(super) fn predicted_bytes(call: &CallExpr, arguments: &[Column]) -> Option<usize> {
    predictor(call)?(arguments).map(|bytes| bytes as usize)
}

/// The sum of the `counts` that are above zero.
fn total(counts: &Column) -> Option<f64> {
    let values = counts.values().as_primitive_opt::<Int32Type>()?;
    let sum: i64 = values.iter().flatten().map(|count| i64::from(count.max(0))).sum();
    Some(sum as f64 * (counts.rows() / values.len().max(1)) as f64)
}

/// About how long some sequences are in all.
fn elements(start: &Column, stop: &Column, step: Option<&Column>) -> Option<f64> {
    let (rows, start, stop) = (start.rows(), magnitudes(start)?, magnitudes(stop)?);
    let step = step.map_or(Some(vec![Some(1.0)]), magnitudes)?;
    let length = |row: usize| {
        let at = |values: &[Option<f64>]| *values.get(row).or(values.first())?;
        let step = at(&step).filter(|&step| step != 0.0)?;
        Some(((at(&stop)? - at(&start)?) / step).abs())
    };
    Some((0..rows).filter_map(length).sum())
}

/// Integers as they are, and dates, timestamps and intervals in days. A constant has one value.
fn magnitudes(column: &Column) -> Option<Vec<Option<f64>>> {
    let values = column.values();
    let per_day = match values.data_type() {
        Arrow::Interval(IntervalUnit::YearMonth) => {
            let months = values.as_primitive::<IntervalYearMonthType>().iter();
            return Some(months.map(|it| Some(f64::from(it?) * DAYS_PER_MONTH)).collect());
        }
        Arrow::Interval(IntervalUnit::MonthDayNano) => {
            let intervals = values.as_primitive::<IntervalMonthDayNanoType>().iter();
            let days = intervals.map(|interval| {
                let interval = interval?;
                let days = f64::from(interval.months) * DAYS_PER_MONTH + f64::from(interval.days);
                Some(days + interval.nanoseconds as f64 / 1e9 / SECONDS_PER_DAY)
            });
            return Some(days.collect());
        }
        Arrow::Timestamp(unit, _) | Arrow::Duration(unit) => match unit {
            TimeUnit::Second => SECONDS_PER_DAY,
            TimeUnit::Millisecond => SECONDS_PER_DAY * 1e3,
            TimeUnit::Microsecond => SECONDS_PER_DAY * 1e6,
            TimeUnit::Nanosecond => SECONDS_PER_DAY * 1e9,
        },
        other if other.is_integer() || *other == Arrow::Date32 => 1.0,
        _ => return None,
    };
    let ticks = cast(values, &Arrow::Int64).ok()?;
    Some(ticks.as_primitive::<Int64Type>().iter().map(|it| Some(it? as f64 / per_day)).collect())
}

//! A stage of a scan's filters, as a test of the encoded values of a narrow column.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeInclusive;
use std::sync::Arc;

use firesteel_core::{DataType, Result, Value};
use firesteel_plan::Expr;
use firesteel_plan::table::{Interval, Intervals, KeyBitmap, Stage, StagedFilter};

use super::block::Packed;
use super::code_test::{CodeTest, CodeTests};
use super::narrow::Narrow;

/// What one worker knows of a stage.
pub(super) struct Condition {
    /// Whether running it on a row costs less than picking that row out.
    pub is_cheap: bool,
    /// Whether it only compares its column with constants.
    pub is_comparison: bool,
    /// The stage as a test of encoded numbers, if it is that simple.
    of_numbers: Option<Test>,
    /// The stage as a test of the codes of the last dictionary seen.
    of_codes: Option<Arc<CodeTest>>,
    /// If it is an `OR` of mostly comparisons, the filter of each branch, once that is needed.
    pub branches: Option<Vec<StagedFilter<Condition>>>,
}

/// The numbers that pass, of a narrow column. Null never does.
pub(super) enum Test {
    Within(Vec<RangeInclusive<i64>>),
    Among(Arc<dyn KeyBitmap>),
}

/// Up to this many ranges are quicker to compare with than a set is to look in.
pub(super) const MAX_RANGES: usize = 8;

impl Condition {
    /// `keys` is given if the stage passes just those values of its column.
    pub fn new(stage: &Stage, keys: Option<Arc<dyn KeyBitmap>>) -> Self {
        let is_small = |part: &Expr| match part {
            Expr::Column(column) => column.data_type.to_arrow().is_primitive(),
            other => other.data_type() != &DataType::String,
        };
        Self {
            is_cheap: stage.conditions.iter().flat_map(Expr::walk).all(is_small),
            is_comparison: Intervals::of(&stage.conditions[0]).is_some(),
            of_numbers: keys.map(Test::Among).or_else(|| ranges_of(&stage.conditions)),
            of_codes: None,
            branches: branches_of(stage).map(|_| vec![]),
        }
    }

    /// The stage as a test of encoded values, and the one of `columns` that it applies to.
    pub fn as_test<'c>(
        &self,
        stage: &Stage,
        columns: &[&'c Packed],
    ) -> Option<(&Test, &'c Narrow)> {
        let narrow = only_column(stage, columns)?;
        let test = match narrow.dictionary() {
            None => self.of_numbers.as_ref(),
            Some(values) => {
                self.of_codes.as_ref().filter(|it| Arc::ptr_eq(values, &it.values))?.get()
            }
        };
        Some((test?, narrow))
    }

    /// Notes that `rows` more rows are to be tested, which may make a test of their codes pay.
    pub fn meet(
        &mut self,
        stage: &mut Stage,
        columns: &[&Packed],
        rows: usize,
        shared: &CodeTests,
    ) -> Result<()> {
        let Some(values) = only_column(stage, columns).and_then(Narrow::dictionary) else {
            return Ok(());
        };
        self.of_codes.take_if(|it| !Arc::ptr_eq(values, &it.values));
        self.of_codes.get_or_insert_with(|| shared.of(stage, values)).meet(stage, rows)
    }
}

/// The branches of a stage that is a short `OR`, at least half of whose parts are comparisons.
pub(super) fn branches_of(stage: &Stage) -> Option<&[Expr]> {
    let ([only], true) = (&stage.conditions[..], stage.is_harmless) else { return None };
    let branches = only.as_call("or").filter(|branches| branches.len() <= MAX_RANGES)?;
    let parts = Vec::from_iter(branches.iter().flat_map(Expr::conjuncts));
    let comparisons = parts.iter().filter_map(Intervals::of).count();
    (2 * comparisons >= parts.len()).then_some(branches)
}

/// The column of a stage that may run on any values of it.
fn only_column<'c>(stage: &Stage, columns: &[&'c Packed]) -> Option<&'c Narrow> {
    let (&[place], true) = (&stage.places[..], stage.is_harmless) else { return None };
    let Packed::Narrow(narrow) = columns[place] else { return None };
    Some(narrow)
}

/// The test for comparisons of a column with constants.
fn ranges_of(conditions: &[Expr]) -> Option<Test> {
    let mut common = vec![i64::MIN..=i64::MAX];
    for condition in conditions {
        let Intervals { column, intervals } = Intervals::of(condition)?;
        let mut narrowed = vec![];
        for interval in intervals {
            let (start, end) = as_numbers(interval, &column.data_type)?.into_inner();
            let clipped = common.iter().map(|it| start.max(*it.start())..=end.min(*it.end()));
            narrowed.extend(clipped.filter(|range| !range.is_empty()));
        }
        common = Some(narrowed).filter(|ranges| ranges.len() <= MAX_RANGES)?;
    }
    Some(Test::Within(common))
}

fn as_numbers((start, end): Interval<'_>, data_type: &DataType) -> Option<RangeInclusive<i64>> {
    let number = |bound, farthest, inward| match bound {
        Unbounded => Some(farthest),
        Included(value) => as_number(value, data_type),
        Excluded(value) => as_number(value, data_type)?.checked_add(inward),
    };
    Some(number(start, i64::MIN, 1)?..=number(end, i64::MAX, -1)?)
}

/// The number that `constant` would be in a narrow column of `data_type`.
fn as_number(constant: &Value, data_type: &DataType) -> Option<i64> {
    match (constant, data_type) {
        (Value::Decimal(digits, own), DataType::Decimal { scale, .. }) if own == scale => {
            i64::try_from(*digits).ok()
        }
        (Value::Timestamp(ticks, own), DataType::Timestamp(unit))
        | (Value::TimestampNtz(ticks, own), DataType::TimestampNtz(unit)) => {
            (own == unit).then_some(*ticks)
        }
        (Value::Date(days), DataType::Date) => Some((*days).into()),
        (Value::Time(nanos), DataType::Time) | (Value::Duration(nanos), DataType::Duration) => {
            Some(*nanos)
        }
        _ => constant.as_i64().filter(|_| data_type.is_integer()),
    }
}

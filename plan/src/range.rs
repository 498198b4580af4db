use std::fmt;

use firesteel_encoders::{DataType, Error, Result, Schema};

use crate::{ColumnStatistics, Scan, ScanSpec, Statistics, Table};

/// Evenly spaced numbers, in a `bigint` column called `id`.
#[derive(Clone, Copy, Debug)]
pub struct RangeTable {
    start: i64,
    end: i64,
    step: i64,
}

impl RangeTable {
    /// The numbers that go from `start` by `step`, and stop short of `end`.
    pub fn new(start: i64, end: i64, step: i64) -> Result<Self> {
        if step == 0 {
            return Err(Error::analysis("the step of a range must not be 0"));
        }
        Ok(Self { start, end, step })
    }

    fn count(&self) -> u64 {
        if (self.start < self.end) != (self.step > 0) {
            return 0;
        }
        self.start.abs_diff(self.end).div_ceil(self.step.unsigned_abs())
    }
}

impl Table for RangeTable {
    fn schema(&self) -> Result<Schema> {
        Ok(Schema::new([("id", DataType::Int64)]))
    }

    fn statistics(&self) -> Statistics {
        let id = ColumnStatistics {
            range: Some((self.start.min(self.end).into(), self.start.max(self.end).into())),
            distinct: Some(self.count()),
            nulls: Some(0),
        };
        Statistics { rows: Some(self.count()), columns: vec![id] }
    }

    fn scan(&self, _: &Scan) -> Result<ScanSpec> {
        Ok(ScanSpec::Range { start: self.start, step: self.step, count: self.count() })
    }
}

impl fmt::Display for RangeTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "range({}, {}, {})", self.start, self.end, self.step)
    }
}

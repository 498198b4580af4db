//! The statistics that manifests keep of new files.

use std::cmp::Ordering;

use firesteel_core::Value;
use firesteel_plan::table::Zone;

use crate::manifest::{FieldSummary, Metrics};
use crate::metadata::Metadata;
use crate::types::{Field, Type};
use crate::values::{past_prefix, to_avro, truncated};

/// Bounds of strings and bytes are cut to this length, unless a property says otherwise.
const BOUND_LENGTH: usize = 16;

/// How much is kept of a column.
#[derive(Clone, Copy)]
pub(super) enum MetricsMode {
    None,
    Counts,
    /// Also bounds of at most this length.
    Bounds(usize),
}

impl MetricsMode {
    /// The mode that the table's properties give `column`.
    pub fn of(column: &Field, metadata: &Metadata) -> Self {
        let own = metadata.property(&format!("write.metadata.metrics.column.{}", column.name));
        let mode = own.or(metadata.property("write.metadata.metrics.default")).unwrap_or_default();
        match &*mode.to_ascii_lowercase() {
            _ if column.kind.data_type().is_nested() => Self::None,
            "none" => Self::None,
            "counts" => Self::Counts,
            "full" => Self::Bounds(usize::MAX),
            other => {
                let length = other.strip_prefix("truncate(").and_then(|it| it.strip_suffix(')'));
                Self::Bounds(length.and_then(|it| it.parse().ok()).unwrap_or(BOUND_LENGTH))
            }
        }
    }

    /// Adds what `zone` says of `column` in a file of so many `rows`.
    pub fn add(self, metrics: &mut Metrics, column: &Field, zone: Zone, rows: u64) {
        let Field { id, kind, .. } = column;
        let (Self::Counts | Self::Bounds(_), Some(nulls)) = (self, zone.nulls) else { return };
        metrics.values.push_number(*id, rows);
        metrics.nulls.push_number(*id, nulls);
        if kind.data_type().is_float() && !zone.may_have_nan {
            metrics.nans.push_number(*id, 0);
        }
        // Readers that are told no count of NaN may still take the bounds to cover it.
        let (Self::Bounds(length), false) = (self, zone.may_have_nan) else { return };
        let (least, greatest) = (to_avro(zone.least), to_avro(zone.greatest));
        let prefix = truncated(&greatest, length);
        let greatest = if prefix == greatest { greatest } else { past_prefix(&prefix) };
        let bounds =
            [(&mut metrics.lower, truncated(&least, length)), (&mut metrics.upper, greatest)];
        for (pairs, bound) in bounds {
            kind.bound_bytes(&bound).inspect(|bytes| pairs.push_bytes(*id, bytes));
        }
    }
}

/// The summary of one partition field, whose `values` are in Avro form and of the type `result`.
pub(super) fn summarize<'a>(
    values: impl Iterator<Item = &'a Value> + Clone,
    result: &Type,
) -> FieldSummary {
    let is_nan = |value: &Value| matches!(value, Value::Float64(number) if number.is_nan());
    let bounded = values.clone().filter(|value| !value.is_null() && !is_nan(value));
    FieldSummary {
        contains_null: values.clone().any(Value::is_null),
        contains_nan: Some(values.into_iter().any(is_nan)),
        lower: bounded.clone().min_by(compare).and_then(|least| result.bound_bytes(least)),
        upper: bounded.max_by(compare).and_then(|greatest| result.bound_bytes(greatest)),
    }
}

fn compare(a: &&Value, b: &&Value) -> Ordering {
    match (a, b) {
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Float64(a), Value::Float64(b)) => a.total_cmp(b),
        (Value::Decimal(a, _), Value::Decimal(b, _)) => a.cmp(b),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => a.cmp(b),
        _ => a.as_i64().cmp(&b.as_i64()),
    }
}

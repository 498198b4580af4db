//! Tells from partition values that a manifest or a file has no row that meets a scan's filters.
//!
//! A range of a transform's results is turned back into a zone of its source column. A bucket has no
//! such zone, so the constants of `=` and `IN` are hashed instead.

use std::ops::Bound::Included;

use firesteel_core::Value;
use firesteel_plan::table::{Intervals, Zone};
use firesteel_plan::{Attribute, Expr, Scan};

use super::{Partition, PartitionSpec, Transform};
use crate::manifest::FieldSummary;
use crate::types::{Field, Type};

/// The filters of a scan that use a column by which some spec partitions.
pub(crate) struct PartitionFilter<'a> {
    conditions: Vec<&'a Expr>,
    sources: Vec<(&'a Attribute, &'a Field)>,
}

/// What is known of one partition field in some files.
struct Range {
    /// The least and the greatest result, in Avro form.
    bounds: Option<(Value, Value)>,
    has_nulls: bool,
    has_values: bool,
    may_have_nan: bool,
}

impl<'a> PartitionFilter<'a> {
    /// The filter for a `scan` of a table with these `fields`, unless it could rule nothing out.
    pub fn new(scan: &'a Scan, fields: &'a [Field], specs: &[PartitionSpec]) -> Option<Self> {
        let is_source = |id| specs.iter().any(|spec| spec.transforms_of(id).next().is_some());
        let columns =
            scan.columns.iter().filter_map(|it| Some((&it.output, fields.get(it.value)?)));
        let sources = Vec::from_iter(columns.filter(|(_, field)| is_source(field.id)));
        let uses_source = |condition: &&Expr| {
            let used = condition.columns();
            sources.iter().any(|(column, _)| used.contains(column))
        };
        let conditions = Vec::from_iter(scan.filters.iter().filter(uses_source));
        (!conditions.is_empty()).then_some(Self { conditions, sources })
    }

    pub fn keeps_manifest(&self, spec: &PartitionSpec, summaries: &[FieldSummary]) -> bool {
        summaries.len() != spec.fields.len()
            || self.may_match(spec, |at, result| Range::of_summary(&summaries[at], result))
    }

    pub fn keeps_partition(&self, spec: &PartitionSpec, partition: &Partition) -> bool {
        self.may_match(spec, |at, _| Range::of_value(&partition.values[at]))
    }

    /// `range` is given the position of a partition field and the type of its values.
    fn may_match(&self, spec: &PartitionSpec, range: impl Fn(usize, &Type) -> Range) -> bool {
        let mut known = Vec::new();
        for &(column, Field { id, kind: source, .. }) in &self.sources {
            for (at, transform) in spec.transforms_of(*id) {
                let Some(result) = transform.result(source) else { continue };
                let range = range(at, &result);
                let zone = range.zone(transform, source);
                known.push(Known { column, source, transform, range, zone });
            }
        }
        self.conditions.iter().all(|condition| may_match(condition, &known))
    }
}

/// What one partition field says of its source column.
struct Known<'a> {
    column: &'a Attribute,
    source: &'a Type,
    transform: &'a Transform,
    range: Range,
    zone: Zone,
}

#[recursive::recursive]
fn may_match(condition: &Expr, known: &[Known<'_>]) -> bool {
    if let Some(parts) = condition.as_call("and") {
        parts.iter().all(|part| may_match(part, known))
    } else if let Some(parts) = condition.as_call("or") {
        parts.iter().any(|part| may_match(part, known))
    } else {
        known.iter().all(|known| {
            Zone::may_match(condition, &|column| (column == known.column).then_some(&known.zone))
                && known.has_bucket(condition) != Some(false)
        })
    }
}

impl Known<'_> {
    /// Whether a value that `condition` asks for is in one of the buckets, if that can be told.
    fn has_bucket(&self, condition: &Expr) -> Option<bool> {
        let (Transform::Bucket(_), Some((Value::Int64(first), Value::Int64(last)))) =
            (self.transform, &self.range.bounds)
        else {
            return None;
        };
        let wanted = Intervals::of(condition).filter(|it| it.column == self.column)?;
        for interval in wanted.intervals {
            let (Included(value), Included(end)) = interval else { return None };
            let bucket =
                self.transform.apply(self.source, value.clone()).filter(|_| value == end)?;
            if bucket.as_i64().is_some_and(|bucket| (*first..=*last).contains(&bucket)) {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// The zone of `field` in a file, as far as the file's `partition` tells.
pub(crate) fn zone_in_partition(
    field: &Field,
    spec: &PartitionSpec,
    partition: &Partition,
) -> Zone {
    let transforms = spec.transforms_of(field.id);
    let zones =
        transforms.map(|(at, it)| Range::of_value(&partition.values[at]).zone(it, &field.kind));
    zones.max_by_key(|zone| (!zone.least.is_null(), zone.nulls.is_some())).unwrap_or_default()
}

impl Range {
    fn of_value(value: &Value) -> Self {
        let may_have_nan = matches!(value, Value::Float64(number) if number.is_nan());
        let bounds = (!value.is_null() && !may_have_nan).then(|| (value.clone(), value.clone()));
        Self { bounds, has_nulls: value.is_null(), has_values: !value.is_null(), may_have_nan }
    }

    fn of_summary(summary: &FieldSummary, result: &Type) -> Self {
        let bound = |bytes: &Option<Vec<u8>>| result.bound_as_avro(bytes.as_ref()?);
        Self {
            bounds: bound(&summary.lower).zip(bound(&summary.upper)),
            has_nulls: summary.contains_null,
            // Bounds may be missing because a writer left them out.
            has_values: true,
            may_have_nan: result.data_type().is_float() && summary.contains_nan != Some(false),
        }
    }

    /// The zone of the `source` column. Its rows are counted only as far as to tell none, some and all.
    fn zone(&self, transform: &Transform, source: &Type) -> Zone {
        if matches!(transform, Transform::Void | Transform::Unknown(_)) {
            return Zone::default();
        }
        let bounds = self.bounds.clone();
        let bounds = bounds.and_then(|(first, last)| transform.source_bounds(source, first, last));
        let [least, greatest] =
            bounds.unwrap_or_default().map(|bound| source.read_avro(bound).unwrap_or_default());
        let nulls = u64::from(self.has_nulls);
        let rows = nulls + u64::from(self.has_values);
        Zone { least, greatest, nulls: Some(nulls), may_have_nan: self.may_have_nan, rows }
    }
}

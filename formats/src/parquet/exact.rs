//! The counts and bounds in a footer that are certain, and so can answer a query.

use firesteel_core::Value;
use firesteel_plan::table::{ExactStatistics, Zone};
use parquet::file::metadata::ColumnChunkMetaData;

use super::footer::Footer;
use super::zones;
use crate::columnar::{Origin, decoding};
use crate::{File, Request};

pub(super) fn of_file(file: &File, footer: &Footer, request: &Request) -> Option<ExactStatistics> {
    if file.selection().is_some() {
        return None;
    }
    let stored = &footer.columns.stored;
    Origin::check_readable(request, stored, file).ok()?;
    let mut groups = 0..footer.metadata.num_row_groups();
    let rows = groups.try_fold(0u64, |rows, group| rows.checked_add(footer.rows(group) as u64))?;
    let of_column = |origin: &Origin<'_>| match origin.position {
        None => origin.constant.map(|value| Zone::of_constant(value.clone(), rows)),
        // A conversion may fail on any row.
        Some(_) if origin.is_converted() => None,
        Some(column) => of_column(footer, column),
    };
    let columns = || Ok(Origin::of_all(request, stored, file).iter().map(of_column).collect());
    Some(ExactStatistics { rows, columns: decoding(file, columns).ok().flatten()? })
}

fn of_column(footer: &Footer, column: usize) -> Option<Zone> {
    let leaf = footer.columns.flat_leaf(column)?;
    let groups = zones::of_groups(footer, column)?.into_iter().zip(footer.metadata.row_groups());
    let zones = groups.map(|(zone, group)| certain(zone, group.column(leaf)));
    let zones = zones.filter(|zone| zone.rows > 0);
    Some(zones.fold(Zone::of_constant(Value::Null, 0), Zone::union))
}

/// The zone of a chunk, without the bounds that no row need have.
fn certain(zone: Zone, chunk: &ColumnChunkMetaData) -> Zone {
    let checked = |bound: Value, is_marked_exact: bool| {
        // Writers give zero whichever sign widens the range, and old ones let NaN spoil the bounds.
        let is_plain = |number: f64| number != 0.0 && !number.is_nan();
        let is_certain = match bound {
            Value::String(_) | Value::Binary(_) => is_marked_exact,
            Value::Float32(number) => is_plain(number.into()),
            Value::Float64(number) => is_plain(number),
            _ => true,
        };
        if is_certain { bound } else { Value::Null }
    };
    let statistics = chunk.statistics();
    let greatest = if zone.may_have_nan { Value::Null } else { zone.greatest };
    Zone {
        least: checked(zone.least, statistics.is_some_and(|it| it.min_is_exact())),
        greatest: checked(greatest, statistics.is_some_and(|it| it.max_is_exact())),
        nulls: if chunk.column_descr().max_def_level() == 0 { Some(0) } else { zone.nulls },
        ..zone
    }
}

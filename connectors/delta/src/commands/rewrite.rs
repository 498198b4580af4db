//! Copy on write: a file with a changed row is replaced by its other rows and the new ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{Int32Type, Int64Type};
use firesteel_core::{DataType, Error, Result};
use firesteel_formats::table_format::{FILE_NUMBER, ROW_NUMBER, RoaringTreemap, RowSelection};
use firesteel_plan::unresolved::{Grouping, Relation, RelationKind, SetOperator};
use firesteel_sql::parse_expression;

use super::{BUILD, at, column, filter, named, step};
use crate::change_feed::CHANGE_TYPE;
use crate::config::properties::CHANGE_FEED;
use crate::files::Part;
use crate::transaction::Transaction;

/// The hidden column with the number of a [`Change`].
pub(super) const KIND: &str = "_firesteel_change";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Update,
    Delete,
    Insert,
}

/// How many rows and files a rewrite concerned.
#[derive(Default)]
pub(super) struct Outcome {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub copied: u64,
    pub added_files: u64,
    pub removed_files: u64,
    pub has_change_files: bool,
}

/// By the number of each touched file, its updated rows and its deleted ones.
type Touched = BTreeMap<usize, [RoaringTreemap; 2]>;

/// Applies `changes`. They have the hidden columns of a place and a kind, after any new values.
pub(super) fn rewrite(transaction: &mut Transaction<'_>, changes: &Relation) -> Result<Outcome> {
    let (touched, inserted) = find_touched(transaction, changes)?;
    let count = |change: Change| touched.values().map(|rows| rows[change as usize].len()).sum();
    let (updated, deleted) = (count(Change::Update), count(Change::Delete));
    let mut outcome = Outcome {
        inserted,
        updated,
        deleted,
        removed_files: touched.len() as u64,
        ..Outcome::default()
    };

    let mut survivors = Vec::new();
    for (&number, [updated, deleted]) in &touched {
        let file = transaction.files()[number].clone();
        let gone = updated | deleted | &*file.deleted(&transaction.log.root)?;
        transaction.remove(&file, true);
        if file.rows() != Some(gone.len()) {
            survivors.push(Part {
                selection: Some(RowSelection::Except(Arc::new(gone))),
                ..file.into()
            });
        }
    }
    let columns = || Vec::from_iter((0..transaction.config.fields.len()).map(at));
    let of_kind = |operator, change: Change| {
        let kind = BUILD.literal(change as i32, DataType::Int32);
        filter(changes.clone(), Some(BUILD.call(operator, [&column(KIND), &kind])))
    };
    let new = (inserted + updated > 0)
        .then(|| step(RelationKind::Project(of_kind("!=", Change::Delete), columns())));
    let kept = (!survivors.is_empty())
        .then(|| transaction.file_set(survivors).into_relation())
        .transpose()?;

    // If whole files go and new rows come, the added and removed files say just that.
    outcome.has_change_files =
        transaction.config.is_on(CHANGE_FEED) && (kept.is_some() || updated > 0);
    let mut feed = Vec::new();
    if outcome.has_change_files {
        let old = |change: Change| {
            let touched = touched.iter().filter(|(_, rows)| !rows[change as usize].is_empty());
            let parts = touched.map(|(&number, rows)| Part {
                selection: Some(RowSelection::Only(Arc::new(rows[change as usize].clone()))),
                ..transaction.files()[number].clone().into()
            });
            transaction.file_set(parts).into_relation()
        };
        let kinds = [
            (deleted, old(Change::Delete)?, "delete"),
            (updated, old(Change::Update)?, "update_preimage"),
            (updated, of_kind("=", Change::Update), "update_postimage"),
            (inserted, of_kind("=", Change::Insert), "insert"),
        ];
        feed.extend(kinds.into_iter().filter(|(count, ..)| *count > 0).map(|(_, rows, kind)| {
            step(RelationKind::Project(
                rows,
                [columns(), vec![named(BUILD.text(kind), CHANGE_TYPE)]].concat(),
            ))
        }));
    }
    if let Some(rows) = union(kept.into_iter().chain(new).collect()) {
        let (files, written) = transaction.write(rows, true)?;
        (outcome.added_files, outcome.copied) =
            (files.len() as u64, written.saturating_sub(inserted + updated));
    }
    union(feed).map_or(Ok(()), |rows| transaction.write_changes(rows)).map(|()| outcome)
}

fn union(inputs: Vec<Relation>) -> Option<Relation> {
    (!inputs.is_empty()).then(|| step(RelationKind::SetOperation(SetOperator::UnionAll, inputs)))
}

/// The places of the old rows, and the number of inserted ones. Places come as words of 64 bits, so
/// that what is collected is far smaller than the rows.
fn find_touched(transaction: &Transaction<'_>, changes: &Relation) -> Result<(Touched, u64)> {
    let parse = |texts: &[&str]| {
        texts.iter().map(|text| parse_expression(text)).collect::<Result<Vec<_>>>()
    };
    let keys = parse(&[KIND, FILE_NUMBER, &format!("{ROW_NUMBER} div 64")])?;
    let totals =
        parse(&[&format!("bit_or(shiftleft(1L, cast({ROW_NUMBER} % 64 as int)))"), "count(*)"])?;
    let words = transaction.engine.collect(step(RelationKind::Aggregate(
        changes.clone(),
        Grouping::Keys(keys),
        totals,
    )))?;
    let [kinds, files] = [0, 1].map(|at| words[at].as_primitive::<Int32Type>().values());
    let [places, bits, counts] = [2, 3, 4].map(|at| words[at].as_primitive::<Int64Type>().values());
    let mut order = Vec::from_iter(0..kinds.len());
    order.sort_unstable_by_key(|&at| (files[at], places[at]));

    let (mut touched, mut inserted, mut changed) = (Touched::new(), 0, 0);
    for at in order {
        if kinds[at] == Change::Insert as i32 {
            inserted += counts[at] as u64;
            continue;
        }
        changed += counts[at] as u64;
        let (rows, first) = (
            &mut touched.entry(files[at] as usize).or_default()[kinds[at] as usize],
            places[at] as u64 * 64,
        );
        let mut word = bits[at] as u64;
        while word != 0 {
            let (start, length) =
                (word.trailing_zeros(), (word >> word.trailing_zeros()).trailing_ones());
            rows.insert_range(first + u64::from(start)..first + u64::from(start + length));
            word &= u64::MAX.unbounded_shl(start + length);
        }
    }
    if touched.values().map(|[updated, deleted]| updated.union_len(deleted)).sum::<u64>() != changed
    {
        return Err(Error::data(
            "several rows of the source match one row of the target, and would each change it; keep one row for each key",
        ));
    }
    Ok((touched, inserted))
}

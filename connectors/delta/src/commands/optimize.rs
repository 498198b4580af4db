//! `OPTIMIZE`, which rewrites a partition's small files as few large ones.

use std::collections::BTreeSet;

use ahash::AHashMap;
use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use firesteel_catalog::Engine;
use firesteel_core::{Error, Result};
use firesteel_formats::table_format::FILE_NUMBER;
use firesteel_plan::unresolved::{
    Expression, ExpressionKind, Name, Ordering, Relation, RelationKind,
};
use firesteel_sql::{parse_expression, quoted_name};
use serde_json::json;

use super::{BUILD, column, filter, step, text_of};
use crate::log::Log;
use crate::transaction::Transaction;

/// A file of this size is left alone. A write closes its files at twice that.
const LARGE_BYTES: i64 = 128 << 20;
/// A Z-value has up to this many bits of each column's rank, and `Z_BITS` in all.
const RANK_BITS: usize = 12;
const Z_BITS: usize = 60;

pub(crate) fn optimize(
    log: &Log,
    condition: Option<&Expression>,
    z_order: &[Vec<Name>],
    engine: &dyn Engine,
) -> Result<()> {
    let mut transaction = Transaction::begin(log, Some(log.existing()?), engine)?;
    let (files, chosen) = (transaction.files().to_vec(), choose(&transaction, condition)?);
    let mut partitions = AHashMap::<_, Vec<_>>::new();
    for (number, partition) in
        transaction.file_set(files.clone()).partitions()?.into_iter().enumerate()
    {
        let add = &files[number].add;
        let gains = !z_order.is_empty() || add.size < LARGE_BYTES || add.deletion_vector.is_some();
        if gains && chosen.as_ref().is_none_or(|chosen| chosen.contains(&(number as i32))) {
            partitions.entry(partition).or_default().push(number);
        }
    }
    let gains = |numbers: &Vec<usize>| {
        !z_order.is_empty() || numbers.len() > 1 || files[numbers[0]].add.deletion_vector.is_some()
    };
    let numbers = BTreeSet::from_iter(partitions.into_values().filter(gains).flatten());
    let old = Vec::from_iter(numbers.into_iter().map(|number| files[number].clone()));
    let rows = clustered(transaction.file_set(old.clone()).into_relation()?, z_order)?;
    let (new, _) = transaction.write(rows, false)?;
    old.iter().for_each(|file| transaction.remove(file, false));
    transaction.parameter("predicate", json!(Vec::from_iter(condition.map(text_of))));
    transaction
        .parameter("zOrderBy", json!(Vec::from_iter(z_order.iter().map(|path| path.join(".")))));
    transaction.metric("numAddedFiles", new.len() as u64);
    transaction.metric("numRemovedFiles", old.len() as u64);
    transaction.commit("OPTIMIZE")
}

/// The numbers of the files with a row that meets `condition`, if there is one.
fn choose(
    transaction: &Transaction<'_>,
    condition: Option<&Expression>,
) -> Result<Option<BTreeSet<i32>>> {
    let Some(condition) = condition else { return Ok(None) };
    let rows = filter(transaction.rows()?, Some(condition.clone()));
    let files =
        step(RelationKind::Distinct(step(RelationKind::Project(rows, vec![column(FILE_NUMBER)]))));
    let numbers = transaction.engine.collect(files)?;
    Ok(Some(numbers[0].as_primitive::<Int32Type>().values().iter().copied().collect()))
}

/// `rows` along a Z-order curve through the ranks of `columns`, so that each zone is narrow in them all.
fn clustered(rows: Relation, columns: &[Vec<Name>]) -> Result<Relation> {
    let names =
        columns.iter().map(|path| Vec::from_iter(path.iter().map(|it| quoted_name(it))).join("."));
    let names = Vec::from_iter(names);
    let (rows, key) = match &names[..] {
        [] => return Ok(rows),
        [only] => (rows, parse_expression(only)?),
        _ if names.len() > Z_BITS => {
            return Err(Error::analysis(format_args!("ZORDER BY takes at most {Z_BITS} columns")));
        }
        _ => {
            let bits = RANK_BITS.min(Z_BITS / names.len());
            let ranks = names.iter().enumerate().map(|(at, name)| {
                let rank = format!("percent_rank() over (order by {name}) * {}", (1 << bits) - 1);
                parse_expression(&format!("cast({rank} as bigint) as _firesteel_rank{at}"))
            });
            let all = BUILD.node(ExpressionKind::Star(vec![]));
            let ranked = step(RelationKind::Project(
                rows,
                [Ok(all)].into_iter().chain(ranks).collect::<Result<_>>()?,
            ));
            let interleaved = (0..bits * names.len()).map(|place| {
                let (bit, at) = (place / names.len(), place % names.len());
                format!("shiftleft(shiftright(_firesteel_rank{at}, {bit}) & 1, {place})")
            });
            (ranked, parse_expression(&Vec::from_iter(interleaved).join(" | "))?)
        }
    };
    Ok(step(RelationKind::Sort(
        rows,
        vec![Ordering { expression: key, descending: false, nulls_first: true }],
    )))
}

//! Aggregates that give the value of one of a group's rows.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, UInt32Array};
use arrow::compute::{SortOptions, take};
use firesteel_core::rows::{natives, nulls_of};
use firesteel_core::{Column, DataType, Result, Value};

use super::codec::Codec;
use super::collect::{self, Keep};
use super::fold::Prototype;
use super::slots::Slots;
use super::{flag, words};
use crate::lists::validity;
use crate::order::normalize_keys;
use crate::{Accumulator, Bound, Call, Combine, Function, Groups};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("first(value[, ignore_nulls])", |call| by_place(call, Rule::First))
            .alias("first_value")
            .alias("any_value")
            .summary("The value in the first row, or the first that is not null.")
            .example("first(x), first(x, true) FROM VALUES NULL, 4, 5 AS t(x)", "NULL, 4"),
        Function::aggregate("last(value[, ignore_nulls])", |call| {
            by_place(call, Rule::Last(vec![]))
        })
        .alias("last_value")
        .summary("The value in the last row, or the last that is not null.")
        .example("last(x), last(x, true) FROM VALUES 4, 5, NULL AS t(x)", "NULL, 5"),
        Function::aggregate("min_by(value, key[, count])", |call| by_key(call, false))
            .summary("The value in a row with the least key, or an array from the `count` least.")
            .example("min_by(x, k) FROM VALUES ('oak', 30), ('elm', 20) AS t(x, k)", "elm"),
        Function::aggregate("max_by(value, key[, count])", |call| by_key(call, true))
            .summary(
                "The value in a row with the greatest key, or an array from the `count` greatest.",
            )
            .example("max_by(x, k) FROM VALUES ('oak', 30), ('elm', 20) AS t(x, k)", "oak"),
        Function::aggregate("mode_by_count(value, count, descending)", by_count),
    ]
}

/// `mode` of values that are distinct and not null, each with the count of its rows.
fn by_count(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(3..=3)?;
    let ties = Some(if flag(call, 2)? { Ordering::Greater } else { Ordering::Less });
    bind(call, Rule::LeastWord { flip: -1, least: vec![], ties }, false)
}

fn by_place(call: &Call<'_>, rule: Rule) -> Result<Bound> {
    call.expect_count(1..=2)?;
    let (last, ignores_nulls) = (matches!(rule, Rule::Last(_)), flag(call, 1)?);
    Ok(bind(call, rule, ignores_nulls)?.ordered().combines(Combine::Pick { last, ignores_nulls }))
}

fn by_key(call: &Call<'_>, descending: bool) -> Result<Bound> {
    call.expect_count(2..=3)?;
    let (key, options) =
        (call.orderable(call.data_type(1).clone())?, SortOptions::new(descending, !descending));
    if call.arguments.len() == 2 {
        let rule = match words::can_order(&key) {
            true => Rule::LeastWord { flip: -i64::from(descending), least: vec![], ties: None },
            false => Rule::LeastKey(Codec::ordered([(&key, options)])?),
        };
        return bind(call, rule, false);
    }
    let Some(count @ 1..) = call.constant(2).and_then(Value::as_i64) else {
        return Err(call.mismatch(2, "a constant integer above 0"));
    };
    let keep = Keep { required: 1, order_by: vec![(1, options)] };
    let array = DataType::array(call.data_type(0).clone());
    collect::bind(call.data_types(), keep, array, move |shape, values| {
        let (shape, heads) = shape.heads(count as usize);
        shape.null_if_empty().arrays(take(&values, &heads, None)?)?.flatten()
    })
}

fn bind(call: &Call<'_>, rule: Rule, ignores_nulls: bool) -> Result<Bound> {
    let state_types = match rule {
        Rule::First | Rule::Last(_) => vec![DataType::Binary],
        Rule::LeastKey(_) => vec![DataType::Binary, DataType::Binary],
        Rule::LeastWord { .. } => vec![DataType::Binary, DataType::Int64],
    };
    let codec = Codec::new(call.data_type(0))?;
    let empty =
        Chosen { rule, ignores_nulls, codec, values: Slots::default(), keys: Slots::default() };
    let kernel = Prototype { empty, state_types };
    Ok(Bound::aggregate(call.data_types(), call.data_type(0).clone(), kernel).infallible())
}

#[derive(Clone)]
enum Rule {
    First,
    /// With room to note the last row that each group has in a batch.
    Last(Vec<u32>),
    /// The row whose second argument has the least bytes. The later row wins a tie.
    LeastKey(Codec),
    /// The same for a key that is a word, whose bits `flip` turns over if the greatest wins.
    LeastWord {
        flip: i64,
        least: Vec<i64>,
        /// If given, a tie goes to the value that compares so with the other.
        ties: Option<Ordering>,
    },
}

/// The state is the bytes of the chosen value, and its key. The value is null if no row has counted.
#[derive(Clone)]
struct Chosen {
    rule: Rule,
    ignores_nulls: bool,
    codec: Codec,
    values: Slots,
    keys: Slots,
}

/// The keys of some rows, in the form that the rule wants.
enum Keys<'a> {
    None,
    Bytes(&'a dyn Fn(usize) -> &'a [u8]),
    /// Words, and the bits to turn over in each.
    Words(&'a [i64], i64),
}

impl Chosen {
    /// The rows that count and that take over their group, in order.
    fn winners(
        &mut self,
        groups: Groups<'_>,
        counts: impl Fn(usize) -> bool,
        keys: Keys<'_>,
    ) -> Vec<u32> {
        self.values.grow(groups.count);
        let rows = (0..groups.ids.len() as u32).filter(|row| counts(*row as usize));
        let group = |row: &u32| groups.ids[*row as usize];
        match (&mut self.rule, keys) {
            (Rule::First, _) => rows.filter(|row| self.values.claim(group(row))).collect(),
            (Rule::Last(last_rows), _) => {
                last_rows.resize(groups.count, 0);
                let mut winners: Vec<u32> = rows.collect();
                winners.iter().for_each(|row| last_rows[group(row) as usize] = *row);
                winners.retain(|row| last_rows[group(row) as usize] == *row);
                winners
            }
            (Rule::LeastKey(_), Keys::Bytes(key)) => {
                self.keys.grow(groups.count);
                let wins = |row: &u32| {
                    let key = key(*row as usize);
                    let wins = self.keys.get(group(row)).is_none_or(|best| key <= best);
                    if wins {
                        self.keys.set(group(row), key);
                    }
                    wins
                };
                rows.filter(wins).collect()
            }
            (Rule::LeastWord { least, ties, .. }, Keys::Words(words, flip)) => {
                least.resize(groups.count, i64::MAX);
                let word = |row: &u32| words[*row as usize] ^ flip;
                let leads = |row: &u32| {
                    let least = &mut least[group(row) as usize];
                    if ties.is_some() && word(row) < *least {
                        self.values.vacate(group(row));
                    }
                    *least = word(row).min(*least);
                    *least == word(row)
                };
                let mut winners: Vec<u32> = rows.filter(leads).collect();
                winners.retain(|row| least[group(row) as usize] == word(row));
                winners
            }
            _ => unreachable!("keys have the form of their rule"),
        }
    }

    /// Gives a group the value of one of its winners.
    #[inline]
    fn keep(&mut self, group: u32, value: &[u8]) {
        let loses = matches!(self.rule, Rule::LeastWord { ties: Some(wanted), .. }
            if self.values.get(group).is_some_and(|held| value.cmp(held) != wanted));
        if !loses {
            self.values.set(group, value);
        }
    }
}

impl Accumulator for Chosen {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let winners = match &self.rule {
            Rule::LeastKey(codec) => {
                let keys = normalize_keys(arguments[1].flatten()?)?;
                let (counts, keys) = (validity(&keys), codec.encode(&[keys])?);
                self.winners(groups, counts, Keys::Bytes(&|row| keys.row(row).data()))
            }
            &Rule::LeastWord { flip, .. } => {
                let keys = words::read(&Column::Flat(normalize_keys(arguments[1].flatten()?)?))?;
                self.winners(groups, |row| keys.is_valid(row), Keys::Words(&keys.values, flip))
            }
            _ => {
                let nulls = nulls_of(&arguments[0]).filter(|_| self.ignores_nulls);
                self.winners(
                    groups,
                    |row| nulls.as_ref().is_none_or(|n| n.is_valid(row)),
                    Keys::None,
                )
            }
        };
        let winners = UInt32Array::from(winners);
        let values = self.codec.encode(&[arguments[0].take(&winners)?.flatten()?])?;
        for (row, value) in winners.values().iter().zip(&values) {
            self.keep(groups.ids[*row as usize], value.data());
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        let (values, keys) = (states[0].flatten()?, states[states.len() - 1].flatten()?);
        let values = values.as_binary_view();
        let counts = |row| values.is_valid(row);
        let winners = match keys.as_binary_view_opt() {
            Some(keys) => self.winners(groups, counts, Keys::Bytes(&|row| keys.value(row))),
            None => self.winners(groups, counts, Keys::Words(natives(&keys), 0)),
        };
        for row in winners {
            self.keep(groups.ids[row as usize], values.value(row as usize));
        }
        Ok(())
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let values = self.values.to_array(groups)?;
        Ok(match self.rule {
            Rule::First | Rule::Last(_) => vec![values],
            Rule::LeastKey(_) => vec![values, self.keys.to_array(groups)?],
            Rule::LeastWord { mut least, .. } => {
                least.resize(groups, i64::MAX);
                vec![values, Arc::new(Int64Array::from(least))]
            }
        })
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.codec.decode(self.values.all(groups))
    }

    fn bytes(&self) -> usize {
        let words = if let Rule::LeastWord { least, .. } = &self.rule { least.len() } else { 0 };
        self.values.size() + self.keys.size() + words * size_of::<i64>()
    }
}

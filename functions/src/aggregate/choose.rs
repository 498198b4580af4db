//! Aggregates that give the value of one of a group's rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, UInt32Array};
use arrow::compute::{SortOptions, take};
use firesteel_encoders::{Column, DataType, Result, Value};

use super::codec::Codec;
use super::collect::{self, Keep};
use super::flag;
use super::fold::Prototype;
use super::slots::Slots;
use crate::lists::validity;
use crate::order::normalize_keys;
use crate::rows::nulls_of;
use crate::{Accumulator, Bound, Call, Combine, Function, Groups};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("first(value[, ignore_nulls])", |call| by_place(call, Rule::First))
            .alias("first_value")
            .alias("any_value")
            .summary("The value in the first row, or the first that is not null.")
            .example("first(x), first(x, true) FROM VALUES NULL, 4, 5 AS t(x)", "NULL, 4"),
        Function::aggregate("last(value[, ignore_nulls])", |call| by_place(call, Rule::Last))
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
    ]
}

fn by_place(call: &Call<'_>, rule: Rule) -> Result<Bound> {
    call.expect_count(1..=2)?;
    let combine = if matches!(rule, Rule::First) { Combine::First } else { Combine::Last };
    Ok(bind(call, rule, flag(call, 1)?)?.ordered().combines(combine))
}

fn by_key(call: &Call<'_>, descending: bool) -> Result<Bound> {
    call.expect_count(2..=3)?;
    let (key, options) =
        (call.orderable(call.data_type(1).clone())?, SortOptions::new(descending, !descending));
    if call.arguments.len() == 2 {
        return bind(call, Rule::LeastKey(Codec::ordered([(&key, options)])?), false);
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
    let state_types = vec![DataType::Binary; if matches!(rule, Rule::LeastKey(_)) { 2 } else { 1 }];
    let codec = Codec::new(call.data_type(0))?;
    let empty =
        Chosen { rule, ignores_nulls, codec, values: Slots::default(), keys: Slots::default() };
    let kernel = Prototype { empty, state_types };
    Ok(Bound::aggregate(call.data_types(), call.data_type(0).clone(), kernel).infallible())
}

#[derive(Clone)]
enum Rule {
    First,
    Last,
    /// The row whose second argument has the least bytes. The later row wins a tie.
    LeastKey(Codec),
}

/// The state is the bytes of the chosen value and of its key, or null if no row has counted.
#[derive(Clone)]
struct Chosen {
    rule: Rule,
    ignores_nulls: bool,
    codec: Codec,
    values: Slots,
    keys: Slots,
}

impl Chosen {
    /// The rows that count and that take over their group, in order.
    fn winners<'a>(
        &mut self,
        groups: Groups<'_>,
        counts: impl Fn(usize) -> bool,
        key: impl Fn(usize) -> &'a [u8],
    ) -> Vec<u32> {
        self.values.grow(groups.count);
        let rows = (0..groups.ids.len() as u32).filter(|row| counts(*row as usize));
        let group = |row: &u32| groups.ids[*row as usize];
        match self.rule {
            Rule::First => rows.filter(|row| self.values.claim(group(row))).collect(),
            Rule::Last => {
                let mut winners: Vec<u32> = rows.collect();
                winners.dedup_by(|later, kept| {
                    group(later) == group(kept) && {
                        *kept = *later;
                        true
                    }
                });
                winners
            }
            Rule::LeastKey(_) => {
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
        }
    }
}

impl Accumulator for Chosen {
    fn update(&mut self, groups: Groups<'_>, arguments: &[Column]) -> Result<()> {
        let winners = match &self.rule {
            Rule::LeastKey(codec) => {
                let keys = normalize_keys(arguments[1].flatten()?)?;
                let (counts, keys) = (validity(&keys), codec.encode(&[keys])?);
                self.winners(groups, counts, |row| keys.row(row).data())
            }
            _ => {
                let nulls = nulls_of(&arguments[0]).filter(|_| self.ignores_nulls);
                self.winners(groups, |row| nulls.as_ref().is_none_or(|n| n.is_valid(row)), |_| &[])
            }
        };
        let winners = UInt32Array::from(winners);
        let values = self.codec.encode(&[arguments[0].take(&winners)?.flatten()?])?;
        for (row, value) in winners.values().iter().zip(&values) {
            self.values.set(groups.ids[*row as usize], value.data());
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups<'_>, states: &[Column]) -> Result<()> {
        let (values, keys) = (states[0].flatten()?, states[states.len() - 1].flatten()?);
        let (values, keys) = (values.as_binary_view(), keys.as_binary_view());
        for row in self.winners(groups, |row| values.is_valid(row), |row| keys.value(row)) {
            self.values.set(groups.ids[row as usize], values.value(row as usize));
        }
        Ok(())
    }

    fn into_states(self: Box<Self>, groups: usize) -> Result<Vec<ArrayRef>> {
        let keys = matches!(self.rule, Rule::LeastKey(_)).then_some(&self.keys);
        let state = |slots: &Slots| Arc::new(slots.all(groups).collect::<BinaryViewArray>()) as _;
        Ok([&self.values].into_iter().chain(keys).map(state).collect())
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<ArrayRef> {
        self.codec.decode(self.values.all(groups))
    }

    fn bytes(&self) -> usize {
        self.values.size() + self.keys.size()
    }
}

//! The `in` operator.

use std::hash::Hash;

use ahash::AHashSet;
use arrow::array::{Array, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::or_kleene;
use firesteel_encoders::{Column, DataType, Result, Value};

use super::{Comparison, valid_rows};
use crate::number::{Integer, storage_type, with_integer};
use crate::rows::{Native, byte_views, natives};
use crate::{Bound, Call, Function, LazyArguments, LazyKernel};

/// Up to so many items, a vectorized comparison with each is quicker than a hash table.
const FEW_ITEMS: usize = 8;
/// A flag for each of so many integers still fits the first cache.
const NARROW_RANGE: u64 = 1 << 14;

pub(super) fn define() -> Function {
    Function::scalar("in(value, item, ...)", bind)
        .summary("Whether the value equals an item. If it equals none and an item is null, so is the result.")
        .example("2 IN (1, 2), 3 IN (1, NULL)", "true, NULL")
}

fn bind(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(1..)?;
    let operand = call.comparison_type()?;
    let operands = vec![operand.clone(); call.arguments.len()];
    let items: Option<Vec<&Value>> =
        (1..operands.len()).map(|index| call.constant(index)).collect();
    let has_null = items.iter().flatten().any(|item| item.is_null());
    let strict = !has_null && items.as_ref().is_some_and(|items| !items.is_empty());
    let table = match items {
        Some(items) if items.len() > FEW_ITEMS && operands == call.data_types() => table(
            &Value::write_all(items.into_iter().filter(|item| !item.is_null()), &operand)?,
            &operand,
        ),
        _ => None,
    };
    let mut bound = match table {
        Some(table) => Bound::lazy(operands, DataType::Boolean, Hashed { table, has_null }),
        None => Bound::scalar(operands, DataType::Boolean, move |columns, rows| {
            let mut found = BooleanArray::new(BooleanBuffer::new_unset(rows), None);
            for item in &columns[1..] {
                found = or_kleene(&found, &Comparison::Equal.apply(&columns[0], item, &operand)?)?;
            }
            Ok(Column::flat(found))
        }),
    };
    bound.traits.strict = strict;
    Ok(bound.infallible())
}

/// Says which values of an array are among the items.
type Table = Box<dyn Fn(&dyn Array) -> BooleanBuffer + Send + Sync>;

/// A long list of constants. It is lazy so that they are not made into columns for each batch.
struct Hashed {
    table: Table,
    has_null: bool,
}

impl LazyKernel for Hashed {
    fn evaluate(&self, arguments: &mut dyn LazyArguments) -> Result<Column> {
        let values = Column::Flat(arguments.all(0)?.flatten()?);
        let (found, valid) = ((self.table)(values.values()), valid_rows(&values));
        let known = if self.has_null { &valid & &found } else { valid };
        Ok(Column::flat(BooleanArray::new(found, Some(known.into()))))
    }
}

fn table(items: &dyn Array, data_type: &DataType) -> Option<Table> {
    Some(match storage_type(data_type) {
        DataType::String | DataType::Binary => {
            let items: AHashSet<Box<[u8]>> =
                byte_views(items).bytes_iter().map(Box::from).collect();
            Box::new(move |values| {
                let values = byte_views(values);
                BooleanBuffer::collect_bool(values.len(), |row| items.contains(values.value(row)))
            })
        }
        DataType::Decimal { .. } => native_table::<i128>(items),
        integer if integer.is_integer() => {
            with_integer!(integer, T => narrow_table::<T>(items).unwrap_or_else(|| native_table::<T>(items)))
        }
        _ => return None,
    })
}

/// A flag for each integer from the least item to the greatest, if those are close.
fn narrow_table<T: Integer>(items: &dyn Array) -> Option<Table> {
    let items = natives::<T>(items);
    let least: i64 = items.iter().min()?.as_();
    let offset = move |number: &T| number.as_().wrapping_sub(least) as u64;
    let past = items.iter().map(offset).max().filter(|last| *last < NARROW_RANGE)? + 1;
    let mut flags = vec![false; past as usize + 1];
    items.iter().for_each(|item| flags[offset(item) as usize] = true);
    Some(Box::new(move |values| {
        let values = natives::<T>(values);
        BooleanBuffer::collect_bool(values.len(), |row| {
            flags[offset(&values[row]).min(past) as usize]
        })
    }))
}

fn native_table<T: Native + Eq + Hash>(items: &dyn Array) -> Table {
    let items: AHashSet<T> = natives(items).iter().copied().collect();
    Box::new(move |values| {
        let values = natives::<T>(values);
        BooleanBuffer::collect_bool(values.len(), |row| items.contains(&values[row]))
    })
}

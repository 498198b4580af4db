//! Values of any type as bytes, which are compact to keep and which order as the values do.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, new_null_array};
use arrow::compute::SortOptions;
use arrow::datatypes::BinaryViewType;
use arrow::row::{RowConverter, Rows, SortField};
use firesteel_core::views::ViewBuilder;
use firesteel_core::{Column, DataType, Result};

use super::samples::by_group;
use crate::Groups;
use crate::lists::Shape;

#[derive(Clone)]
pub(super) struct Codec {
    converter: Arc<RowConverter>,
    /// One row of nulls.
    null: Rows,
}

impl Codec {
    pub fn new(data_type: &DataType) -> Result<Self> {
        Self::ordered([(data_type, SortOptions::default())])
    }

    /// For several values side by side, each with its own direction.
    pub fn ordered<'a>(
        fields: impl IntoIterator<Item = (&'a DataType, SortOptions)>,
    ) -> Result<Self> {
        let (fields, nulls): (Vec<_>, Vec<_>) = (fields.into_iter())
            .map(|(data_type, options)| (data_type.to_arrow(), options))
            .map(|(arrow, options)| {
                (SortField::new_with_options(arrow.clone(), options), new_null_array(&arrow, 1))
            })
            .unzip();
        let converter = RowConverter::new(fields)?;
        Ok(Self { null: converter.convert_columns(&nulls)?, converter: Arc::new(converter) })
    }

    pub fn encode(&self, columns: &[ArrayRef]) -> Result<Rows> {
        Ok(self.converter.convert_columns(columns)?)
    }

    /// The last column of each of `rows`, which is null for `None`.
    pub fn decode<'a>(&self, rows: impl Iterator<Item = Option<&'a [u8]>>) -> Result<ArrayRef> {
        let parser = self.converter.parser();
        let rows = rows.map(|bytes| bytes.map_or(self.null.row(0), |bytes| parser.parse(bytes)));
        Ok(self.converter.convert_rows(rows)?.pop().expect("a codec has a column"))
    }
}

/// The strings that an array has as binary values.
pub(super) fn as_strings(bytes: &ArrayRef) -> Result<ArrayRef> {
    Ok(Arc::new(bytes.as_binary_view().clone().to_string_view()?))
}

/// Byte strings end to end, each of which belongs to a group.
#[derive(Clone, Default)]
pub(super) struct Entries {
    pub groups: Vec<u32>,
    ends: Vec<usize>,
    bytes: Vec<u8>,
}

impl Entries {
    #[inline]
    pub fn push(&mut self, group: u32, bytes: &[u8]) {
        self.groups.push(group);
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub fn get(&self, entry: u32) -> &[u8] {
        let entry = entry as usize;
        &self.bytes[if entry == 0 { 0 } else { self.ends[entry - 1] }..self.ends[entry]]
    }

    /// The entries' numbers, group by group.
    pub fn by_group(&self, groups: usize) -> Result<(Shape, Vec<u32>)> {
        by_group([(&self.groups[..], 0..)], groups)
    }

    /// Sorts each group's part of `order` by the bytes.
    pub fn sort(&self, shape: &Shape, order: &mut [u32]) {
        shape
            .ranges()
            .for_each(|range| order[range].sort_unstable_by_key(|entry| self.get(*entry)));
    }

    /// The entries in `order` as a state: an array of binaries for each group.
    pub fn state(&self, shape: Shape, order: &[u32]) -> Result<ArrayRef> {
        let mut entries = ViewBuilder::<BinaryViewType>::new(order.len(), &[]);
        order.iter().for_each(|entry| entries.push(self.get(*entry)));
        shape.arrays(entries.finish(None)?)?.flatten()
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.groups[..]) + size_of_val(&self.ends[..]) + self.bytes.len()
    }
}

/// Calls `step` with the group and the bytes of each entry of a [state](Entries::state).
pub(super) fn for_each_entry(
    groups: Groups<'_>,
    state: &Column,
    mut step: impl FnMut(u32, &[u8]),
) -> Result<()> {
    let (shape, entries) = Shape::trimmed(state)?;
    let entries = entries[0].as_binary_view();
    for (range, group) in shape.ranges().zip(groups.ids) {
        range.for_each(|entry| step(*group, entries.value(entry)));
    }
    Ok(())
}

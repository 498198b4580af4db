use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, FieldRef, Fields};

/// The fields with strings and bytes in their plain layout, which every reader knows.
pub(crate) fn without_views(fields: &Fields) -> Fields {
    map_leaves(fields, &mut |leaf| match leaf {
        Arrow::Utf8View => Arrow::Utf8,
        Arrow::BinaryView => Arrow::Binary,
        other => other.clone(),
    })
}

/// Replaces the types at the leaves, in the order of Parquet's columns, and drops dictionaries.
pub(crate) fn map_leaves(fields: &Fields, replace: &mut dyn FnMut(&Arrow) -> Arrow) -> Fields {
    fields.iter().map(|field| map_field(field, replace)).collect()
}

fn map_field(field: &FieldRef, replace: &mut dyn FnMut(&Arrow) -> Arrow) -> FieldRef {
    let data_type = match field.data_type() {
        Arrow::Struct(members) => Arrow::Struct(map_leaves(members, replace)),
        Arrow::Map(entries, sorted) => Arrow::Map(map_field(entries, replace), *sorted),
        Arrow::List(element)
        | Arrow::LargeList(element)
        | Arrow::ListView(element)
        | Arrow::LargeListView(element)
        | Arrow::FixedSizeList(element, _) => Arrow::List(map_field(element, replace)),
        Arrow::Dictionary(_, values) => replace(values),
        leaf => replace(leaf),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

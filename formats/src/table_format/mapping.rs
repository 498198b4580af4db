//! Column mapping: a file knows a column by an id or by a name that never changes.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType as Arrow, FieldRef, Fields};
use firesteel_core::{Column, DataType, Field, Result, Schema, Value};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use serde::{Deserialize, Serialize};

use crate::convert::map_children;

/// Starts the name of a member that a file lacks.
const MISSING: char = '\0';

/// How data files know a column, or a part of one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FieldMapping {
    /// Its field id. It decides wherever a file has ids.
    pub id: Option<i32>,
    /// The names that it may have in a file.
    pub names: Vec<Arc<str>>,
    /// The same for the members of a struct, the element of an array, or the key and value of a map.
    pub children: Vec<FieldMapping>,
    /// Its value in the files that lack it.
    pub default: Value,
}

/// The field ids in a file, in the shape of a [`FieldMapping`].
#[derive(Debug, Default)]
pub(crate) struct FieldIds {
    id: Option<i32>,
    children: Vec<FieldIds>,
}

impl FieldIds {
    pub(crate) fn of_all(fields: &[FieldRef]) -> Vec<Self> {
        let of_field = |field: &FieldRef| Self {
            id: field.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|id| id.parse().ok()),
            children: Self::of_all(children(field.data_type())),
        };
        fields.iter().map(of_field).collect()
    }
}

impl FieldMapping {
    /// Its position among `fields` of a file, which have these `ids`. It is most `likely` at one.
    pub(crate) fn find(&self, fields: &Schema, ids: &[FieldIds], likely: usize) -> Option<usize> {
        if self.id.is_some() && ids.iter().any(|found| found.id.is_some()) {
            let is_own = |at: &usize| ids.get(*at).is_some_and(|found| found.id == self.id);
            return [likely].into_iter().chain(0..ids.len()).find(is_own);
        }
        let is_in_place = fields.get(likely).is_some_and(|it| self.names.contains(&it.name));
        is_in_place
            .then_some(likely)
            .or_else(|| self.names.iter().find_map(|it| fields.position(it)))
    }

    /// `wanted`, with the names that its members have in a file's column of type `stored`.
    pub(crate) fn renamed(&self, wanted: &DataType, stored: &DataType, ids: &FieldIds) -> DataType {
        let child = |own: usize, wanted: &DataType, found: usize, stored: &DataType| {
            let both = self.children.get(own).zip(ids.children.get(found));
            both.map_or_else(|| wanted.clone(), |(own, ids)| own.renamed(wanted, stored, ids))
        };
        match (wanted, stored) {
            (DataType::Array(wanted), DataType::Array(stored)) => {
                DataType::array(child(0, wanted, 0, stored))
            }
            (DataType::Map(key, value), DataType::Map(stored_key, stored_value)) => {
                DataType::map(child(0, key, 0, stored_key), child(1, value, 1, stored_value))
            }
            (DataType::Struct(wanted), DataType::Struct(stored)) => {
                let member = |(at, (field, own)): (usize, (&Field, &Self))| {
                    let Some(found) = own.find(stored, &ids.children, at) else {
                        // No file has this name, so the member is null.
                        return Field::new(format!("{MISSING}{at}"), field.data_type.clone());
                    };
                    let Field { name, data_type } = &stored[found];
                    Field::new(name.clone(), child(at, &field.data_type, found, data_type))
                };
                DataType::Struct(
                    wanted.iter().zip(&self.children).enumerate().map(member).collect(),
                )
            }
            _ => wanted.clone(),
        }
    }

    /// `array`, of a [`renamed`](Self::renamed) type, with defaults in the members that its file lacks.
    pub(crate) fn with_defaults(&self, array: ArrayRef, renamed: &DataType) -> Result<ArrayRef> {
        if !self.has_inner_defaults() {
            return Ok(array);
        }
        map_children(array, renamed, &|at, values, Field { name, data_type }| {
            let Some(own) = self.children.get(at) else { return Ok(values) };
            if !name.starts_with(MISSING) {
                return own.with_defaults(values, data_type);
            }
            Column::Constant { value: own.default.to_array(data_type)?, rows: values.len() }
                .flatten()
        })
    }

    fn has_inner_defaults(&self) -> bool {
        self.children.iter().any(|child| !child.default.is_null() || child.has_inner_defaults())
    }
}

fn children(data_type: &Arrow) -> &[FieldRef] {
    match data_type {
        Arrow::Struct(members) => members,
        Arrow::List(element) => std::slice::from_ref(element),
        Arrow::Map(entries, _) => children(entries.data_type()),
        _ => &[],
    }
}

/// `fields` with the ids of their `mappings`.
pub(crate) fn with_field_ids(fields: &[FieldRef], mappings: &[FieldMapping]) -> Fields {
    let with_id = |(at, field): (usize, &FieldRef)| {
        let Some(mapping) = mappings.get(at) else { return field.clone() };
        let inner = with_field_ids(children(field.data_type()), &mapping.children);
        let data_type = match field.data_type() {
            Arrow::Struct(_) => Arrow::Struct(inner),
            Arrow::List(_) => Arrow::List(inner[0].clone()),
            Arrow::Map(entries, is_sorted) => {
                let entries = entries.as_ref().clone().with_data_type(Arrow::Struct(inner));
                Arrow::Map(entries.into(), *is_sorted)
            }
            leaf => leaf.clone(),
        };
        let id = mapping.id.map(|id| (PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string()));
        let metadata = std::collections::HashMap::from_iter(id);
        field.as_ref().clone().with_data_type(data_type).with_metadata(metadata).into()
    };
    fields.iter().enumerate().map(with_id).collect()
}

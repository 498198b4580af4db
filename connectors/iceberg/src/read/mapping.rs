//! Finds columns in data files: by field id, or in a file without ids by the table's name mapping.

use firesteel_core::Result;
use firesteel_formats::table_format::FieldMapping;
use firesteel_functions::Settings;
use serde::Deserialize;

use crate::corrupt;
use crate::metadata::Metadata;
use crate::types::Field;

const PROPERTY: &str = "schema.name-mapping.default";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct MappedField {
    field_id: Option<i32>,
    names: Vec<String>,
    fields: Option<Vec<MappedField>>,
}

pub(super) fn mappings_for_reading(
    fields: &[Field],
    metadata: &Metadata,
    settings: &Settings,
) -> Result<Vec<FieldMapping>> {
    let mapped = metadata.property(PROPERTY).map(serde_json::from_str::<Vec<MappedField>>);
    let mapped = mapped.transpose().map_err(|error| corrupt(error).within(PROPERTY))?;
    mappings(fields, mapped.as_deref(), settings)
}

/// Without a name mapping, a field goes by its present name.
fn mappings(
    fields: &[Field],
    mapped: Option<&[MappedField]>,
    settings: &Settings,
) -> Result<Vec<FieldMapping>> {
    let mapping = |field: &Field| {
        let own = mapped.map(|all| all.iter().find(|it| it.field_id == Some(field.id)));
        let names =
            own.map_or(std::slice::from_ref(&field.name), |it| it.map_or(&[], |it| &it.names));
        let inner = own.map(|own| own.and_then(|it| it.fields.as_deref()).unwrap_or_default());
        Ok(FieldMapping {
            id: Some(field.id),
            names: names.iter().map(|name| name.as_str().into()).collect(),
            children: mappings(field.kind.children(), inner, settings)?,
            default: field.default_value(|it| it.initial_default.as_ref(), settings)?,
        })
    };
    fields.iter().map(mapping).collect()
}

pub(crate) fn mapping_for_writing(field: &Field) -> FieldMapping {
    let children = field.kind.children().iter().map(mapping_for_writing).collect();
    FieldMapping { id: Some(field.id), children, ..FieldMapping::default() }
}

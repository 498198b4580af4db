//! A table's schema as the log stores it, in Spark's JSON.

use firesteel_core::{DataType, Error, Field, Result, Schema, TimeUnit, same_name};
use firesteel_formats::table_format::FieldMapping;
use firesteel_sql::parse_type;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

pub(crate) const ID: &str = "delta.columnMapping.id";
pub(crate) const PHYSICAL_NAME: &str = "delta.columnMapping.physicalName";
pub(crate) const TYPE_CHANGES: &str = "delta.typeChanges";
/// Lists which leaves of a field's type, counted depth first and not inside structs, are unsigned.
/// Delta has no such types, so those are stored as the next wider signed one.
const UNSIGNED: &str = "firesteel.unsigned";
const UNSIGNED_TYPES: [(DataType, &str); 4] = [
    (DataType::UInt8, "short"),
    (DataType::UInt16, "integer"),
    (DataType::UInt32, "long"),
    (DataType::UInt64, "decimal(20,0)"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StructField {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    pub nullable: bool,
    #[serde(default)]
    pub metadata: Map<String, Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum Type {
    Struct {
        fields: Vec<StructField>,
    },
    Array {
        element_type: Box<Type>,
        contains_null: bool,
    },
    Map {
        key_type: Box<Type>,
        value_type: Box<Type>,
        value_contains_null: bool,
    },
    #[serde(untagged)]
    Primitive(String),
}

/// How data files know the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnMapping {
    None,
    Name,
    Id,
}

pub(crate) fn parse(json: &str) -> Result<Vec<StructField>> {
    match serde_json::from_str(json) {
        Ok(Type::Struct { fields }) => Ok(fields),
        Ok(_) => Err(Error::data("its schema is not a struct")),
        Err(why) => Err(Error::data(format_args!("its schema cannot be read: {why}"))),
    }
}

pub(crate) fn position(fields: &[StructField], name: &str) -> Option<usize> {
    fields.iter().position(|field| same_name(&field.name, name))
}

/// Visits `fields` and the members at every depth in them.
pub(crate) fn visit(fields: &mut [StructField], visitor: &mut dyn FnMut(&mut StructField)) {
    for field in fields {
        visitor(field);
        field.kind.structs().into_iter().for_each(|members| visit(members, visitor));
    }
}

impl StructField {
    /// A field that may be null. Its timestamps are in microseconds.
    pub(crate) fn new(Field { name, data_type }: &Field) -> Result<Self> {
        let mut is_unsigned = Vec::new();
        let kind = Type::new(data_type, &mut is_unsigned).map_err(|error| error.in_column(name))?;
        let unsigned = Vec::from_iter((0..is_unsigned.len()).filter(|&leaf| is_unsigned[leaf]));
        let metadata = (!unsigned.is_empty()).then(|| (UNSIGNED.to_owned(), json!(unsigned)));
        Ok(Self {
            name: name.to_string(),
            kind,
            nullable: true,
            metadata: metadata.into_iter().collect(),
        })
    }

    /// The column as queries see it.
    pub(crate) fn logical(&self) -> Result<Field> {
        let unsigned = self.metadata.get(UNSIGNED).and_then(Json::as_array);
        let mut leaves = (0..).map(|leaf| unsigned.is_some_and(|it| it.contains(&json!(leaf))));
        let data_type = self.kind.convert(&Self::logical, &mut |name| {
            let unsigned = UNSIGNED_TYPES.iter().find(|(_, stored)| *stored == name);
            let is_unsigned = leaves.next() == Some(true);
            unsigned.filter(|_| is_unsigned).map_or_else(|| primitive(name), |it| Ok(it.0.clone()))
        });
        Ok(Field::new(self.name.as_str(), data_type.map_err(|error| error.in_column(&self.name))?))
    }

    /// The column as files store it.
    pub(crate) fn physical(&self, mapping: ColumnMapping) -> Result<Field> {
        let data_type = self.kind.convert(&|member| member.physical(mapping), &mut primitive)?;
        Ok(Field::new(self.physical_name(mapping), data_type))
    }

    pub(crate) fn physical_name(&self, mapping: ColumnMapping) -> &str {
        self.text(PHYSICAL_NAME).filter(|_| mapping != ColumnMapping::None).unwrap_or(&self.name)
    }

    /// It has ids only if `has_ids`.
    pub(crate) fn mapping(&self, mapping: ColumnMapping, has_ids: bool) -> FieldMapping {
        let id = self.metadata.get(ID).and_then(Json::as_i64).filter(|_| has_ids);
        let names = vec![self.physical_name(mapping).into()];
        FieldMapping { id: id.map(|id| id as i32), names, ..self.kind.mapping(mapping, has_ids) }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    pub(crate) fn set_text(&mut self, key: &str, text: Option<&str>) {
        match text {
            Some(text) => self.metadata.insert(key.to_owned(), text.into()),
            None => self.metadata.remove(key),
        };
    }
}

impl Type {
    /// Notes for each leaf outside a struct whether it `is_unsigned`.
    fn new(data_type: &DataType, is_unsigned: &mut Vec<bool>) -> Result<Self> {
        use DataType::*;
        let mut inner = |data_type| Self::new(data_type, is_unsigned).map(Box::new);
        let name = match data_type {
            Struct(members) if !members.is_empty() => {
                let fields = members.iter().map(StructField::new).collect::<Result<_>>()?;
                return Ok(Self::Struct { fields });
            }
            Array(element) => {
                return Ok(Self::Array { element_type: inner(element)?, contains_null: true });
            }
            Map(key, value) => {
                let (key_type, value_type) = (inner(key)?, inner(value)?);
                return Ok(Self::Map { key_type, value_type, value_contains_null: true });
            }
            Int8 => "byte".to_owned(),
            Int16 => "short".to_owned(),
            Int32 => "integer".to_owned(),
            Int64 => "long".to_owned(),
            Timestamp(_) => Timestamp(TimeUnit::Micros).to_string(),
            TimestampNtz(_) => TimestampNtz(TimeUnit::Micros).to_string(),
            Boolean | Float32 | Float64 | Decimal { .. } | String | Binary | Date => {
                data_type.to_string()
            }
            other => match UNSIGNED_TYPES.iter().find(|(unsigned, _)| unsigned == other) {
                Some((_, stored)) => (*stored).to_owned(),
                None => {
                    return Err(Error::analysis(format_args!(
                        "Delta has no type {other}; add a cast"
                    )));
                }
            },
        };
        is_unsigned.push(data_type.is_unsigned());
        Ok(Self::Primitive(name))
    }

    fn convert(
        &self,
        member: &dyn Fn(&StructField) -> Result<Field>,
        leaf: &mut dyn FnMut(&str) -> Result<DataType>,
    ) -> Result<DataType> {
        Ok(match self {
            Self::Primitive(name) => leaf(name)?,
            Self::Struct { fields } => {
                DataType::Struct(fields.iter().map(member).collect::<Result<Schema>>()?)
            }
            Self::Array { element_type, .. } => {
                DataType::array(element_type.convert(member, leaf)?)
            }
            Self::Map { key_type, value_type, .. } => {
                DataType::map(key_type.convert(member, leaf)?, value_type.convert(member, leaf)?)
            }
        })
    }

    fn mapping(&self, mapping: ColumnMapping, has_ids: bool) -> FieldMapping {
        let children = match self {
            Self::Primitive(_) => vec![],
            Self::Struct { fields } => {
                fields.iter().map(|it| it.mapping(mapping, has_ids)).collect()
            }
            Self::Array { element_type, .. } => vec![element_type.mapping(mapping, has_ids)],
            Self::Map { key_type, value_type, .. } => {
                vec![key_type.mapping(mapping, has_ids), value_type.mapping(mapping, has_ids)]
            }
        };
        FieldMapping { children, ..FieldMapping::default() }
    }

    /// The members of each struct that it is, or that its arrays and maps hold.
    pub(crate) fn structs(&mut self) -> Vec<&mut Vec<StructField>> {
        match self {
            Self::Primitive(_) => vec![],
            Self::Struct { fields } => vec![fields],
            Self::Array { element_type, .. } => element_type.structs(),
            Self::Map { key_type, value_type, .. } => {
                key_type.structs().into_iter().chain(value_type.structs()).collect()
            }
        }
    }
}

fn primitive(name: &str) -> Result<DataType> {
    parse_type(name).map_err(|_| Error::unsupported(format_args!("the type `{name}`")))
}

/// Adds to `fields` the columns and the members at any depth that only `rows` have.
pub(crate) fn merge(fields: &mut Vec<StructField>, rows: &[Field]) -> Result<()> {
    fn merge_type(kind: &mut Type, data_type: &DataType) -> Result<()> {
        match (kind, data_type) {
            (Type::Struct { fields }, DataType::Struct(members)) => merge(fields, members),
            (Type::Array { element_type, .. }, DataType::Array(element)) => {
                merge_type(element_type, element)
            }
            (Type::Map { key_type, value_type, .. }, DataType::Map(key, value)) => {
                merge_type(key_type, key).and_then(|()| merge_type(value_type, value))
            }
            _ => Ok(()),
        }
    }
    rows.iter().try_for_each(|field| match position(fields, &field.name) {
        Some(at) => merge_type(&mut fields[at].kind, &field.data_type),
        None => StructField::new(field).map(|new| fields.push(new)),
    })
}

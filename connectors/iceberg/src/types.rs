//! Iceberg's schemas and types, and the types that queries see in their place.

use firesteel_core::{DataType, TimeUnit};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The types that have an exact counterpart, but for decimals.
const PLAIN: [(&str, DataType); 14] = [
    ("boolean", DataType::Boolean),
    ("int", DataType::Int32),
    ("long", DataType::Int64),
    ("float", DataType::Float32),
    ("double", DataType::Float64),
    ("date", DataType::Date),
    ("time", DataType::Time),
    ("timestamp", DataType::TIMESTAMP_NTZ),
    ("timestamptz", DataType::TIMESTAMP),
    ("timestamp_ns", DataType::TimestampNtz(TimeUnit::Nanos)),
    ("timestamptz_ns", DataType::Timestamp(TimeUnit::Nanos)),
    ("string", DataType::String),
    ("binary", DataType::Binary),
    ("unknown", DataType::Null),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "struct", rename_all = "kebab-case")]
pub(crate) struct Schema {
    #[serde(default)]
    pub schema_id: i32,
    pub fields: Vec<Field>,
}

/// A column, a member of a struct, the element of a list, or the key or the value of a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Field {
    pub id: i32,
    pub name: String,
    pub required: bool,
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial_default: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_default: Option<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "TypeJson", into = "TypeJson")]
pub(crate) enum Type {
    Plain(DataType),
    Uuid,
    Fixed(usize),
    /// One that no query may read, by its name.
    Unsupported(String),
    Struct(Vec<Field>),
    List(Box<Field>),
    Map(Box<[Field; 2]>),
}

impl Field {
    pub fn new(id: i32, name: &str, required: bool, kind: Type) -> Self {
        let (doc, initial_default, write_default) = Default::default();
        Self { id, name: name.to_owned(), required, kind, doc, initial_default, write_default }
    }

    pub fn to_engine(&self) -> firesteel_core::Field {
        firesteel_core::Field::new(self.name.as_str(), self.kind.data_type())
    }

    /// The first field that passes `test`, among this one and those inside it.
    pub fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        let inside = || self.kind.children().iter().find_map(|child| child.find(test));
        test(self).then_some(self).or_else(inside)
    }
}

/// The way through structs to the field `id`: each field on it, with its position.
pub(crate) fn path_to(fields: &[Field], id: i32) -> Option<Vec<(usize, &Field)>> {
    fields.iter().enumerate().find_map(|(at, field)| match &field.kind {
        _ if field.id == id => Some(vec![(at, field)]),
        Type::Struct(members) => Some([vec![(at, field)], path_to(members, id)?].concat()),
        _ => None,
    })
}

impl Type {
    pub fn data_type(&self) -> DataType {
        match self {
            Self::Plain(data_type) => data_type.clone(),
            Self::Uuid => DataType::String,
            Self::Fixed(_) | Self::Unsupported(_) => DataType::Binary,
            Self::Struct(members) => {
                DataType::Struct(members.iter().map(Field::to_engine).collect())
            }
            Self::List(element) => DataType::array(element.kind.data_type()),
            Self::Map(pair) => DataType::map(pair[0].kind.data_type(), pair[1].kind.data_type()),
        }
    }

    pub fn children(&self) -> &[Field] {
        match self {
            Self::Struct(members) => members,
            Self::List(element) => std::slice::from_ref(element),
            Self::Map(pair) => &pair[..],
            _ => &[],
        }
    }

    /// What the specification calls it.
    pub fn name(&self) -> String {
        match self {
            Self::Plain(DataType::Decimal { precision, scale }) => {
                format!("decimal({precision}, {scale})")
            }
            Self::Plain(data_type) => {
                let known = PLAIN.iter().find(|(_, own)| own == data_type).map(|it| it.0);
                known.map_or_else(|| data_type.to_string(), str::to_owned)
            }
            Self::Uuid => "uuid".to_owned(),
            Self::Fixed(length) => format!("fixed[{length}]"),
            Self::Unsupported(name) => name.clone(),
            Self::Struct(_) => "struct".to_owned(),
            Self::List(_) => "list".to_owned(),
            Self::Map(_) => "map".to_owned(),
        }
    }

    fn named(name: &str) -> Option<Self> {
        if let Some(length) = name.strip_prefix("fixed[") {
            return length.strip_suffix(']')?.trim().parse().ok().map(Self::Fixed);
        } else if let Some(digits) = name.strip_prefix("decimal(") {
            let (precision, scale) = digits.strip_suffix(')')?.split_once(',')?;
            let (precision, scale) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
            let is_valid = (1..=38).contains(&precision) && scale <= precision;
            return is_valid.then_some(Self::Plain(DataType::Decimal { precision, scale }));
        }
        let plain = PLAIN.into_iter().find(|(own, _)| *own == name);
        plain.map(|(_, it)| Self::Plain(it)).or((name == "uuid").then_some(Self::Uuid))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum TypeJson {
    Name(String),
    Nested(NestedJson),
    Other(Json),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "kebab-case")]
enum NestedJson {
    Struct { fields: Vec<Field> },
    List { element_id: i32, element_required: bool, element: Type },
    Map { key_id: i32, key: Type, value_id: i32, value_required: bool, value: Type },
}

impl From<TypeJson> for Type {
    fn from(json: TypeJson) -> Self {
        match json {
            TypeJson::Name(name) => Self::named(&name).unwrap_or(Self::Unsupported(name)),
            TypeJson::Other(json) => Self::Unsupported(json["type"].to_string()),
            TypeJson::Nested(NestedJson::Struct { fields }) => Self::Struct(fields),
            TypeJson::Nested(NestedJson::List { element_id, element_required, element }) => {
                Self::List(Field::new(element_id, "element", element_required, element).into())
            }
            TypeJson::Nested(NestedJson::Map { key_id, key, value_id, value_required, value }) => {
                let key = Field::new(key_id, "key", true, key);
                Self::Map([key, Field::new(value_id, "value", value_required, value)].into())
            }
        }
    }
}

impl From<Type> for TypeJson {
    fn from(kind: Type) -> Self {
        Self::Nested(match kind {
            Type::Struct(fields) => NestedJson::Struct { fields },
            Type::List(element) => NestedJson::List {
                element_id: element.id,
                element_required: element.required,
                element: element.kind,
            },
            Type::Map(pair) => {
                let [key, value] = *pair;
                NestedJson::Map {
                    key_id: key.id,
                    key: key.kind,
                    value_id: value.id,
                    value_required: value.required,
                    value: value.kind,
                }
            }
            primitive => return Self::Name(primitive.name()),
        })
    }
}

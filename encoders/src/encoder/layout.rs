use std::sync::Arc;

use firesteel_core::{DataType, Error, Field, Result, Schema, Value, same_name};

use crate::Builder;

/// How a Rust type is stored: its [`DataType`], plus nullability, defaults and flattening.
#[derive(Clone, Debug)]
pub struct Layout {
    data_type: DataType,
    nulls: Nulls,
    parts: Arc<[Member]>,
    /// For an enum that is stored inline, the layout that it is built and read in.
    pub(super) nested: Option<Arc<Layout>>,
    /// Whether it is a string of JSON, for a type whose values may be strings themselves.
    pub(crate) is_ambiguous_json: bool,
    /// Whether serde reads it, which alone knows the nulls that it takes.
    pub(crate) is_serde: bool,
    is_lossy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Nulls {
    Never,
    /// A null is a value, such as `None`.
    Allowed,
    /// A null is `None`, and anything else a struct around a value that may be null too.
    Wrapped,
}

/// A field of a struct, the element of a list, or the key or value of a map.
#[derive(Clone, Debug)]
pub struct Member {
    /// The name of its column.
    pub name: Arc<str>,
    /// How it is stored.
    pub layout: Layout,
    /// What it holds when the data has no such column.
    pub default: Option<Value>,
    /// Whether its own members stand in its place.
    pub is_flattened: bool,
}

impl Layout {
    /// The name of a column that holds whole rows, and of the member of a wrapped `Option`.
    pub const VALUE: &str = "value";

    /// The layout of a type that is one value of `data_type`, and never null.
    pub fn of(data_type: DataType) -> Self {
        let part =
            |name: &str, data_type: &DataType| Member::new(name, Self::of(data_type.clone()));
        let parts = match &data_type {
            DataType::Array(element) => vec![part("element", element)],
            DataType::Map(key, value) => vec![part("key", key), part("value", value)],
            DataType::Struct(fields) => {
                fields.iter().map(|f| part(&f.name, &f.data_type)).collect()
            }
            _ => Vec::new(),
        };
        Self::new(data_type, parts)
    }

    fn new(data_type: DataType, parts: Vec<Member>) -> Self {
        let (nulls, parts) = (Nulls::Never, parts.into());
        Self {
            data_type,
            nulls,
            parts,
            nested: None,
            is_ambiguous_json: false,
            is_serde: false,
            is_lossy: false,
        }
    }

    /// The layout of a part with no fixed shape, which is a string of JSON.
    pub(crate) fn json(may_be_string: bool) -> Self {
        Self { is_ambiguous_json: may_be_string, ..Self::of(DataType::String) }
    }

    /// The layout of a sequence. One of bytes is `binary`.
    pub fn list(element: Self) -> Self {
        let data_type = match &element.data_type {
            DataType::UInt8 if !element.is_nullable() => DataType::Binary,
            element => DataType::array(element.clone()),
        };
        Self::new(data_type, vec![Member::new("element", element)])
    }

    /// The layout of a map.
    pub fn map(key: Self, value: Self) -> Self {
        let data_type = DataType::map(key.data_type.clone(), value.data_type.clone());
        Self::new(data_type, vec![Member::new("key", key), Member::new("value", value)])
    }

    /// The layout of a struct. One without members is `void`, as Parquet has no empty structs.
    pub fn record(members: Vec<Member>) -> Result<Self> {
        let mut layout = Self::new(DataType::Null, members);
        let members = layout.members();
        if let Some(member) = members.iter().find(|member| member.is_flattened) {
            let Member { name, .. } = member;
            return Err(Error::analysis(format_args!(
                "cannot flatten `{name}`: it is not a struct"
            )));
        }
        for (at, Member { name, .. }) in members.iter().enumerate() {
            if members[..at].iter().any(|earlier| same_name(&earlier.name, name)) {
                let remedy = "give one another name with #[encoder(rename = \"...\")]";
                return Err(Error::analysis(format_args!(
                    "two fields are called `{name}`; {remedy}"
                )));
            }
        }
        if members.is_empty() {
            layout.nulls = Nulls::Allowed;
        } else {
            layout.data_type = DataType::Struct(members.into_iter().map(Member::field).collect());
        }
        Ok(layout)
    }

    /// The layout of a tuple, whose members are `_1`, `_2` and so on.
    pub fn tuple(members: Vec<Self>) -> Result<Self> {
        let named = |(layout, number)| Member::new(format!("_{number}"), layout);
        Self::record(members.into_iter().zip(1..).map(named).collect())
    }

    /// The same layout. If it is a tuple, errors call its members as `schema` calls their columns.
    pub(super) fn named_as(self, schema: &Schema) -> Self {
        let is_plain = !self.is_serde && self.parts.iter().all(|part| !part.is_flattened);
        if !(is_plain && self.is_spread() && self.parts.len() == schema.len() && self.is_tuple()) {
            return self;
        }
        let named =
            |(part, field): (&Member, &Field)| Member { name: field.name.clone(), ..part.clone() };
        Self { parts: self.parts.iter().zip(schema.iter()).map(named).collect(), ..self }
    }

    /// The layout of an `Option` of this.
    pub fn optional(self) -> Self {
        if self.nulls == Nulls::Never {
            return Self { nulls: Nulls::Allowed, ..self };
        }
        let member = Member::new(Self::VALUE, self);
        let data_type = DataType::Struct(Schema::new([member.field()]));
        Self { nulls: Nulls::Wrapped, ..Self::new(data_type, vec![member]) }
    }

    /// The same layout, for a type whose values may differ once they are stored and read back, as
    /// those with a skipped field do.
    #[must_use]
    pub fn lossy(self) -> Self {
        Self { is_lossy: true, ..self }
    }

    /// Whether it or any part of it is [`lossy`](Self::lossy).
    pub fn is_lossy(&self) -> bool {
        self.contains(&|layout| layout.is_lossy)
    }

    /// Whether some nulls are refused only when their row is read, and not by the
    /// [`Reader`](crate::Reader) of the whole column.
    pub fn checks_nulls_by_row(&self) -> bool {
        self.contains(&|layout| layout.is_serde || layout.is_tagged())
    }

    fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || self.parts.iter().any(|part| part.layout.contains(test))
            || self.nested.as_ref().is_some_and(|nested| nested.contains(test))
    }

    /// The type of a column that holds whole values.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Whether a null is a value of the type.
    pub fn is_nullable(&self) -> bool {
        self.nulls != Nulls::Never
    }

    /// Whether, as rows, the values are spread over a column for each member.
    pub fn is_spread(&self) -> bool {
        match self.data_type {
            DataType::Null => true,
            DataType::Struct(_) => !self.is_nullable(),
            _ => false,
        }
    }

    /// Whether it has members, and they are called `_1`, `_2` and so on.
    pub fn is_tuple(&self) -> bool {
        let is_numbered = |(member, number): (&Member, u32)| *member.name == format!("_{number}");
        let members = self.members();
        !members.is_empty() && members.into_iter().zip(1..).all(is_numbered)
    }

    /// The columns of a dataset of such rows: the members of a struct or tuple, or else `value`.
    pub fn schema(&self) -> Schema {
        match &self.data_type {
            DataType::Struct(fields) if self.is_spread() => fields.clone(),
            DataType::Null => Schema::default(),
            data_type => Schema::new([(Self::VALUE, data_type.clone())]),
        }
    }

    /// The members as they are stored, with those of flattened structs in their places.
    pub fn members(&self) -> Vec<&Member> {
        let mut members = Vec::new();
        for part in self.parts() {
            if part.is_flattened && part.layout.is_spread() {
                members.extend(part.layout.members());
            } else {
                members.push(part);
            }
        }
        members
    }

    /// The members as the Rust type has them.
    pub fn parts(&self) -> &[Member] {
        &self.parts
    }

    /// Whether this is an `Option` that keeps its value in a struct, to tell `Some(None)` from `None`.
    pub fn is_wrapped(&self) -> bool {
        self.nulls == Nulls::Wrapped
    }

    /// The layout of what this `Option` holds.
    pub fn required(&self) -> Self {
        if self.is_wrapped() {
            return self.parts[0].layout.clone();
        }
        Self { nulls: Nulls::Never, ..self.clone() }
    }
}

impl Member {
    /// A member that the data must have.
    pub fn new(name: impl Into<Arc<str>>, layout: Layout) -> Self {
        Self { name: name.into(), layout, default: None, is_flattened: false }
    }

    /// The same member, with its own members in its place.
    #[must_use]
    pub fn flattened(self) -> Self {
        Self { is_flattened: true, ..self }
    }

    /// The same member, with the one value that `push` adds as its default.
    pub fn with_default<B: Builder>(self, push: impl FnOnce(&mut B)) -> Result<Self> {
        let mut builder = B::new(&self.layout);
        push(&mut builder);
        let default = Value::read(&builder.finish(None)?, self.layout.data_type(), 0);
        Ok(Self { default: Some(default), ..self })
    }

    pub(crate) fn field(&self) -> Field {
        Field::new(self.name.clone(), self.layout.data_type.clone())
    }
}

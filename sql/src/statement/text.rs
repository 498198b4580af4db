//! Definitions as SQL that parses back to them.

use std::fmt::{self, Display, Formatter};

use firesteel_core::{DataType, Field};

use super::{
    ColumnDefinition, Constraint, CreateTable, CreateView, PartitionTransform, Properties, TextType,
};

/// Words that end a list of columns or start a query, if they stand first in parentheses.
const AMBIGUOUS: [&str; 8] =
    ["select", "with", "values", "table", "from", "constraint", "check", "identifier"];

/// `name`, in backticks if it needs them.
pub fn quoted_name(name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !AMBIGUOUS.iter().any(|word| word.eq_ignore_ascii_case(name));
    if is_word { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

/// `text` as a string literal.
pub fn quoted_string(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(items).join(separator)
}

fn names(names: &[impl AsRef<str>], separator: &str) -> String {
    joined(names.iter().map(|name| quoted_name(name.as_ref())), separator)
}

fn pairs<'a>(
    f: &mut Formatter<'_>,
    keyword: &str,
    pairs: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> fmt::Result {
    let pair = |(key, value): (&String, &String)| {
        format!("{} = {}", quoted_string(key), quoted_string(value))
    };
    match joined(pairs.into_iter().map(pair), ",\n  ") {
        list if list.is_empty() => Ok(()),
        list => write!(f, "\n{keyword} (\n  {list})"),
    }
}

fn notes(f: &mut Formatter<'_>, comment: Option<&str>, properties: &Properties) -> fmt::Result {
    comment.iter().try_for_each(|comment| write!(f, "\nCOMMENT {}", quoted_string(comment)))?;
    pairs(f, "TBLPROPERTIES", properties)
}

/// The statement without its query.
impl Display for CreateTable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, definition, storage, .. } = self;
        write!(f, "CREATE TABLE {}", names(name, "."))?;
        if !definition.columns.is_empty() {
            let columns = definition.columns.iter().map(ToString::to_string);
            let constraints = definition.constraints.iter().map(ToString::to_string);
            write!(f, " (\n  {})", joined(columns.chain(constraints), ",\n  "))?;
        }
        if let Some(format) = &storage.format {
            let keyword = if storage.is_hive { "STORED AS" } else { "USING" };
            write!(f, "\n{keyword} {}", quoted_name(format))?;
        }
        pairs(f, "OPTIONS", storage.options.iter().map(|(name, value)| (name, value)))?;
        if !definition.partition_by.is_empty() {
            let schema = definition.schema();
            let items = definition.partition_by.iter().map(|item| match schema.position(item) {
                None if item.ends_with(')') => item.to_string(),
                _ => quoted_name(item),
            });
            write!(f, "\nPARTITIONED BY ({})", joined(items, ", "))?;
        }
        storage.path.iter().try_for_each(|path| write!(f, "\nLOCATION {}", quoted_string(path)))?;
        notes(f, definition.comment.as_deref(), &definition.properties)
    }
}

impl Display for PartitionTransform {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = self.width.map(|width| format!("{width}, ")).unwrap_or_default();
        write!(f, "{}({width}{})", self.name, names(&self.column, "."))
    }
}

impl Display for CreateView {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "CREATE VIEW {}", names(&self.name, "."))?;
        if !self.columns.is_empty() {
            write!(f, " ({})", names(&self.columns, ", "))?;
        }
        notes(f, self.comment.as_deref(), &self.properties)?;
        write!(f, "\nAS {}", self.text)
    }
}

impl Display for Constraint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "CONSTRAINT {} CHECK ({})", quoted_name(&self.name), self.condition.text)
    }
}

impl Display for ColumnDefinition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", quoted_name(&self.field.name), self.declared_type())?;
        if self.not_null {
            f.write_str(" NOT NULL")?;
        }
        self.default.iter().try_for_each(|it| write!(f, " DEFAULT {}", it.text))?;
        self.generated.iter().try_for_each(|it| write!(f, " GENERATED ALWAYS AS ({})", it.text))?;
        self.comment.iter().try_for_each(|it| write!(f, " COMMENT {}", quoted_string(it)))
    }
}

impl ColumnDefinition {
    /// Its type, with any `char(n)` and `varchar(n)`.
    pub fn declared_type(&self) -> String {
        format_type(&self.field.data_type, &mut self.text_types.iter())
    }
}

fn format_type(data_type: &DataType, texts: &mut std::slice::Iter<'_, TextType>) -> String {
    match data_type {
        DataType::String => match texts.next() {
            Some(TextType::Char(length)) => format!("char({length})"),
            Some(TextType::Varchar(length)) => format!("varchar({length})"),
            Some(TextType::String) | None => data_type.to_string(),
        },
        DataType::Array(element) => format!("array<{}>", format_type(element, texts)),
        DataType::Map(key, value) => {
            format!("map<{},{}>", format_type(key, texts), format_type(value, texts))
        }
        DataType::Struct(members) => {
            let member = |Field { name, data_type }: &Field| {
                format!("{}:{}", quoted_name(name), format_type(data_type, texts))
            };
            format!("struct<{}>", joined(members.iter().map(member), ","))
        }
        _ => data_type.to_string(),
    }
}

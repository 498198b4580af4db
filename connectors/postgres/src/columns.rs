//! The columns of a table or a query, as the server describes them.

use firesteel_core::{DataType, Error, Field, Result, Schema};
use firesteel_plan::unresolved::unknown_column;
use firesteel_sql::{ColumnDefinition, TextType};
use tokio_postgres::types::{Kind, Type};

use crate::connection::Connection;
use crate::name::{comma_separated, quoted};
use crate::options::{JdbcOptions, ReadOptions};
use crate::types::{Codec, declared_size, is_array, scale_of, sql_type};

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// The SQL that gives its values.
    value: String,
    /// For a domain, the server gives the type below it.
    pub type_: Type,
    pub modifier: i32,
}

/// The columns of `source`, as they are stored.
pub fn describe(connection: &mut Connection, source: &str) -> Result<Vec<Column>> {
    let columns = describe_select(connection, "*", source)?;
    for (at, Column { name, .. }) in columns.iter().enumerate() {
        if columns[..at].iter().any(|earlier| earlier.name == *name) {
            let message = format_args!("two columns are called `{name}`; give one an alias");
            return Err(Error::analysis(message));
        }
    }
    Ok(columns)
}

/// The columns after the conversions that the options of a read ask for.
pub fn describe_read(connection: &mut Connection, options: &JdbcOptions) -> Result<Vec<Column>> {
    let source = options.source.to_sql();
    let stored = describe(connection, &source)?;
    let values = converted(&stored, &options.read)?;
    if stored.iter().map(|column| &column.value).eq(&values) {
        return Ok(stored);
    }
    let typed = describe_select(connection, &comma_separated(values.clone()), &source)?;
    let columns = stored.into_iter().zip(values).zip(typed);
    let columns = Vec::from_iter(columns.map(|((stored, value), typed)| Column {
        name: stored.name,
        value,
        ..typed
    }));
    let schema = schema_of(&columns);
    for Field { name, data_type } in options.read.custom_schema.iter() {
        if schema.position(name).is_some_and(|at| schema[at].data_type != *data_type) {
            let message =
                format_args!("`customSchema` cannot give {data_type}; cast it afterwards");
            return Err(Error::analysis(message).in_column(name));
        }
    }
    Ok(columns)
}

pub fn schema_of(columns: &[Column]) -> Schema {
    columns.iter().map(Column::field).collect()
}

fn describe_select(connection: &mut Connection, items: &str, source: &str) -> Result<Vec<Column>> {
    let sql = format!("SELECT {items} FROM {source}");
    let statement = connection.run(async |client| client.prepare(&sql).await)?;
    let column = |column: &tokio_postgres::Column| Column {
        name: column.name().to_owned(),
        value: quoted(column.name()),
        type_: column.type_().clone(),
        modifier: column.type_modifier(),
    };
    Ok(statement.columns().iter().map(column).collect())
}

fn converted(columns: &[Column], options: &ReadOptions) -> Result<Vec<String>> {
    let clamped = |Column { value, type_, .. }: &Column| match *type_ {
        // The server drops the time or the zone of a literal whose type has none.
        Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ if options.clamps_infinity => format!(
            "CASE {value} WHEN 'infinity' THEN '9999-12-31 23:59:59.999+00' \
             WHEN '-infinity' THEN '0001-01-01 00:00:00+00' ELSE {value} END"
        ),
        _ => value.clone(),
    };
    let (mut values, schema) = (Vec::from_iter(columns.iter().map(clamped)), schema_of(columns));
    for Field { name, data_type } in options.custom_schema.iter() {
        let unknown = || unknown_column(&schema, name).within("`customSchema`");
        let at = schema.position(name).ok_or_else(unknown)?;
        if schema[at].data_type != *data_type {
            let wanted = sql_type(data_type, TextType::String).map_err(|it| it.in_column(name))?;
            values[at] = format!("CAST({} AS {wanted})", values[at]);
        }
    }
    Ok(values)
}

impl Column {
    /// The format of its own type, unless its values must travel as text.
    pub fn native_codec(&self) -> Option<Codec> {
        Codec::of(&self.type_, self.modifier)
    }

    pub fn codec(&self) -> Codec {
        let text = || if is_array(&self.type_) { Codec::text_array() } else { Codec::Text };
        self.native_codec().unwrap_or_else(text)
    }

    /// The SQL that gives its values in the format of [`codec`](Self::codec).
    pub fn to_sql(&self) -> String {
        match self.codec() {
            _ if self.native_codec().is_some() => self.value.clone(),
            Codec::Text => self.to_text_sql(),
            // A cast of each element would add `/32` to an address.
            _ if self.type_ == Type::INET_ARRAY => format!("({})::text::text[]", self.value),
            _ => format!("({})::text[]", self.value),
        }
    }

    /// The SQL that gives the very strings that are read, as `text`.
    pub fn to_text_sql(&self) -> String {
        // For these two, a cast would change the text.
        match self.type_ {
            Type::BPCHAR => format!("textin(bpcharout({}))", self.value),
            Type::INET => format!("textin(inet_out({}))", self.value),
            _ => format!("({})::text", self.value),
        }
    }

    pub fn field(&self) -> Field {
        Field::new(&*self.name, self.codec().data_type())
    }

    pub fn definition(&self) -> ColumnDefinition {
        let length = declared_size(self.modifier);
        let text = match self.type_ {
            Type::BPCHAR => length.map(TextType::Char),
            Type::VARCHAR => length.map(TextType::Varchar),
            _ => None,
        };
        ColumnDefinition { text_types: Vec::from_iter(text), ..self.field().into() }
    }

    /// Whether the server may change a value that has the type of its [`field`](Self::field).
    pub fn may_round(&self) -> bool {
        let element = match self.type_.kind() {
            Kind::Array(element) => element,
            _ => &self.type_,
        };
        match *element {
            Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ => {
                (0..6).contains(&self.modifier)
            }
            Type::NUMERIC => declared_size(self.modifier).is_some_and(|size| scale_of(size) < 0),
            Type::INTERVAL => self.modifier >= 0,
            Type::MONEY | Type::CHAR | Type::NAME => true,
            // The server does not say which modifier a domain in an array has.
            _ => matches!(element.kind(), Kind::Domain(_)),
        }
    }

    /// The type in which it takes values of the type `given`.
    pub fn type_for(&self, given: &DataType) -> DataType {
        let is_decimal = |it: &DataType| matches!(it, DataType::Decimal { .. });
        let keeps_any_decimal = declared_size(self.modifier).is_none();
        match (self.field().data_type, given) {
            (own, _) if keeps_any_decimal && is_decimal(&own) && is_decimal(given) => given.clone(),
            (DataType::Array(own), DataType::Array(element))
                if keeps_any_decimal && is_decimal(&own) && is_decimal(element) =>
            {
                given.clone()
            }
            (own, _) => own,
        }
    }
}

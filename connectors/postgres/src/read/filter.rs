//! Filters as SQL that keeps exactly the rows that Spark would.
//!
//! Both order NaN above all other floats and take -0.0 for 0.0. Constants travel in binary, so no time
//! zone is involved. Strings are compared by their bytes, whatever their collation.
//!
//! `COPY` takes no parameters. So each list of constants is the parameter of an earlier statement, which
//! keeps it in a setting of the transaction.

use std::error::Error;

use bytes::BytesMut;
use firesteel_core::{DataType, Result, Value};
use firesteel_plan::table::{Comparison, Filter};
use firesteel_plan::{Expr, PAD_CHARS, Scan};
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use uuid::Uuid;

use super::snapshot::Snapshot;
use crate::columns::Column;
use crate::connection::Connection;
use crate::copy::encode_value;
use crate::name::comma_separated;
use crate::types::{Codec, declared_size};

/// These keep a statement well within the server's limits.
const MAX_PARAMETERS: usize = 500;
const MAX_DEPTH: usize = 100;
/// The server searches an array from its start, but makes a hash table of a subquery.
const MAX_SEARCHED_VALUES: usize = 16;

/// The conditions that all rows must meet, and their constants.
#[derive(Clone, Default)]
pub struct Conditions {
    pub sql: Vec<String>,
    parameters: Vec<Parameter>,
}

/// An array in the binary format.
#[derive(Clone, Debug)]
struct Parameter {
    element: Type,
    bytes: Vec<u8>,
}

/// The scan's filters as plain data, among them those on a `char(n)` and on a bare `boolean`.
pub fn simple_filters(scan: &Scan, table: &Snapshot) -> Vec<Filter> {
    // The server has padded a column to its own length already.
    let unpadded = |expr: &Expr| {
        let [value, lengths] = expr.as_call(PAD_CHARS)? else { return None };
        let name = &*value.as_column()?.name;
        let column = table.columns.iter().find(|it| it.name == name && it.type_ == Type::BPCHAR)?;
        let own = Value::Array(vec![declared_size(column.modifier)?.into()]);
        (*lengths.as_literal()? == own).then(|| value.clone())
    };
    let plain =
        |filter: &Expr| filter.replace(&mut |it| Ok(unpadded(it))).unwrap_or(filter.clone());
    let plain = Scan { filters: scan.filters.iter().map(plain).collect(), ..scan.clone() };
    let of_flag = |filter: &Expr| {
        let negated = filter.as_call("not").and_then(<[_]>::first);
        let name = negated.unwrap_or(filter).as_column()?.name.to_string();
        Some(Filter::Compare(name, Comparison::Equal, negated.is_none().into()))
    };
    let filters = scan.filters.iter().zip(plain.simple_filters());
    filters.map(|(filter, simple)| of_flag(filter).unwrap_or(simple)).collect()
}

impl Conditions {
    /// Adds `filter` if the server can test it exactly, and says whether it did.
    pub fn push(&mut self, filter: &Filter, table: &Snapshot) -> bool {
        let before = self.parameters.len();
        let sql = self.translate(filter, table, 0);
        if sql.is_none() {
            self.parameters.truncate(before);
        }
        sql.map(|sql| self.sql.push(sql)).is_some()
    }

    /// Gives the constants to the transaction of `connection`.
    pub fn bind(&self, connection: &mut Connection) -> Result<()> {
        if self.parameters.is_empty() {
            return Ok(());
        }
        let setting = |(at, it): (usize, &Parameter)| {
            let (number, element) = (at + 1, it.element.name());
            format!("set_config('firesteel.p{at}', ${number}::{element}[]::text, true) IS NULL")
        };
        let settings = comma_separated(self.parameters.iter().enumerate().map(setting));
        let values = Vec::from_iter(self.parameters.iter().map(|it| it as &(dyn ToSql + Sync)));
        connection.query(&format!("SELECT {settings}"), &values).map(drop)
    }

    /// The SQL for an array of `values`, if the server has them all. They have `data_type`, which is
    /// what the server's type `element` is read as.
    pub fn constants(
        &mut self,
        values: &[Value],
        data_type: &DataType,
        element: &Type,
    ) -> Option<String> {
        let at = self.parameters.len();
        let array = Value::Array(values.to_vec());
        let array = Value::write_all([&array], &DataType::array(data_type.clone())).ok()?;
        let codec = Codec::Array(Box::new(Codec::of(element, -1)?), element.oid());
        let bytes = encode_value(&codec, &array).ok()?;
        self.parameters.push(Parameter { element: element.clone(), bytes });
        Some(format!("current_setting('firesteel.p{at}')::{}[]", element.name()))
    }

    fn translate(&mut self, filter: &Filter, table: &Snapshot, depth: usize) -> Option<String> {
        let column = |name: &str| table.columns.iter().find(|column| column.name == name);
        let mut joined = |parts: &[Filter], word: &str| {
            let parts = parts.iter().map(|part| self.translate(part, table, depth + 1));
            Some(parts.collect::<Option<Vec<_>>>()?.join(word)).filter(|sql| !sql.is_empty())
        };
        let sql = match filter {
            _ if depth > MAX_DEPTH => return None,
            Filter::And(parts) => joined(parts, " AND ")?,
            Filter::Or(parts) => joined(parts, " OR ")?,
            Filter::Not(inner) => format!("NOT {}", self.translate(inner, table, depth + 1)?),
            Filter::IsNull(name) => format!("{} IS NULL", column(name)?.to_sql()),
            Filter::In(name, values) if !values.is_empty() => {
                self.compare(column(name)?, Comparison::Equal, values, table.is_utf8)?
            }
            Filter::Compare(name, comparison, value) => self.compare(
                column(name)?,
                *comparison,
                std::slice::from_ref(value),
                table.is_utf8,
            )?,
            _ => return None,
        };
        Some(format!("({sql})"))
    }

    /// Whether the comparison holds with any of the `values`.
    fn compare(
        &mut self,
        column: &Column,
        comparison: Comparison,
        values: &[Value],
        is_utf8: bool,
    ) -> Option<String> {
        let (value, data_type) = (column.to_sql(), column.field().data_type);
        // UUIDs are ordered as their text is.
        let is_native = data_type != DataType::String
            || column.type_ == Type::UUID && values.iter().all(is_uuid_as_read);
        let is_full = self.parameters.len() >= MAX_PARAMETERS;
        if data_type.is_nested() || !is_native && !is_utf8 || is_full {
            return None;
        }
        let element = if is_native { &column.type_ } else { &Type::TEXT };
        let constants = self.constants(values, &data_type, element)?;
        // A subquery is computed once, and not for each row.
        let test = match values.len() {
            1 => format!("{} (SELECT ({constants})[1])", operator(comparison)),
            ..=MAX_SEARCHED_VALUES => format!("= ANY ((SELECT {constants})::{}[])", element.name()),
            _ => format!("IN (SELECT unnest({constants}))"),
        };
        if is_native {
            return Some(format!("{value} {test}"));
        }
        let text = column.to_text_sql();
        let by_bytes = format!("{text} COLLATE \"C\" {test}");
        // Equal bytes are equal in any collation, and an index has the column's own.
        let may_use_index =
            comparison == Comparison::Equal && [Type::TEXT, Type::VARCHAR].contains(&column.type_);
        Some(if may_use_index { format!("{text} {test} AND {by_bytes}") } else { by_bytes })
    }
}

fn is_uuid_as_read(value: &Value) -> bool {
    value.as_str().is_some_and(|text| Uuid::try_parse(text).is_ok_and(|it| it.to_string() == text))
}

fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

impl ToSql for Parameter {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.extend_from_slice(&self.bytes);
        Ok(IsNull::No)
    }

    /// The statement names the type.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

//! Filters as Spark's expressions, where Spark's source compares as Firesteel does.

use firesteel_core::{DataType, Value};
use firesteel_plan::Scan;
use firesteel_plan::table::{Comparison, Filter};

use super::messages::{Attribute, Call, DecimalLiteral, Expression, Literal, StructField};
use crate::row_text::column_name;

/// How far the comparisons of a column can be left to Spark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    All,
    /// Equal values are found, but so may others be, as under a collation or with padding.
    Equality,
    Nothing,
}

/// An expression that is true of all the rows that pass a filter.
pub(super) struct Condition {
    pub expression: Expression,
    /// Whether it is true of no others.
    pub is_exact: bool,
}

pub(super) struct Translator<'a> {
    pub scan: &'a Scan,
    /// One for each column of the table.
    pub trust: &'a [Trust],
}

impl Trust {
    /// Spark hands filters on to a database, which has collations and time zones of its own.
    pub fn of(field: &StructField, is_database: bool) -> Self {
        let data_type = &field.data_type;
        let is_padded = data_type.char.is_some() || field.metadata.contains("\"char(");
        let is_collated =
            data_type.string.iter().any(|it| !matches!(&*it.collation, "" | "UTF8_BINARY"));
        let is_text = data_type.string.is_some() || data_type.var_char.is_some();
        let is_time = data_type.timestamp.is_some() || data_type.timestamp_ntz.is_some();
        match () {
            () if is_padded || is_collated || is_text && is_database => Self::Equality,
            () if is_time && is_database => Self::Nothing,
            () => Self::All,
        }
    }
}

impl Translator<'_> {
    #[recursive::recursive]
    pub fn of(&self, filter: &Filter) -> Option<Condition> {
        let each = |parts: &[Filter]| parts.iter().map(|it| self.of(it)).collect::<Option<_>>();
        match filter {
            Filter::And(parts) => connected("and", each(parts)?),
            Filter::Or(parts) => connected("or", each(parts)?),
            Filter::Not(part) => negated(self.of(part)?),
            Filter::IsNull(name) => {
                let expression = call("isnull", vec![attribute(self.column(name)?.0)]);
                Some(Condition { expression, is_exact: true })
            }
            Filter::In(name, values) => self.compare(name, "in", values),
            Filter::Compare(name, comparison, value) => {
                let by = |operator| self.compare(name, operator, std::slice::from_ref(value));
                match comparison {
                    Comparison::Equal => by("="),
                    Comparison::NotEqual => negated(by("=")?),
                    Comparison::Less => by("<"),
                    Comparison::LessOrEqual => by("<="),
                    Comparison::Greater => by(">"),
                    Comparison::GreaterOrEqual => by(">="),
                }
            }
            _ => None,
        }
    }

    fn compare(&self, name: &str, operator: &str, values: &[Value]) -> Option<Condition> {
        let (position, data_type) = self.column(name)?;
        let is_exact = match self.trust[position] {
            Trust::All => true,
            Trust::Equality if matches!(operator, "=" | "in") => false,
            _ => return None,
        };
        let mut arguments = vec![attribute(position)];
        for value in values {
            let literal = Some(literal(value, data_type)?);
            arguments.push(Expression { literal, ..Expression::default() });
        }
        Some(Condition { expression: call(operator, arguments), is_exact })
    }

    /// The position in the table and the type of the only column that has this name.
    fn column(&self, name: &str) -> Option<(usize, &DataType)> {
        let mut named = self.scan.columns.iter().filter(|column| *column.output.name == *name);
        let column = named.next().filter(|_| named.next().is_none())?;
        Some((column.value, &column.output.data_type))
    }
}

/// Joins `parts` in a balanced tree, since Spark limits how deeply messages nest.
pub(super) fn connected(connective: &str, mut parts: Vec<Condition>) -> Option<Condition> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let second = connected(connective, parts.split_off(parts.len() / 2))?;
    let first = connected(connective, parts)?;
    Some(Condition {
        is_exact: first.is_exact && second.is_exact,
        expression: call(connective, vec![first.expression, second.expression]),
    })
}

fn negated(Condition { expression, is_exact }: Condition) -> Option<Condition> {
    is_exact.then(|| Condition { expression: call("not", vec![expression]), is_exact })
}

fn call(name: &str, arguments: Vec<Expression>) -> Expression {
    Expression { call: Some(Call { name: name.into(), arguments }), ..Expression::default() }
}

fn attribute(position: usize) -> Expression {
    let attribute = Some(Attribute { name: column_name(position) });
    Expression { attribute, ..Expression::default() }
}

/// Floats have none, since sources disagree about NaN and negative zero.
fn literal(value: &Value, data_type: &DataType) -> Option<Literal> {
    let mut literal = Literal::default();
    match (value, data_type) {
        (&Value::Boolean(value), _) => literal.boolean = Some(value),
        (&Value::Int8(value), _) => literal.byte = Some(value.into()),
        (&Value::Int16(value), _) => literal.short = Some(value.into()),
        (&Value::Int32(value), _) => literal.integer = Some(value),
        (&Value::Int64(value), _) => literal.long = Some(value),
        (&Value::Decimal(digits, scale), &DataType::Decimal { precision, .. }) => {
            let value = format!("{digits}E-{scale}");
            let (precision, scale) = (Some(precision.into()), Some(scale.into()));
            literal.decimal = Some(DecimalLiteral { value, precision, scale });
        }
        (Value::String(value), _) => literal.string = Some(value.clone()),
        (&Value::Date(days), _) => literal.date = Some(days),
        (&Value::Timestamp(micros, _), _) => literal.timestamp = Some(micros),
        (&Value::TimestampNtz(micros, _), _) => literal.timestamp_ntz = Some(micros),
        _ => return None,
    }
    Some(literal)
}

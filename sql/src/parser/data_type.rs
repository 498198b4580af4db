//! Types, and lists of columns with their types.

use firesteel_encoders::{
    DataType, Error, ErrorKind, Field, IntervalField, IntervalFields, Result, Schema, TimeUnit,
};
use firesteel_functions::coercion::MAX_PRECISION;

use super::{Parser, syntax};
use crate::lexer::TokenKind;

const PLAIN_TYPES: &[(&str, DataType)] = &[
    ("BOOLEAN", DataType::Boolean),
    ("TINYINT", DataType::Int8),
    ("BYTE", DataType::Int8),
    ("SMALLINT", DataType::Int16),
    ("SHORT", DataType::Int16),
    ("INT", DataType::Int32),
    ("INTEGER", DataType::Int32),
    ("BIGINT", DataType::Int64),
    ("LONG", DataType::Int64),
    ("UTINYINT", DataType::UInt8),
    ("USMALLINT", DataType::UInt16),
    ("UINT", DataType::UInt32),
    ("UBIGINT", DataType::UInt64),
    ("FLOAT", DataType::Float32),
    ("REAL", DataType::Float32),
    ("DOUBLE", DataType::Float64),
    ("STRING", DataType::String),
    ("BINARY", DataType::Binary),
    ("DATE", DataType::Date),
    ("TIME ( 6 )", DataType::Time),
    ("TIME", DataType::Time),
    ("TIMESTAMP ( 9 )", DataType::Timestamp(TimeUnit::Nanos)),
    ("TIMESTAMP WITHOUT TIME ZONE", DataType::TIMESTAMP_NTZ),
    ("TIMESTAMP WITH LOCAL TIME ZONE", DataType::TIMESTAMP),
    ("TIMESTAMP", DataType::TIMESTAMP),
    ("TIMESTAMP_LTZ", DataType::TIMESTAMP),
    ("TIMESTAMP_NTZ ( 9 )", DataType::TimestampNtz(TimeUnit::Nanos)),
    ("TIMESTAMP_NTZ", DataType::TIMESTAMP_NTZ),
    ("DURATION", DataType::Duration),
    ("VOID", DataType::Null),
];

const INTERVAL_FIELDS: [(&str, IntervalField); 6] = [
    ("YEAR", IntervalField::Year),
    ("MONTH", IntervalField::Month),
    ("DAY", IntervalField::Day),
    ("HOUR", IntervalField::Hour),
    ("MINUTE", IntervalField::Minute),
    ("SECOND", IntervalField::Second),
];

/// How deeply types may nest. Everything that handles values recurses over their types.
const MAX_TYPE_DEPTH: usize = 64;

impl Parser<'_> {
    pub(crate) fn type_or_columns(&mut self) -> Result<DataType> {
        // A column's name is followed by its type, which no type's own name is.
        let is_column = self.sees_at(1, ":")
            || self.is_name_at(1)
                && !self.sees_any_at(1, &["WITH", "WITHOUT"])
                && !self.sees("INTERVAL");
        if is_column { self.schema().map(DataType::Struct) } else { self.data_type() }
    }

    pub(crate) fn schema(&mut self) -> Result<Schema> {
        if self.eat("STRUCT <") {
            return self.members(0);
        }
        Ok(self.list(|parser| parser.member(0))?.into_iter().collect())
    }

    pub(super) fn data_type(&mut self) -> Result<DataType> {
        self.type_at_depth(0)
    }

    fn type_at_depth(&mut self, depth: usize) -> Result<DataType> {
        if depth == MAX_TYPE_DEPTH {
            let message = format_args!("the type is nested more than {MAX_TYPE_DEPTH} deep");
            return Err(Error::new(ErrorKind::Limit, message).at(&self.here()));
        }
        self.refuse(&["VARIANT", "GEOMETRY", "GEOGRAPHY", "STRING COLLATE"])?;
        if let Some(plain) = self.choose(PLAIN_TYPES) {
            return match self.sees("(") {
                true => {
                    Err(Error::unsupported(format_args!("this precision of {plain}"))
                        .at(&self.here()))
                }
                false => Ok(plain),
            };
        }
        if self.text_length()?.is_some() {
            Ok(DataType::String)
        } else if self.eat_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            self.decimal_type()
        } else if self.eat("INTERVAL") {
            Ok(self.interval_fields()?.map_or(DataType::CalendarInterval, interval_type))
        } else if self.eat("ARRAY <") {
            let element = self.type_at_depth(depth + 1)?;
            self.expect(">").map(|()| DataType::array(element))
        } else if self.eat("MAP <") {
            let key = self.type_at_depth(depth + 1)?;
            self.expect(",")?;
            let value = self.type_at_depth(depth + 1)?;
            self.expect(">").map(|()| DataType::map(key, value))
        } else if self.eat_any(&["STRUCT <>", "STRUCT < >"]) {
            Ok(DataType::Struct(Schema::default()))
        } else if self.eat("STRUCT <") {
            self.members(depth + 1).map(DataType::Struct)
        } else {
            Err(self.expected("a type"))
        }
    }

    /// The length of a `char` or `varchar` type, if one comes next.
    pub(super) fn text_length(&mut self) -> Result<Option<i32>> {
        let is_text = self.eat_any(&["VARCHAR", "CHAR", "CHARACTER"]);
        is_text.then(|| self.in_parentheses(Self::whole_number)).transpose()
    }

    fn decimal_type(&mut self) -> Result<DataType> {
        let start = self.position - 1;
        let digits =
            if self.sees("(") { self.list_in_parentheses(Self::whole_number)? } else { vec![10] };
        let (precision, scale) = (digits[0], digits.get(1).copied().unwrap_or(0));
        if digits.len() > 2 || !(1..=MAX_PRECISION).contains(&precision) || scale > precision {
            let message =
                "a decimal has from 1 to 38 digits, and at most that many after the point";
            return Err(syntax(message, &self.since(start)));
        }
        Ok(DataType::Decimal { precision, scale })
    }

    /// Fields such as `DAY` or `DAY TO SECOND`, if they come next.
    pub(super) fn interval_fields(&mut self) -> Result<Option<IntervalFields>> {
        let first = self.position;
        let Some(start) = self.choose(&INTERVAL_FIELDS) else { return Ok(None) };
        if !self.eat("TO") {
            return Ok(Some(IntervalFields { start, end: start }));
        }
        let end =
            self.choose(&INTERVAL_FIELDS).ok_or_else(|| self.expected("a field such as SECOND"))?;
        if end <= start || (start < IntervalField::Day) != (end < IntervalField::Day) {
            return Err(syntax(
                format_args!("no interval goes from {start} to {end}"),
                &self.since(first),
            ));
        }
        Ok(Some(IntervalFields { start, end }))
    }

    fn members(&mut self, depth: usize) -> Result<Schema> {
        let members = self.list(|parser| parser.member(depth))?;
        self.expect(">").map(|()| members.into_iter().collect())
    }

    /// Types carry neither nullability nor comments, so those two are only read.
    fn member(&mut self, depth: usize) -> Result<Field> {
        let name = self.name()?;
        self.eat(":");
        let data_type = self.type_at_depth(depth)?;
        self.eat("NOT NULL");
        self.after("COMMENT", Self::string)?;
        Ok(Field::new(name, data_type))
    }

    /// Digits alone, as a number of the wanted type.
    pub(super) fn whole_number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let number = (*self.kind(0) == TokenKind::Number).then(|| self.spelling(0).parse().ok());
        let number = number.flatten().ok_or_else(|| self.expected("a whole number in range"))?;
        self.position += 1;
        Ok(number)
    }
}

fn interval_type(fields: IntervalFields) -> DataType {
    if fields.start < IntervalField::Day {
        DataType::YearMonthInterval(fields)
    } else {
        DataType::DayTimeInterval(fields)
    }
}

//! Types, and lists of columns with their types.

use firesteel_core::decimal::MAX_PRECISION;
use firesteel_core::{
    DataType, Error, ErrorKind, Field, IntervalField, IntervalFields, Origin, Result, Schema,
    TimeUnit,
};

use super::{Parser, syntax};
use crate::TextType;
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

/// What the text of a type says beyond its [`DataType`].
#[derive(Default)]
struct Declarations {
    text_types: Vec<TextType>,
    /// Where a member is first declared `NOT NULL`.
    not_null: Option<Origin>,
}

impl Parser<'_> {
    /// The type of data that is to be read. As in Spark, `NOT NULL` says nothing of such data.
    pub(crate) fn input_type(&mut self) -> Result<DataType> {
        self.type_or_columns(&mut Declarations::default())
    }

    /// The same for columns.
    pub(crate) fn input_schema(&mut self) -> Result<Schema> {
        self.schema(&mut Declarations::default())
    }

    /// The type of a cast, which may be written as columns.
    pub(crate) fn cast_type(&mut self) -> Result<DataType> {
        Ok(self.nullable(Self::type_or_columns)?.0)
    }

    pub(super) fn data_type(&mut self) -> Result<DataType> {
        Ok(self.column_type()?.0)
    }

    /// A type, and how each of its strings is declared.
    pub(crate) fn column_type(&mut self) -> Result<(DataType, Vec<TextType>)> {
        self.nullable(|parser, declared| parser.type_at_depth(0, declared))
    }

    /// Reads a type by `rule`, and refuses a `NOT NULL` in it, which nothing would enforce.
    fn nullable(
        &mut self,
        rule: impl FnOnce(&mut Self, &mut Declarations) -> Result<DataType>,
    ) -> Result<(DataType, Vec<TextType>)> {
        let mut declared = Declarations::default();
        let data_type = rule(self, &mut declared)?;
        let message = "NOT NULL is not supported on a struct's member; remove it, and check the \
                       member with assert_true";
        match declared.not_null {
            Some(origin) => Err(Error::new(ErrorKind::Unsupported, message).at(&origin)),
            None => Ok((data_type, declared.text_types)),
        }
    }

    fn type_or_columns(&mut self, declared: &mut Declarations) -> Result<DataType> {
        // A column name is followed by a type, whereas a type name never is.
        let is_column = self.sees_at(1, ":")
            || self.is_name_at(1)
                && !self.sees_any_at(1, &["WITH", "WITHOUT"])
                && !self.sees("INTERVAL");
        match is_column {
            true => self.schema(declared).map(DataType::Struct),
            false => self.type_at_depth(0, declared),
        }
    }

    fn schema(&mut self, declared: &mut Declarations) -> Result<Schema> {
        if self.eat("STRUCT <") {
            return self.members(0, declared);
        }
        Ok(self.list(|parser| parser.member(0, declared))?.into_iter().collect())
    }

    fn type_at_depth(&mut self, depth: usize, declared: &mut Declarations) -> Result<DataType> {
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
        if let Some(text) = self.text_type()? {
            declared.text_types.push(text);
            Ok(DataType::String)
        } else if self.eat_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            self.decimal_type()
        } else if self.eat("INTERVAL") {
            Ok(self.interval_fields()?.map_or(DataType::CalendarInterval, interval_type))
        } else if self.eat("ARRAY <") {
            let element = self.type_at_depth(depth + 1, declared)?;
            self.expect(">").map(|()| DataType::array(element))
        } else if self.eat("MAP <") {
            let key = self.type_at_depth(depth + 1, declared)?;
            self.expect(",")?;
            let value = self.type_at_depth(depth + 1, declared)?;
            self.expect(">").map(|()| DataType::map(key, value))
        } else if self.eat_any(&["STRUCT <>", "STRUCT < >"]) {
            Ok(DataType::Struct(Schema::default()))
        } else if self.eat("STRUCT <") {
            self.members(depth + 1, declared).map(DataType::Struct)
        } else {
            Err(self.expected("a type"))
        }
    }

    /// A type of strings, if one comes next.
    fn text_type(&mut self) -> Result<Option<TextType>> {
        Ok(Some(if self.eat("STRING") {
            TextType::String
        } else if self.eat("VARCHAR") {
            TextType::Varchar(self.in_parentheses(Self::whole_number)?)
        } else if self.eat_any(&["CHAR", "CHARACTER"]) {
            TextType::Char(self.in_parentheses(Self::whole_number)?)
        } else {
            return Ok(None);
        }))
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

    fn members(&mut self, depth: usize, declared: &mut Declarations) -> Result<Schema> {
        let members = self.list(|parser| parser.member(depth, declared))?;
        self.expect(">").map(|()| members.into_iter().collect())
    }

    /// Types carry no comments, so one is only read.
    fn member(&mut self, depth: usize, declared: &mut Declarations) -> Result<Field> {
        let name = self.name()?;
        self.eat(":");
        let data_type = self.type_at_depth(depth, declared)?;
        let here = self.here();
        if self.eat("NOT NULL") {
            declared.not_null.get_or_insert(here);
        }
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

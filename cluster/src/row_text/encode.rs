//! The Spark SQL that makes the text. It names columns and members only by their positions.

use firesteel_core::DataType;

use super::NULL;

/// What the column or the member at `position` is called.
pub(crate) fn column_name(position: usize) -> String {
    format!("c{position}")
}

/// An expression for the text of a row that has the `columns` at these positions.
pub(crate) fn encode<'a>(columns: impl Iterator<Item = (usize, &'a DataType)>) -> String {
    let mut parts = vec![];
    for (position, data_type) in columns {
        let mut column = column_name(position);
        if data_type.contains(&|part| matches!(part, DataType::Struct(_))) {
            column = format!("CAST({column} AS {})", positional_type(data_type));
        }
        parts.push(tokens(&column, data_type, 0));
    }
    joined("'r'", &parts)
}

/// An expression for the tokens of `value`, which is within `depth` lambdas.
#[recursive::recursive]
fn tokens(value: &str, data_type: &DataType, depth: usize) -> String {
    let each = |array: &str, element: &DataType| {
        let body = tokens(&format!("e{depth}"), element, depth + 1);
        format!("transform({array}, e{depth} -> {body})")
    };
    let size = format!("string(size({value}))");
    let seconds = |span: String| format!("string(CAST({span} AS DECIMAL(19, 6)))");
    let present = match data_type {
        DataType::Null => return format!("'{NULL}'"),
        DataType::String | DataType::Binary => format!("hex(binary({value}))"),
        DataType::Date => format!("string(unix_date({value}))"),
        DataType::Timestamp(_) => format!("string(unix_micros({value}))"),
        DataType::TimestampNtz(_) => seconds(format!("{value} - TIMESTAMP_NTZ '1970-01-01'")),
        DataType::DayTimeInterval(_) => seconds(format!("CAST({value} AS INTERVAL DAY TO SECOND)")),
        DataType::YearMonthInterval(_) => format!("string(int(CAST({value} AS INTERVAL MONTH)))"),
        DataType::Array(element) => joined(&size, &[each(value, element)]),
        DataType::Map(key, item) => {
            let keys = each(&format!("map_keys({value})"), key);
            joined(&size, &[keys, each(&format!("map_values({value})"), item)])
        }
        DataType::Struct(members) => {
            let members = members.iter().enumerate().map(|(position, member)| {
                tokens(&format!("{value}.{}", column_name(position)), &member.data_type, depth)
            });
            joined("'s'", &Vec::from_iter(members))
        }
        _ => format!("string({value})"),
    };
    format!("IF({value} IS NULL, '{NULL}', {present})")
}

fn joined(first: &str, rest: &[String]) -> String {
    let rest = String::from_iter(rest.iter().map(|part| format!(", {part}")));
    format!("concat_ws(',', {first}{rest})")
}

/// The type in Spark's SQL, with its members named by position.
#[recursive::recursive]
fn positional_type(data_type: &DataType) -> String {
    match data_type {
        DataType::Array(element) => format!("array<{}>", positional_type(element)),
        DataType::Map(key, item) => {
            format!("map<{}, {}>", positional_type(key), positional_type(item))
        }
        DataType::Struct(members) => {
            let members = members.iter().enumerate().map(|(position, member)| {
                format!("{}: {}", column_name(position), positional_type(&member.data_type))
            });
            format!("struct<{} >", Vec::from_iter(members).join(", "))
        }
        DataType::Null => "void".into(),
        // A plain `timestamp` means what the server's settings say.
        DataType::Timestamp(_) => "timestamp_ltz".into(),
        other => other.to_string(),
    }
}

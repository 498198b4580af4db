//! Cuts a read into splits, each of which is one more condition: a range of the table's blocks, or of
//! the values of `partitionColumn`.

use firesteel_core::rows::Mode;
use firesteel_core::{DataType, Error, Result, Value};
use firesteel_functions::cast;
use firesteel_plan::unresolved::unknown_column;
use tokio_postgres::types::Type;

use super::filter::Conditions;
use super::snapshot::Snapshot;
use crate::columns::schema_of;
use crate::connection::Connection;
use crate::name::TableName;
use crate::options::Stride;

/// A new connection is worth its cost for about 8 MB.
const MIN_SPLIT_BLOCKS: u64 = 1024;
/// Each split that runs takes a connection, of which a server allows 100 by default.
const MAX_DEFAULT_SPLITS: u64 = 16;
const MAX_SPLITS: u64 = 10_000;

/// The blocks of the largest of a table and its partitions, and of them all. They are null unless
/// the server can scan each by a range of `ctid`, which it does from version 14 on.
const BLOCKS: &str = "WITH RECURSIVE tree (id) AS (SELECT $1::text::regclass::oid \
    UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id) \
    SELECT max(blocks), sum(blocks)::int8 FROM tree JOIN pg_class c ON c.oid = id \
    LEFT JOIN pg_am am ON am.oid = relam, \
    LATERAL (SELECT pg_relation_size(id) / current_setting('block_size')::int8) size (blocks) \
    HAVING bool_and(relkind = 'p' OR relkind IN ('r', 'm') AND amname IS NOT DISTINCT FROM 'heap') \
    AND current_setting('server_version_num')::int >= 140000 \
    AND has_table_privilege($1::text, 'SELECT')";

/// The condition of each split. A read that is not cut has one split with none.
pub type Splits = Vec<Option<String>>;

pub fn by_blocks(
    leader: &mut Connection,
    table: &TableName,
    wanted: Option<u64>,
) -> Result<Splits> {
    let table = table.to_string();
    let sizes = leader.run(async |client| {
        let Some(row) = client.query_opt(BLOCKS, &[&table]).await? else { return Ok((0, 0)) };
        Ok((row.try_get::<_, i64>(0)? as u64, row.try_get::<_, i64>(1)? as u64))
    });
    let (largest, all) = sizes?;
    let count = wanted.unwrap_or((all / MIN_SPLIT_BLOCKS).min(MAX_DEFAULT_SPLITS));
    let count = count.min(largest).min(MAX_SPLITS);
    let cuts = (1..count).map(|at| format!("'({},0)'::tid", largest * at / count));
    Ok(ranges("ctid", &Vec::from_iter(cuts)))
}

/// As in Spark, the bounds only place the cuts: rows beyond them are read too, and so are nulls.
pub fn by_stride(table: &Snapshot, stride: &Stride, conditions: &mut Conditions) -> Result<Splits> {
    let schema = schema_of(&table.columns);
    let name = stride.column.trim_matches(['"', '`']);
    let unknown = || unknown_column(&schema, name).within("`partitionColumn`");
    let at = schema.position(name).ok_or_else(unknown)?;
    let column = &table.columns[at];
    let (data_type, element) = match &schema[at].data_type {
        number if number.is_numeric() => (&DataType::Int64, &Type::INT8),
        time @ (DataType::Date | DataType::Timestamp(_) | DataType::TimestampNtz(_)) => {
            (time, &column.type_)
        }
        other => {
            return Err(Error::analysis(format_args!(
                "`partitionColumn` must be a number, a date or a timestamp, and `{name}` is {other}"
            )));
        }
    };
    let bound = |text: &str, option: &str| {
        parse_bound(text, data_type, table).map_err(|it| it.within(format_args!("`{option}`")))
    };
    let [lower, upper] = &stride.bounds;
    let (lower, upper) = (bound(lower, "lowerBound")?, bound(upper, "upperBound")?);
    if lower > upper {
        return Err(Error::analysis("`lowerBound` must not be above `upperBound`"));
    }
    let wanted = table.options.read.partitions.unwrap_or(1).min(MAX_SPLITS);
    let count = (upper - lower).min(wanted.into());
    let cut = |at: i128| match (data_type, (lower + (upper - lower) * at / count) as i64) {
        (DataType::Date, days) => Value::Date(days as i32),
        (DataType::Timestamp(unit), micros) => Value::Timestamp(micros, *unit),
        (DataType::TimestampNtz(unit), micros) => Value::TimestampNtz(micros, *unit),
        (_, number) => Value::Int64(number),
    };
    let cuts = conditions.constants(&Vec::from_iter((1..count).map(cut)), data_type, element);
    let cuts = cuts.ok_or_else(|| Error::analysis("the bounds are outside PostgreSQL's range"))?;
    let cuts = Vec::from_iter((1..count).map(|at| format!("(SELECT ({cuts})[{at}])")));
    let value = column.to_sql();
    let mut splits = ranges(&value, &cuts);
    if let Some(Some(first)) = splits.first_mut() {
        *first = format!("({first} OR {value} IS NULL)");
    }
    Ok(splits)
}

fn parse_bound(text: &str, data_type: &DataType, table: &Snapshot) -> Result<i128> {
    let parse = cast::bind(&DataType::String, data_type, Mode::Ansi, &table.settings)?;
    let parsed = cast::apply(&parse, Value::write_all([&text.into()], &DataType::String)?)?;
    match Value::read(&parsed, data_type, 0) {
        Value::Date(days) => Ok(days.into()),
        Value::Int64(it) | Value::Timestamp(it, _) | Value::TimestampNtz(it, _) => Ok(it.into()),
        _ => Err(Error::analysis(format_args!("'{text}' is no {data_type}"))),
    }
}

/// The ranges between the `cuts`, and the two beyond them.
fn ranges(value: &str, cuts: &[String]) -> Splits {
    let range = |at: usize| {
        let from = at.checked_sub(1).map(|before| format!("{value} >= {}", cuts[before]));
        let to = cuts.get(at).map(|cut| format!("{value} < {cut}"));
        from.into_iter().chain(to).reduce(|from, to| format!("{from} AND {to}"))
    };
    (0..=cuts.len()).map(range).collect()
}

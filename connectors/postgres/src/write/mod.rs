//! A write, which is one transaction.

mod commit;
mod create;
mod load;
mod transaction;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{Policy, Write, WriteKind};
use firesteel_core::{Error, Result};
use firesteel_functions::Settings;

use self::transaction::{Preparation, Rows, Transaction};
use crate::columns::{Column, describe};
use crate::options::{JdbcOptions, LOCATION_SCHEME, Source};

/// Whether `COPY` writes to the table as `INSERT` would, or null if there is none. It ignores rules.
const TAKES_COPY: &str = "SELECT (SELECT relkind <> 'v' AND NOT relhasrules \
    AND NOT row_security_active(oid) FROM pg_class WHERE oid = to_regclass($1))";

pub fn save(
    jdbc: &JdbcOptions,
    settings: &Settings,
    write: Write,
    engine: &dyn Engine,
) -> Result<()> {
    let (Write { rows, mode, mut definition, policy, .. }, options) = (write, &jdbc.write);
    create::check_is_plain(&definition)?;
    let table = match &jdbc.source {
        Source::Table(table) => table.to_string(),
        _ if rows.is_none() && matches!(mode, WriteKind::CreateIfMissing) => return Ok(()),
        _ => return Err(Error::analysis("a query takes no rows; name a table in `dbtable`")),
    };
    let is_insert = policy == Policy::Sql;
    let truncates = options.truncates_nanoseconds && !is_insert;
    let policy = if truncates { Policy::TruncatingNanoseconds } else { policy };
    let mut reads_postgres = false;
    let rows = rows.map(|relation| {
        let (plan, tables) = engine.analyze_with_tables(&relation)?;
        let mut locations = tables.iter().flat_map(|table| table.locations());
        reads_postgres = locations.any(|location| location.starts_with(LOCATION_SCHEME));
        definition = (&plan.schema()).into();
        Ok::<_, Error>(Rows { relation, schema: plan.schema(), policy })
    });
    let rows = rows.transpose()?;

    let connect = || jdbc.server.connect(settings);
    let mut connection = connect()?;
    let takes_copy: Option<bool> = connection.value(TAKES_COPY, &[&table])?;
    let columns = || create::column_list(&definition, options);
    let preparation = match mode {
        WriteKind::Overwrite(Some(_)) => {
            return Err(Error::unsupported("replacing only some rows"));
        }
        _ if takes_copy.is_none() && is_insert => return Err(Error::analysis("it does not exist")),
        _ if takes_copy.is_none() => Preparation::Create(columns()?),
        WriteKind::Create => {
            return Err(Error::analysis("it exists already; use the mode append or overwrite"));
        }
        WriteKind::CreateIfMissing => return Ok(()),
        WriteKind::Append => Preparation::Nothing,
        _ if is_insert || options.truncate == Some(true) => Preparation::Truncate,
        _ => {
            // Spark always drops the table, and its indexes, triggers and grants with it.
            let asks_for_new = options.truncate.is_some()
                || options.table_options.is_some()
                || !options.column_types.is_empty();
            match rows.as_ref().filter(|_| !asks_for_new) {
                Some(rows)
                    if let own = describe(&mut connection, &table)?
                        && rows.fill(&own) =>
                {
                    refuse_rounding(&own)?;
                    Preparation::Truncate
                }
                _ => Preparation::Replace(columns()?),
            }
        }
    };

    // A query that reads the table holds a lock, for which truncating or dropping it would wait.
    let is_exclusive = matches!(preparation, Preparation::Truncate | Preparation::Replace(_));
    let must_stage = reads_postgres && is_exclusive || takes_copy == Some(false);
    connection.execute_all("BEGIN")?;
    let mut transaction = Transaction { connection, table, options, preparation };
    match rows {
        Some(rows) => transaction.store(&rows, must_stage, engine)?,
        None => transaction.prepare()?,
    }
    commit::commit(transaction.connection, connect)
}

/// Keeping such a table may change values, and replacing it loses its indexes, so the user chooses.
fn refuse_rounding(columns: &[Column]) -> Result<()> {
    let Some(Column { name, .. }) = columns.iter().find(|it| it.may_round()) else { return Ok(()) };
    Err(Error::analysis(format_args!(
        "its column `{name}` may round values; set `truncate` to true to keep the table, \
         or to false to replace it"
    )))
}

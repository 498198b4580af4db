//! The statements of a write. Rows are copied straight into their table where that works. Otherwise
//! they are staged in a temporary one, and an `INSERT` moves them.

use std::cell::RefCell;

use firesteel_catalog::Engine;
use firesteel_catalog::transactional::{Policy, conform};
use firesteel_core::{Error, Field, Result, Schema};
use firesteel_plan::unresolved::{Relation, unknown_column};
use tokio_postgres::error::SqlState;

use super::create::key_list;
use super::load::Load;
use crate::columns::{Column, describe, schema_of};
use crate::connection::{Connection, sql_state};
use crate::name::{comma_separated, quoted};
use crate::options::WriteOptions;
use crate::types::{Codec, is_array};

const STAGE: &str = "pg_temp.firesteel_stage";

/// Whether tables other than its partitions inherit from the table. `TRUNCATE` would empty them too.
const HAS_CHILDREN: &str = "SELECT EXISTS (SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid \
    WHERE inhparent = $1::text::regclass AND NOT relispartition)";

/// What is done to the table before it gets the rows.
#[derive(PartialEq)]
pub enum Preparation {
    Nothing,
    Truncate,
    /// It is made with this list of columns.
    Create(String),
    /// It is dropped, and made with this list of columns.
    Replace(String),
}

pub struct Rows {
    pub relation: Relation,
    pub schema: Schema,
    pub policy: Policy,
}

pub struct Transaction<'a> {
    pub connection: Connection,
    /// Its quoted name.
    pub table: String,
    pub options: &'a WriteOptions,
    pub preparation: Preparation,
}

impl Transaction<'_> {
    pub fn store(&mut self, rows: &Rows, must_stage: bool, engine: &dyn Engine) -> Result<()> {
        if !must_stage {
            self.prepare()?;
        }
        let columns = match &self.preparation {
            Preparation::Replace(list) if must_stage => {
                // The new table cannot be made yet, so a model of it tells the types.
                self.connection.execute(&format!("CREATE TABLE {STAGE} ({list})"))?;
                let columns = describe(&mut self.connection, STAGE)?;
                self.connection.execute(&format!("DROP TABLE {STAGE}")).map(|()| columns)?
            }
            _ => describe(&mut self.connection, &self.table)?,
        };
        let targets = rows.targets(&columns)?;
        let upserts =
            self.preparation == Preparation::Nothing && !self.options.upsert_keys.is_empty();
        if !must_stage && !upserts && targets.iter().all(|it| it.native_codec().is_some()) {
            return self.load(&self.table.clone(), rows, &targets, engine);
        }
        let schema = targets.iter().map(|target| target.field()).collect();
        let keys = upserts.then(|| key_list(&schema, self.options)).transpose()?;
        let values = self.create_stage(&targets)?;
        self.load(STAGE, rows, &targets, engine)?;
        if let Some(keys) = &keys {
            self.refuse_null_keys(keys)?;
        }
        let on_conflict = keys.map(|keys| on_conflict(keys, &targets)).unwrap_or_default();
        if must_stage {
            self.prepare()?;
        }
        let (table, names) =
            (&self.table, comma_separated(targets.iter().map(|it| quoted(&it.name))));
        // As with `COPY`, an identity column takes the values that it is given.
        let insert = format!(
            "INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {values} FROM {STAGE} {on_conflict}"
        );
        self.connection.execute(&insert).map_err(|error| match sql_state(&error) {
            Some(&SqlState::CARDINALITY_VIOLATION) if upserts => {
                Error::data("two rows have the same `upsertKeys`; keep one row for each key")
            }
            Some(&SqlState::INVALID_COLUMN_REFERENCE) if upserts => Error::analysis(
                "`upsertKeys` must be the columns of the table's primary key or of a unique index",
            ),
            _ => error,
        })
    }

    pub fn prepare(&mut self) -> Result<()> {
        let Self { connection, table, options, preparation } = self;
        match preparation {
            Preparation::Nothing => Ok(()),
            Preparation::Truncate => {
                if !options.cascades && connection.value(HAS_CHILDREN, &[&*table])? {
                    return Err(Error::analysis(
                        "other tables inherit from it; set `cascadeTruncate` to empty them too",
                    ));
                }
                let cascade = if options.cascades { " CASCADE" } else { "" };
                connection.execute(&format!("TRUNCATE TABLE {table}{cascade}"))
            }
            Preparation::Create(list) | Preparation::Replace(list) => {
                let rest = options.table_options.as_deref().unwrap_or_default();
                let create = format!("CREATE TABLE {table} ({list}) {rest}");
                if matches!(preparation, Preparation::Replace(_)) {
                    connection.execute(&format!("DROP TABLE {table}"))?;
                }
                connection.execute(&create)
            }
        }
    }

    /// Gives the SQL that selects its columns in the types of the `targets`.
    fn create_stage(&mut self, targets: &[&Column]) -> Result<String> {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for target in targets {
            let (name, is_native) = (quoted(&target.name), target.native_codec().is_some());
            // A cast to a type with a length would cut a value short, where `INSERT` refuses it.
            let (id, modifier) = (target.type_.oid(), if is_native { target.modifier } else { -1 });
            let type_: String =
                self.connection.value("SELECT format_type($1, $2)", &[&id, &modifier])?;
            let text = if is_array(&target.type_) { "text[]" } else { "text" };
            columns.push(format!("{name} {}", if is_native { &type_ } else { text }));
            values.push(if is_native { name } else { format!("{name}::{type_}") });
        }
        let columns = comma_separated(columns);
        self.connection.execute(&format!("CREATE TABLE {STAGE} ({columns}) ON COMMIT DROP"))?;
        Ok(comma_separated(values))
    }

    /// A null conflicts with nothing in a unique index, so each upsert would add its row again.
    fn refuse_null_keys(&mut self, keys: &[String]) -> Result<()> {
        let keys = keys.join(", ");
        let sql = format!("SELECT EXISTS (SELECT FROM {STAGE} WHERE num_nulls({keys}) > 0)");
        if self.connection.value(&sql, &[])? {
            return Err(Error::data("a row has a null among its `upsertKeys`; fill it or drop it"));
        }
        Ok(())
    }

    /// The query has ended, and let go of its snapshots, when this returns.
    fn load(
        &mut self,
        table: &str,
        rows: &Rows,
        to: &[&Column],
        engine: &dyn Engine,
    ) -> Result<()> {
        let columns: Vec<(&str, Codec)> = to.iter().map(|it| (&*it.name, it.codec())).collect();
        let load = Load { table, columns, truncates_nanoseconds: rows.policy != Policy::Exact };
        let connection = RefCell::new(&mut self.connection);
        engine.write_rows(&rows.converted(to)?, &[], &|rows| {
            load.run(&mut connection.borrow_mut(), rows)
        })
    }
}

fn on_conflict(keys: Vec<String>, targets: &[&Column]) -> String {
    let others = targets.iter().map(|it| quoted(&it.name)).filter(|name| !keys.contains(name));
    let action = match comma_separated(others.map(|name| format!("{name} = EXCLUDED.{name}"))) {
        assignments if assignments.is_empty() => "NOTHING".to_owned(),
        assignments => format!("UPDATE SET {assignments}"),
    };
    format!("ON CONFLICT ({}) DO {action}", comma_separated(keys))
}

impl Rows {
    /// Whether they have just these `columns`, in types that those take without loss.
    pub fn fill(&self, columns: &[Column]) -> bool {
        columns.len() == self.schema.len()
            && self.targets(columns).is_ok_and(|targets| self.converted(&targets).is_ok())
    }

    /// For each of their columns, the one of that name among a table's.
    fn targets<'c>(&self, columns: &'c [Column]) -> Result<Vec<&'c Column>> {
        if self.schema.is_empty() {
            return Err(Error::analysis("the rows have no columns"));
        }
        let table = schema_of(columns);
        let target = |Field { name, .. }: &Field| {
            table.position(name).map(|at| &columns[at]).ok_or_else(|| unknown_column(&table, name))
        };
        self.schema.iter().map(target).collect()
    }

    fn converted(&self, targets: &[&Column]) -> Result<Relation> {
        let wanted = self.schema.iter().zip(targets);
        let wanted: Schema = wanted
            .map(|(own, to)| Field::new(own.name.clone(), to.type_for(&own.data_type)))
            .collect();
        conform(self.relation.clone(), &self.schema, &(&wanted).into(), self.policy)
    }
}

//! SQL: queries become DataFrames, and commands act on the session.

mod catalogs;
mod describe;
mod settings;
mod unseen;

use std::collections::BTreeMap;
use std::sync::Mutex;

use firesteel_core::{Error, Origin, Result, Schema};
use firesteel_formats::SaveMode;
use firesteel_plan::unresolved::Name;
use firesteel_sql::{Parameters, Statement, StatementKind, Storage, TableName, parse};
use jiff::tz::TimeZone;

use crate::{Column, DataFrame, Dataset, Session};

/// The value of a marker in SQL text: a [`Column`] for the next `?`, or a pair for `:name`.
#[derive(Clone, Debug)]
pub struct Parameter {
    name: Option<Name>,
    value: Column,
}

/// What commands leave in a session, apart from its catalog.
#[derive(Default)]
pub(crate) struct SqlState {
    settings: Mutex<BTreeMap<String, String>>,
    /// The time zone that `RESET` brings back.
    zone_before_set: Mutex<Option<TimeZone>>,
    pub unseen: unseen::Unseen,
}

impl Session {
    /// The rows of one SQL statement. Its names mean the views and tables that they do now.
    ///
    /// A command runs at once, but its error arrives at an action, as a query's does. So
    /// [`execute`](Self::execute) suits commands better. The error of one whose DataFrame is dropped unused
    /// fails the session's next statement or action.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let session = Session::new();
    /// session.range(0..10).create_or_replace_temp_view("numbers")?;
    /// session.sql("select id % 2 as odd, sum(id) from numbers group by odd").show(20)?;
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn sql(&self, text: &str) -> DataFrame {
        self.sql_with(text, Vec::<Parameter>::new())
    }

    /// As [`sql`](Self::sql), with values for the markers. No value is ever read as SQL.
    ///
    /// ```
    /// # use firesteel::prelude::*;
    /// let session = Session::new();
    /// let by_name = session.sql_with("select * from range(9) where id > :least", [("least", 5)]);
    /// let in_turn = session.sql_with("select repeat(?, ?)", [lit("it's "), lit(3)]);
    /// assert_eq!(by_name.count()? + in_turn.count()?, 4);
    /// # Ok::<(), firesteel::Error>(())
    /// ```
    #[track_caller]
    pub fn sql_with(
        &self,
        text: &str,
        parameters: impl IntoIterator<Item = impl Into<Parameter>>,
    ) -> DataFrame {
        let (unseen, given) = (&self.sql_state().unseen, parameters.into_iter().map(Into::into));
        let error = match unseen.check().map(|()| self.run_one(text, given.collect())) {
            Ok(Ok(rows)) => return rows,
            Ok(Err(error)) if unseen::is_query(text) => return Dataset::failed(self, error),
            Ok(Err(error)) | Err(error) => error,
        };
        Dataset::new(self, unseen.watch(error, Origin::caller()))
    }

    /// Runs statements with semicolons between them, up to the first that fails.
    pub fn execute(&self, script: &str) -> Result<()> {
        self.sql_script(script)?.try_for_each(|rows| rows?.run())
    }

    /// The result of each statement of a script, which is first parsed as a whole.
    ///
    /// A command runs when the iterator reaches it. Unless it shows something, its result has no
    /// columns.
    pub fn sql_script(
        &self,
        script: &str,
    ) -> Result<impl ExactSizeIterator<Item = Result<DataFrame>> + use<>> {
        let session = self.clone();
        Ok(parse(script, &Parameters::default())?
            .into_iter()
            .map(move |statement| session.run_statement(statement)))
    }

    fn run_one(&self, text: &str, given: Vec<Parameter>) -> Result<DataFrame> {
        let mut parameters = Parameters::default();
        for Parameter { name, value } in given {
            match name {
                Some(name) => parameters.named.push((name, value.expression)),
                None => parameters.positional.push(value.expression),
            }
        }
        match <[_; 1]>::try_from(parse(text, &parameters)?) {
            Ok([statement]) => self.run_statement(statement),
            Err(all) => Err(Error::analysis(format_args!(
                "sql takes one statement, not {}; execute and sql_script take any number",
                all.len()
            ))),
        }
    }

    fn run_statement(&self, Statement { kind, tables, origin }: Statement) -> Result<DataFrame> {
        self.sql_state().unseen.check()?;
        let rows =
            self.running(&origin).dispatch(kind, &tables).map_err(|error| error.at(&origin))?;
        Ok(rows.unwrap_or_else(|| self.dataframe(Schema::default(), [])))
    }

    /// Does what a statement says, and gives its rows if it has any.
    fn dispatch(
        &self,
        statement: StatementKind,
        tables: &[TableName],
    ) -> Result<Option<DataFrame>> {
        use StatementKind as Kind;
        let commands = self.commands();
        let frame = |query| Dataset::new(self, commands.bind(query, tables));
        let shown = |rows| Some(Dataset::new(self, rows));
        match statement {
            Kind::Query(query) => return Ok(Some(frame(query))),
            Kind::Explain(query) => {
                return Ok(Some(self.listing(["plan"], [[frame(query).explain()?]])));
            }
            Kind::ExplainAnalyze(query) => {
                return Ok(Some(self.listing(["plan"], [[frame(query).explain_analyze()?]])));
            }
            Kind::Describe(query) => return commands.describe(&query).map(shown),
            Kind::DescribeTable(name, aspect) => {
                return commands.describe_table(&name, &aspect).map(shown);
            }
            Kind::DescribeDatabase(name) => return commands.describe_database(&name).map(shown),
            Kind::Maintain(name, command) => {
                return Ok(commands.maintain(&name, &command)?.and_then(shown));
            }
            Kind::DescribeFunction(name) => return self.describe_function(&name).map(Some),
            Kind::Show(listing, pattern) => return self.show(&listing, pattern).map(Some),
            Kind::Set(key, value) => return self.set(key, value).map(Some),
            Kind::SetTimeZone(zone) => return self.set_zone(zone).map(Some),
            Kind::Reset(key) => self.reset(key.as_deref()),
            Kind::Use(name) => commands.use_database(&name)?,
            Kind::CreateDatabase(database) => commands.create_database(database)?,
            Kind::AlterDatabase(name, properties) => commands.alter_database(&name, &properties)?,
            Kind::DropDatabase { name, if_exists, cascades } => {
                commands.drop_database(&name, if_exists, cascades)?;
            }
            Kind::CreateView(view) => commands.create_view(view, tables)?,
            Kind::CreateFileView(name, if_exists, columns, storage) => {
                commands.create_file_view(&name, if_exists, columns, &storage)?;
            }
            Kind::CreateTable(table) => commands.create_table(table, tables)?,
            Kind::Alter(name, alteration) => commands.alter(&name, &alteration)?,
            Kind::Merge(merge) => commands.merge(merge)?,
            Kind::Insert(insert) => commands.insert(&insert, tables)?,
            Kind::WriteDirectory(storage, query) => overwrite_directory(&frame(query), &storage)?,
            Kind::Truncate(name) => commands.truncate(&name)?,
            Kind::Drop { name, is_view, if_exists } => {
                commands.drop_entry(&name, is_view, if_exists)?
            }
            Kind::Cache(name, query) => commands.cache_table(&name, query, tables)?,
            Kind::Uncache { name, if_exists } => commands.uncache_table(&name, if_exists)?,
            Kind::Refresh(name) => commands.refresh_table(&name)?,
            Kind::ClearCache => commands.clear_cache(),
        }
        Ok(None)
    }
}

impl From<Column> for Parameter {
    fn from(value: Column) -> Self {
        Self { name: None, value }
    }
}

impl<V: Into<Column>> From<(&str, V)> for Parameter {
    fn from((name, value): (&str, V)) -> Self {
        Self { name: Some(name.into()), value: value.into() }
    }
}

fn overwrite_directory(rows: &DataFrame, storage: &Storage) -> Result<()> {
    let writer = rows.write().options_from(storage.options.clone());
    let writer = storage.format.iter().fold(writer, |writer, format| writer.format(&**format));
    writer.mode(SaveMode::Overwrite).save(firesteel_catalog::path_of(storage)?)
}

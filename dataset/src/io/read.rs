use std::path::{Path, PathBuf};
use std::sync::Arc;

use firesteel_catalog::transactional::is_jdbc;
use firesteel_core::{DataType, Error, Origin, Schema};
use firesteel_encoders::Layout;
use firesteel_formats::{FileFormat, FileTable, FormatChoice, Input};
use firesteel_plan::unresolved::{
    Expression, ExpressionBuilder, ExpressionKind, Relation, RelationKind,
};

use super::format_methods;
use super::no_files::NoFiles;
use super::paths::{IntoPaths, to_text};
use crate::{DataFrame, Dataset, IntoSchema, Session};

/// Says how to read files. [`Session::read`] makes one.
///
/// No file is touched until an action runs or a schema is asked for, so errors arrive then.
#[derive(Clone, Debug)]
#[must_use]
pub struct DataReader {
    session: Session,
    input: Input,
    /// What was wrong with the text of a schema.
    mistake: Option<Error>,
}

impl Session {
    /// Starts to read files, folders or globs.
    pub fn read(&self) -> DataReader {
        DataReader {
            session: self.clone(),
            input: Input { format: self.catalog().format_choice(), ..Input::default() },
            mistake: None,
        }
    }
}

impl DataReader {
    /// Reads lines of text. For the columns of partition folders too, use
    /// `format("text").load(..)`.
    #[track_caller]
    pub fn text(self, paths: impl IntoPaths) -> Dataset<String> {
        let lines = Expression::new(ExpressionKind::Position(0), Origin::caller());
        let frame = self.format("text").load(paths);
        frame.then(RelationKind::Project(frame.relation(), vec![lines]))
    }

    /// Reads separated values.
    #[track_caller]
    pub fn csv(self, paths: impl IntoPaths) -> DataFrame {
        self.format("csv").load(paths)
    }

    /// Reads JSON Lines, or files that each hold one JSON array.
    #[track_caller]
    pub fn json(self, paths: impl IntoPaths) -> DataFrame {
        self.format("json").load(paths)
    }

    /// Reads Parquet.
    #[track_caller]
    pub fn parquet(self, paths: impl IntoPaths) -> DataFrame {
        self.format("parquet").load(paths)
    }

    /// Reads Arrow IPC files or streams.
    #[track_caller]
    pub fn ipc(self, paths: impl IntoPaths) -> DataFrame {
        self.format("ipc").load(paths)
    }

    /// Reads a Delta Lake table, with the feature `delta`.
    #[track_caller]
    pub fn delta(self, path: impl AsRef<Path>) -> DataFrame {
        self.format("delta").load(path.as_ref())
    }

    /// Reads an Iceberg table by its folder or a metadata file, with the feature `iceberg`.
    #[track_caller]
    pub fn iceberg(self, path: impl AsRef<Path>) -> DataFrame {
        self.format("iceberg").load(path.as_ref())
    }

    /// Reads a `table` of the PostgreSQL database at a JDBC `url`, with the feature `postgres`.
    ///
    /// For the option `query`, use `format("jdbc")` and `load(())`.
    #[track_caller]
    pub fn jdbc(self, url: &str, table: &str) -> DataFrame {
        self.format("jdbc").option("url", url).option("dbtable", table).load(())
    }

    /// Reads the table called `name`, with options such as `versionAsOf`.
    #[track_caller]
    pub fn table(self, name: &str) -> DataFrame {
        let (table, origin) = (self.session.table(name), Origin::caller());
        let option = |(name, value): &(String, String)| {
            (name.as_str().into(), ExpressionBuilder(&origin).text(value))
        };
        match Vec::from_iter(self.input.format.options.pairs().iter().map(option)) {
            options if options.is_empty() => table,
            options => table.then(RelationKind::WithOptions(table.relation(), options)),
        }
    }

    /// Reads the chosen format, or else the one that the files' extensions stand for.
    #[track_caller]
    pub fn load(self, paths: impl IntoPaths) -> DataFrame {
        self.load_paths(&paths.into_paths())
    }

    /// Gives the columns, so that none is inferred. A file's own are matched to them by name.
    ///
    /// It takes a [`Schema`](crate::Schema), or SQL such as `"id INT, name STRING"`.
    pub fn schema(mut self, schema: impl IntoSchema) -> Self {
        let schema = schema.into_schema();
        (self.input.schema, self.mistake) = (schema.as_ref().ok().cloned(), schema.err());
        self
    }

    format_methods!();

    fn choice(&mut self) -> &mut FormatChoice {
        &mut self.input.format
    }

    #[track_caller]
    fn load_paths(self, paths: &[PathBuf]) -> DataFrame {
        let Self { session, mut input, mistake } = self;
        let commands = session.commands();
        if is_jdbc(input.format.name.as_deref()) {
            let path = paths.first().map(|path| path.to_string_lossy());
            let table = match input.schema.is_none() && mistake.is_none() {
                true => commands.open_jdbc(path.as_deref(), input.format.options),
                false => Err(Error::analysis("jdbc has its own schema; use `customSchema`")),
            };
            return match table {
                Ok(table) => session.start_from(RelationKind::Table(table)),
                Err(error) => Dataset::failed(&session, error),
            };
        }
        if let Some(format) = input.format.name.as_deref().filter(|it| commands.is_table_format(it))
        {
            let table = match paths {
                [path] if input.schema.is_none() && mistake.is_none() => to_text(path)
                    .and_then(|path| session.default_fs().qualify(&path))
                    .and_then(|path| commands.read_path(format, &path, &mut input.format.options)),
                _ => Err(Error::analysis(format_args!(
                    "{format} takes one path, and has its own schema"
                ))),
            };
            return match table {
                Ok(table) => session.start_from(RelationKind::Table(table)),
                Err(error) => Dataset::failed(&session, error),
            };
        }
        if paths.is_empty() && mistake.is_none() {
            let is_text =
                input.format.name.as_deref().is_some_and(|it| it.eq_ignore_ascii_case("text"));
            let lines = is_text.then(|| Schema::new([(Layout::VALUE, DataType::String)]));
            return session
                .start_from(RelationKind::Table(Arc::new(NoFiles(input.schema.or(lines)))));
        }
        let paths = mistake.map_or_else(|| paths.iter().map(|path| to_text(path)).collect(), Err);
        let qualified = paths.and_then(|paths| {
            input.paths = paths;
            input.qualify_paths(&session.default_fs())
        });
        match qualified {
            Ok(()) => {
                let table = FileTable::new(input, session.file_context());
                let table = table.following(session.shared_time_zone());
                let table = RelationKind::Table(Arc::new(table));
                Dataset::new(&session, Relation::new(table, Origin::caller()))
            }
            Err(error) => Dataset::failed(&session, error),
        }
    }
}

/// The files of `relation` read for the columns of a Rust type, if it is nothing but files.
pub(crate) fn files_read_as(relation: &Relation, wanted: &Layout) -> Option<Relation> {
    let RelationKind::Table(table) = &*relation.kind else { return None };
    Some(Relation::new(RelationKind::Table(table.read_as(wanted)?), relation.origin.clone()))
}

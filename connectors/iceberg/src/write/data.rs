//! Writes the data files of an append.

use std::sync::Arc;

use firesteel_catalog::transactional::{Policy, Write, conform};
use firesteel_core::{DataType, Error, Result, Value, same_name};
use firesteel_formats::Options;
use firesteel_formats::table_format::{DataFileWriter, WrittenFile, join};
use firesteel_plan::table::WriteInput;
use firesteel_plan::unresolved::{
    Callee, ExpressionBuilder, ExpressionKind, FunctionCall, Relation, RelationKind,
};

use super::definition::{definition, partition_fields};
use super::metrics::MetricsMode;
use super::required::{check_defaults_given, checked};
use crate::manifest::{Metrics, NewFile};
use crate::operations::TableState;
use crate::partition::{PartitionField, PartitionSpec, Transform, folder_function, parse_folder};
use crate::read::mapping_for_writing;
use crate::types::{Field, Schema, Type, path_to};

/// How rows are to be stored in the table as it was when the write began.
pub(super) struct DataWrite<'a> {
    pub state: &'a Arc<TableState>,
    pub schema: &'a Schema,
    pub spec: &'a PartitionSpec,
    /// The type of each partition field.
    pub results: Vec<Type>,
    /// The columns that files have, each with its position in the table.
    stored: Vec<(usize, &'a Field, MetricsMode)>,
    /// The partition fields that name folders, each with its position and the name of its column.
    folders: Vec<(usize, String)>,
    options: Options,
}

impl<'a> DataWrite<'a> {
    pub fn new(state: &'a Arc<TableState>, write: &Write) -> Result<Self> {
        let metadata = &state.metadata;
        let (schema, spec) = (metadata.schema(None)?, metadata.default_spec()?);
        check_partitioning(write, schema, spec)?;
        // Files never store a column of the type `unknown`.
        let columns = schema.fields.iter().enumerate();
        let columns = columns.filter(|(_, it)| it.kind != Type::Plain(DataType::Null));
        let stored =
            Vec::from_iter(columns.map(|(at, it)| (at, it, MetricsMode::of(it, metadata))));
        stored.iter().try_for_each(|(_, column, _)| check_type(column))?;

        let mut folders = Vec::<(usize, String)>::new();
        for (at, field) in
            spec.fields.iter().enumerate().filter(|it| it.1.transform != Transform::Void)
        {
            let mut name = field.name.clone();
            while (schema.fields.iter().map(|it| &it.name).chain(folders.iter().map(|it| &it.1)))
                .any(|taken| same_name(taken, &name))
            {
                name.push('_');
            }
            folders.push((at, name));
        }
        let results =
            spec.fields.iter().map(|it| result_type(it, schema)).collect::<Result<_>>()?;
        let codec = metadata.property("write.parquet.compression-codec");
        // The rows have the table's types by then, so any nanoseconds are the table's own.
        let own = codec.map(|it| ("compression", it)).into_iter().chain([("nanoseconds", "keep")]);
        let given = write.options.pairs().iter().map(|(name, value)| (&**name, &**value));
        Ok(Self {
            state,
            schema,
            spec,
            results,
            stored,
            folders,
            options: own.chain(given).collect(),
        })
    }

    /// `rows`, which have the columns `given`, as the stored columns and then those of the folders.
    pub fn rows(
        &self,
        rows: Relation,
        given: &firesteel_core::Schema,
        policy: Policy,
    ) -> Result<Relation> {
        for column in given.iter() {
            let own = self.schema.fields.iter().find(|it| same_name(&it.name, &column.name));
            let own = own.ok_or_else(|| {
                Error::unsupported(format_args!(
                    "adding the column `{}` to an Iceberg table",
                    column.name
                ))
            })?;
            check_defaults_given(own, &column.data_type)?;
        }
        let (origin, settings) = (rows.origin.clone(), self.state.io.session.now().settings);
        let rows = conform(rows, given, &definition(&self.state.metadata, &settings)?, policy)?;
        let build = ExpressionBuilder(&origin);
        let named = |value, name: &str| build.node(ExpressionKind::Alias(value, vec![name.into()]));
        let column = |at| build.node(ExpressionKind::Position(at));
        let stored =
            self.stored.iter().map(|(at, it, _)| named(checked(column(*at), it, build), &it.name));
        let folders = self.folders.iter().filter_map(|(at, name)| {
            let field = &self.spec.fields[*at];
            let path = path_to(&self.schema.fields, field.source_id?)?;
            let source = path[1..].iter().fold(column(path[0].0), |outer, (at, _)| {
                build.call("get_field", [&outer, &build.literal(*at as i32, DataType::Int32)])
            });
            let function = Callee::Given(folder_function(field.transform.clone()));
            Some(named(
                build.node(ExpressionKind::Call(FunctionCall::new(function, vec![source]))),
                name,
            ))
        });
        Ok(Relation::new(
            RelationKind::Project(rows, stored.chain(folders).collect()),
            origin.clone(),
        ))
    }

    /// Runs the query of [`rows`](Self::rows), and stores its result.
    pub fn write(&self, rows: &dyn WriteInput) -> Result<Vec<NewFile>> {
        let (metadata, io) = (&self.state.metadata, &self.state.io);
        let location = metadata.property("write.data.path").map(str::to_owned);
        let location = location.unwrap_or_else(|| join(&metadata.location, "data"));
        let writer = DataFileWriter {
            storage: &io.storage,
            folder: &io.storage.resolve(&location)?,
            partition_by: self.folders.iter().map(|(_, name)| name.clone()).collect(),
            mappings: self
                .stored
                .iter()
                .map(|(_, column, _)| mapping_for_writing(column))
                .collect(),
            options: self.options.clone(),
        };
        let files = writer.write(rows, &io.session.now())?;
        files.into_iter().map(|file| self.describe(file, &location)).collect()
    }

    fn describe(&self, file: WrittenFile, location: &str) -> Result<NewFile> {
        let mut partition = vec![Value::Null; self.results.len()];
        for ((at, _), text) in self.folders.iter().zip(&file.partition) {
            let value =
                text.as_ref().map_or(Some(Value::Null), |it| parse_folder(it, &self.results[*at]));
            partition[*at] =
                value.ok_or_else(|| Error::internal("a partition's folder is misnamed"))?;
        }
        let mut metrics = Metrics::default();
        for ((_, column, mode), zone) in self.stored.iter().zip(file.zones) {
            mode.add(&mut metrics, column, zone, file.rows);
        }
        let (rows, size) = (file.rows as i64, file.size as i64);
        Ok(NewFile { path: join(location, &file.path), partition, rows, size, metrics })
    }
}

/// Fails if a writer names other partitions than the table has.
fn check_partitioning(write: &Write, schema: &Schema, spec: &PartitionSpec) -> Result<()> {
    let given = partition_fields(&write.definition.partition_by, &schema.fields)?;
    let own = spec.fields.iter().filter(|field| field.transform != Transform::Void);
    let key = |field: &PartitionField| (field.source_id, field.transform.clone());
    match given.is_empty() || given.iter().map(key).eq(own.map(key)) {
        true => Ok(()),
        false => Err(Error::unsupported("changing the partitioning of an Iceberg table")),
    }
}

/// Parquet files get no UUIDs, no bytes of a fixed length and no times in microseconds.
fn check_type(column: &Field) -> Result<()> {
    use DataType::{Null, Time};
    let is_refused = |field: &Field| {
        matches!(
            field.kind,
            Type::Uuid | Type::Fixed(_) | Type::Unsupported(_) | Type::Plain(Time | Null)
        )
    };
    column.find(&is_refused).map_or(Ok(()), |field| {
        let (kind, name) = (field.kind.name(), &column.name);
        Err(Error::unsupported(format_args!("writing the Iceberg type {kind} in column `{name}`")))
    })
}

fn result_type(field: &PartitionField, schema: &Schema) -> Result<Type> {
    let source = field.source_id.and_then(|id| path_to(&schema.fields, id)?.pop());
    // The column of a partition field that was dropped may be gone too.
    let void = (field.transform == Transform::Void).then_some(Type::Plain(DataType::Int32));
    source.and_then(|(_, source)| field.transform.result(&source.kind)).or(void).ok_or_else(|| {
        Error::unsupported(format_args!("writing with the partition transform {}", field.transform))
    })
}

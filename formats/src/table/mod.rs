//! Files as a table: which there are, what columns they have, and which a scan needs.

mod declared;
mod finder;
mod listings;
pub(crate) mod metadata;
mod partitions;
mod scan;
mod seek;
mod shared;
mod source;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use firesteel_core::{Error, Result, Schema};
use firesteel_encoders::Layout as RowLayout;
use firesteel_plan::Scan;
use firesteel_plan::table::{ColumnStatistics, Statistics, Table, TableScan};
use jiff::tz::TimeZone;

pub use self::declared::DeclaredTable;
use self::finder::Finder;
pub(crate) use self::scan::{FileScan, ScanFormat};
use crate::storage::{DefaultFs, File};
use crate::{Context, CsvOptions, FileFormat, FormatChoice, Inferred, JsonOptions, Notes};

/// What a user asked to read.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Files, folders and globs, in the order of their rows.
    pub paths: Vec<String>,
    /// The format. Without one, the files' extensions say.
    pub format: FormatChoice,
    /// The columns, if they are not to be inferred.
    pub schema: Option<Schema>,
}

impl Input {
    /// Puts its paths, and those among its options, on the default file system.
    pub fn qualify_paths(&mut self, default_fs: &DefaultFs<'_>) -> Result<()> {
        self.paths =
            self.paths.iter().map(|path| default_fs.qualify(path)).collect::<Result<_>>()?;
        if let Some(
            FileFormat::Csv(CsvOptions { values, .. })
            | FileFormat::Json(JsonOptions { values, .. }),
        ) = &mut self.format.typed
        {
            values.bad_records.iter_mut().try_for_each(|place| place.qualify(default_fs))?;
        }
        self.format.options.qualify_paths(default_fs)
    }
}

/// A table of files. Its columns are settled at the first use, and its files listed for each query.
#[derive(Debug)]
pub struct FileTable {
    input: Input,
    /// The Rust type that the rows will be read as.
    wanted: Option<RowLayout>,
    context: Context,
    /// The time zone of each scan, if it is not that of `context`.
    time_zone: Option<Arc<RwLock<TimeZone>>>,
    layout: OnceLock<Arc<TableLayout>>,
    known: Mutex<Known>,
}

/// What is settled at the first use.
#[derive(Debug)]
struct TableLayout {
    finder: Finder,
    format: Arc<ScanFormat>,
    split_bytes: Option<u64>,
    inferred: Option<Inferred>,
    /// The columns in the files, which come first.
    stored: Schema,
    /// The columns in the folders' names.
    partitioned: Schema,
}

/// What the last listing showed.
#[derive(Debug, Default)]
struct Known {
    files: Vec<File>,
    statistics: Option<Statistics>,
}

impl FileTable {
    /// Makes a table, without looking at any file yet.
    pub fn new(input: Input, context: Context) -> Self {
        let (layout, known) = Default::default();
        Self { input, wanted: None, context, time_zone: None, layout, known }
    }

    /// Has each scan read local times in whatever zone `time_zone` holds by then.
    #[must_use]
    pub fn following(self, time_zone: Arc<RwLock<TimeZone>>) -> Self {
        Self { time_zone: Some(time_zone), ..self }
    }

    /// The session as it is now.
    fn scan_context(&self) -> Context {
        let mut context = self.context.clone();
        if let Some(time_zone) = &self.time_zone {
            context.settings.time_zone =
                time_zone.read().unwrap_or_else(PoisonError::into_inner).clone();
        }
        context
    }

    /// The columns whose values are in the names of folders.
    pub fn partition_columns(&self) -> Result<Schema> {
        Ok(self.layout()?.partitioned.clone())
    }

    fn layout(&self) -> Result<&Arc<TableLayout>> {
        if let Some(layout) = self.layout.get() {
            return Ok(layout);
        }
        let layout = self.discover()?;
        Ok(self.layout.get_or_init(|| Arc::new(layout)))
    }

    fn discover(&self) -> Result<TableLayout> {
        let mut options = self.input.format.options.clone();
        let finder = Finder::new(&self.input, &mut options, &self.scan_context().settings)?;
        let split_bytes = options.count(&["maxPartitionBytes"])?;
        let (files, partitions) = finder.find(&self.context)?;

        let mut format = self.choose_format(&files)?;
        if let FileFormat::Csv(CsvOptions { values, .. })
        | FileFormat::Json(JsonOptions { values, .. }) = &mut format
        {
            values.resolve_bad_records(&mut options, &self.input.format.options)?;
        }
        let has_fixed_columns = matches!(format, FileFormat::Text(_));
        let wanted = self.wanted.as_ref().map(|rows| match format {
            FileFormat::Json(_) => rows.json_schema(),
            _ => rows.schema(),
        });
        let format = Arc::new(ScanFormat::new(format, options, self.input.format.options.clone())?);
        let (columns, inferred) = match &self.input.schema {
            Some(schema) => (schema.clone(), None),
            None if files.is_empty() && !has_fixed_columns => return Err(self.no_files()),
            None => {
                let inferred = format.reader.infer(&files, wanted.as_ref(), &self.context)?;
                (inferred.schema.clone(), Some(inferred))
            }
        };
        let given = self.input.schema.clone().or(self.wanted.as_ref().map(RowLayout::schema));
        let partitioned = partitions.schema(given.as_ref(), &self.context.settings);
        let stored = columns.iter().filter(|field| partitioned.position(&field.name).is_none());
        let stored = stored.cloned().collect();
        self.known().files = files;
        Ok(TableLayout { finder, format, split_bytes, inferred, stored, partitioned })
    }

    fn choose_format(&self, files: &[File]) -> Result<FileFormat> {
        let of_file = |file: &File| self.input.format.of_file(file.name());
        let name = |file: &File| of_file(file).map(|format| format.name().to_owned());
        let odd = files.iter().find(|file| name(file).is_none() || name(file) != name(&files[0]));
        let agreed = files.first().filter(|_| odd.is_none());
        let format = self.input.format.resolve(agreed.and_then(of_file));
        format?.ok_or_else(|| match odd {
            None => self.no_files(),
            Some(odd) if name(odd).is_none() => Error::analysis(format!(
                "the name of {odd} does not tell its format; give one, as in text.`{odd}`"
            )),
            Some(odd) => Error::analysis(format!(
                "{} and {odd} differ in format; choose among them with a glob",
                files[0]
            )),
        })
    }

    fn no_files(&self) -> Error {
        let paths = self.input.paths.join(", ");
        Error::analysis(format!("there are no data files in {paths}; give a format and a schema"))
    }

    /// Swaps each unchanged file for its earlier self, which may have its footer.
    fn remember(&self, files: &mut [File]) {
        let mut known = self.known();
        let before: HashMap<_, _> = known.files.iter().map(|file| (file.path(), file)).collect();
        let mut unchanged = 0;
        for file in &mut *files {
            if let Some(&earlier) = before.get(file.path()).filter(|it| it.is_same(file)) {
                *file = earlier.clone();
                unchanged += 1;
            }
        }
        if unchanged != files.len() || unchanged != known.files.len() {
            *known = Known { files: files.to_vec(), statistics: None };
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table for FileTable {
    fn schema(&self) -> Result<Schema> {
        let layout = self.layout()?;
        Ok(layout.stored.iter().chain(layout.partitioned.iter()).cloned().collect())
    }

    fn metadata_columns(&self) -> Schema {
        metadata::columns()
    }

    fn read_as(&self, wanted: &RowLayout) -> Option<Arc<dyn Table>> {
        let table = Self::new(self.input.clone(), self.context.clone());
        Some(Arc::new(Self {
            wanted: Some(wanted.clone()),
            time_zone: self.time_zone.clone(),
            ..table
        }))
    }

    fn is_inferred_json(&self) -> bool {
        let notes = self.layout().ok().and_then(|it| it.inferred.as_ref()?.notes.as_deref());
        matches!(notes, Some(Notes::Shapes { .. }))
    }

    fn statistics(&self) -> Statistics {
        let Ok(layout) = self.layout() else { return Statistics::default() };
        let files = match &*self.known() {
            Known { statistics: Some(statistics), .. } => return statistics.clone(),
            Known { files, .. } => files.clone(),
        };
        let mut statistics = layout.format.reader.statistics(&files, &layout.stored, &self.context);
        if !statistics.columns.is_empty() {
            let columns = layout.stored.len() + layout.partitioned.len();
            statistics.columns.resize_with(columns, ColumnStatistics::default);
        }
        if firesteel_exec::check_cancelled().is_ok() {
            self.known().statistics = Some(statistics.clone());
        }
        statistics
    }

    fn scan(&self, scan: &Scan) -> Result<Arc<dyn TableScan>> {
        let layout = self.layout()?;
        let (mut files, partitions) = layout.finder.find(&self.context)?;
        self.remember(&mut files);
        Ok(Arc::new(scan::plan(self, layout, scan, files, &partitions)?))
    }

    fn locations(&self) -> Vec<String> {
        // If the files cannot be listed, the scan says so.
        let linked = self.layout().and_then(|layout| layout.finder.link_targets(&self.context));
        [self.input.paths.clone(), linked.unwrap_or_default()].concat()
    }
}

impl fmt::Display for FileTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choice = &self.input.format;
        let format = choice.name.as_deref().or(choice.typed.as_ref().map(FileFormat::name));
        write!(f, "{}", format.unwrap_or("files"))?;
        match &self.input.paths[..] {
            [only] => write!(f, " {only}"),
            [first, rest @ ..] => write!(f, " {first} and {} more", rest.len()),
            [] => Ok(()),
        }
    }
}

//! Matches the columns of a scan to those of one file.

use std::ops::Range;

use arrow::array::{ArrayRef, Int64Array};
use firesteel_core::{Column, DataType, Error, ErrorKind, Field, Result, Value};
use firesteel_functions::Settings;
use firesteel_functions::cast::is_lossless;

use super::Stored;
use crate::convert::{cast, convert, position};
use crate::table_format::FieldMapping;
use crate::{File, Request};

/// How one column of a scan comes from one file.
pub(crate) struct Origin<'a> {
    /// The file's column, if it has one of the name.
    pub position: Option<usize>,
    /// The value of all rows if it has none. Without one, each row's is its position in the file.
    pub constant: Option<&'a Value>,
    wanted: &'a Field,
    /// The wanted type with the file's names for its members, if those differ, and its mapping.
    renamed: Option<(DataType, &'a FieldMapping)>,
    stored: &'a Stored,
}

impl<'a> Origin<'a> {
    /// Matches each column of `request` to one of a file.
    pub(crate) fn of_all(request: &'a Request, stored: &'a Stored, file: &'a File) -> Vec<Self> {
        (0..request.columns.len()).map(|place| Self::of(request, place, stored, file)).collect()
    }

    /// Matches the column at `place` among those of `request`.
    pub(crate) fn of(
        request: &'a Request,
        place: usize,
        stored: &'a Stored,
        file: &'a File,
    ) -> Self {
        let at = request.columns[place].value;
        let wanted = &request.schema[at];
        let missing = |constant| Self { position: None, constant, wanted, renamed: None, stored };
        let Some(mappings) = &request.mappings else {
            let is_in_place = stored.schema.get(at).is_some_and(|field| field.name == wanted.name);
            let by_name = || position(&stored.schema, &request.schema, &wanted.name);
            let position = is_in_place.then_some(at).or_else(by_name);
            return Self { position, ..missing(Some(&Value::Null)) };
        };
        let mut constants = file.overlay().into_iter().flat_map(|overlay| &overlay.constants);
        if let Some((_, value)) = constants.find(|(column, _)| *column == at) {
            return missing(Some(value));
        }
        let Some(mapping) = mappings.get(at) else { return missing(None) };
        let position = mapping.find(&stored.schema, &stored.ids, at);
        let renamed = position.map(|found| {
            mapping.renamed(&wanted.data_type, &stored.schema[found].data_type, &stored.ids[found])
        });
        let renamed = renamed.filter(|renamed| *renamed != wanted.data_type).zip(Some(mapping));
        Self { position, renamed, ..missing(Some(&mapping.default)) }
    }

    /// Fails if `request` needs a column of `file` that cannot be read.
    pub(crate) fn check_readable(request: &Request, stored: &Stored, file: &File) -> Result<()> {
        let refusal = |origin: &Origin<'_>| {
            let what = stored.unsupported_type(origin.position?)?;
            let message = format!("{what} is not supported; select only the other columns");
            Some(origin.name_in(Error::new(ErrorKind::Unsupported, message)).within(file))
        };
        Origin::of_all(request, stored, file).iter().find_map(refusal).map_or(Ok(()), Err)
    }

    /// The file's column, if the bounds of its stored values are those of the converted ones.
    pub(crate) fn comparable_position(&self) -> Option<usize> {
        use DataType::{Timestamp, TimestampNtz};
        self.position.filter(|&at| {
            match (&self.stored.physical[at].data_type, &self.wanted.data_type) {
                (Timestamp(_), Timestamp(_)) | (TimestampNtz(_), TimestampNtz(_)) => true,
                (from, to) => from == to || (from.is_numeric() && to.is_numeric()),
            }
        })
    }

    /// Whether the file's column is stored as another type than the scan's.
    pub(crate) fn is_converted(&self) -> bool {
        let (Stored { schema, physical, .. }, wanted) = (self.stored, &self.wanted.data_type);
        let differs =
            |at: usize| schema[at].data_type != *wanted || physical[at].data_type != *wanted;
        self.renamed.is_some() || self.position.is_some_and(differs)
    }

    /// Whether some stored value may not fit the scan's type.
    pub(crate) fn may_not_fit(&self) -> bool {
        let fits =
            |at: usize| is_lossless(&self.stored.schema[at].data_type, &self.wanted.data_type);
        !self.position.is_none_or(fits)
    }

    /// The column of a file that lacks it, for these `rows` of the file or for `picks` among them.
    pub(crate) fn stand_in(&self, rows: Range<u64>, picks: Option<&[u32]>) -> Result<Column> {
        let (first, count) = (rows.start as i64, (rows.end - rows.start) as usize);
        Ok(match (self.constant, picks) {
            (Some(value), _) => Column::Constant {
                value: value.to_array(&self.wanted.data_type)?,
                rows: picks.map_or(count, <[u32]>::len),
            },
            (None, None) => Column::flat(Int64Array::from_iter_values(first..rows.end as i64)),
            (None, Some(picks)) => {
                let numbers = picks.iter().map(|&pick| first + i64::from(pick));
                Column::flat(Int64Array::from_iter_values(numbers))
            }
        })
    }

    /// Converts what was decoded to the scan's type.
    pub(crate) fn convert(&self, column: Column, settings: &Settings) -> Result<Column> {
        let to = &self.wanted.data_type;
        let differs =
            |&at: &usize| self.renamed.is_some() || self.stored.physical[at].data_type != *to;
        let Some(at) = self.position.filter(differs) else { return Ok(column) };
        let finish = |array: ArrayRef| {
            let (restored, from) = self.stored.restore(at, array)?;
            let Some((renamed, mapping)) = &self.renamed else {
                return convert(restored, from, to, settings);
            };
            let converted = convert(restored, from, renamed, settings)?;
            // A cast matches members by position.
            cast(mapping.with_defaults(converted, renamed)?, renamed, to, settings)
        };
        column.flatten().and_then(finish).map(Column::Flat).map_err(|error| self.name_in(error))
    }

    /// Names the column in an error about its values.
    pub(crate) fn name_in(&self, error: Error) -> Error {
        error.in_column(&self.wanted.name)
    }
}

use firesteel_core::{DataType, Error, Result, Schema, Value};
use firesteel_plan::unresolved::{ExpressionKind, RelationKind};

use crate::column::positions;
use crate::positions::positions_of;
use crate::{Column, Dataset, IntoColumns, IntoNames};

impl<T> Dataset<T> {
    /// Leaves out the rows that have a null in any column.
    #[track_caller]
    pub fn drop_nulls(&self) -> Self {
        self.then_with(|input, schema, _| {
            let columns = (0..schema.len()).map(Column::at).collect();
            Ok(RelationKind::Filter(input, have_values(columns).expression))
        })
    }

    /// Leaves out the rows that have a null in any of `columns`.
    #[track_caller]
    pub fn drop_nulls_in(&self, columns: impl IntoColumns) -> Self {
        let condition = have_values(columns.into_columns());
        self.then(RelationKind::Filter(self.relation(), condition.expression))
    }

    /// Leaves out the rows that have a value in fewer than `least` of these columns. With 1, those
    /// are the rows that are null in all of them.
    #[track_caller]
    pub fn drop_nulls_with_threshold(&self, least: usize, names: impl IntoNames) -> Self {
        let names = names.into_names();
        self.then_with(move |input, schema, _| {
            let has_value = |at| Column::at(at).is_not_null().cast(DataType::Int32);
            let values = positions_of(schema, &names)?.into_iter().map(has_value);
            let count = values.reduce(|a, b| a + b).unwrap_or_else(|| 0.into());
            Ok(RelationKind::Filter(input, count.ge(least).expression))
        })
    }

    /// Puts a constant in place of the nulls of each column that is of its kind: a number goes
    /// into the numeric columns, a string into the string columns, and so on. A number with a
    /// fraction leaves the integer columns alone.
    #[track_caller]
    pub fn fill_nulls(&self, value: impl Into<Column>) -> Self {
        let value = value.into();
        self.fill(value.clone(), move |schema| {
            let ExpressionKind::Literal(constant, kind) = &*value.expression.kind else {
                return Err(Error::analysis("`fill_nulls` takes a constant; use `fill_nulls_in`"));
            };
            let fits = |other: &DataType| match other {
                _ if other.is_integer() => is_whole(constant, kind),
                _ => other == kind || other.is_numeric() && kind.is_numeric(),
            };
            Ok((0..schema.len()).filter(|&at| fits(&schema[at].data_type)).collect())
        })
    }

    /// Puts `value`, cast to the column's type, in place of the nulls of these columns.
    #[track_caller]
    pub fn fill_nulls_in(&self, names: impl IntoNames, value: impl Into<Column>) -> Self {
        let names = names.into_names();
        self.fill(value.into(), move |schema| positions_of(schema, &names))
    }

    /// Puts a value of its own in place of the nulls of each of these columns.
    #[track_caller]
    pub fn fill_nulls_by<'a>(&self, values: impl IntoIterator<Item = (&'a str, Column)>) -> Self {
        let mut filled = self.clone();
        for (name, value) in values {
            filled = filled.fill_nulls_in(name, value);
        }
        filled
    }

    /// In these columns, changes each value that is the first of a pair into the second, which is
    /// cast to the column's type.
    #[track_caller]
    pub fn replace(
        &self,
        names: impl IntoNames,
        pairs: impl IntoIterator<Item = (impl Into<Column>, impl Into<Column>)>,
    ) -> Self {
        let names = names.into_names();
        let pairs = Vec::from_iter(
            pairs.into_iter().map(|(old, new)| -> (Column, Column) { (old.into(), new.into()) }),
        );
        self.then_with(move |input, schema, origin| {
            let mut columns = positions(0..schema.len());
            for at in positions_of(schema, &names)?.into_iter().filter(|_| !pairs.is_empty()) {
                let stored =
                    |new: &Column| new.cast(schema[at].data_type.clone()).written_at(origin);
                let cases = pairs
                    .iter()
                    .flat_map(|(old, new)| [Column::at(at).eq_null_safe(old), stored(new)]);
                let replaced = Column::implied("case", cases.chain([Column::at(at)]).collect());
                columns[at] = replaced.alias(&schema[at].name).expression;
            }
            Ok(RelationKind::Project(input, columns))
        })
    }

    #[track_caller]
    fn fill(
        &self,
        value: Column,
        choose: impl Fn(&Schema) -> Result<Vec<usize>> + Send + Sync + 'static,
    ) -> Self {
        self.then_with(move |input, schema, origin| {
            let mut columns = positions(0..schema.len());
            for at in choose(schema)? {
                let value = value.cast(schema[at].data_type.clone()).written_at(origin);
                let filled = Column::call("coalesce", vec![Column::at(at), value]);
                columns[at] = filled.alias(&schema[at].name).expression;
            }
            Ok(RelationKind::Project(input, columns))
        })
    }
}

#[track_caller]
fn have_values(columns: Vec<Column>) -> Column {
    let tests = columns.iter().map(Column::is_not_null);
    tests.reduce(|all, test| all & test).unwrap_or(true.into())
}

fn is_whole(constant: &Value, kind: &DataType) -> bool {
    match *constant {
        Value::Float32(x) => x.fract() == 0.0,
        Value::Float64(x) => x.fract() == 0.0,
        Value::Decimal(digits, places) => digits % 10i128.pow(places.into()) == 0,
        _ => kind.is_integer(),
    }
}

//! Operations that rearrange whole columns.

use firesteel_encoders::{DataType, Error, Field, Origin, Result, Schema, Value};
use firesteel_plan::unresolved::{Grouping, Relation, RelationKind, SetOperator};

use crate::column::expressions;
use crate::deferred::{deferred, positions_of, unknown_column};
use crate::{Column, DataFrame, Dataset, IntoNames};

/// The rows of `describe`.
const SUMMARIES: [&str; 5] = ["count", "mean", "stddev", "min", "max"];

impl<T> Dataset<T> {
    /// These rows and then `other`'s. Columns match by name, and both must have the same ones.
    #[track_caller]
    pub fn union_by_name<U>(&self, other: &Dataset<U>) -> DataFrame {
        DataFrame::new(self.session(), union_by_name([self.relation(), other.relation()], false))
    }

    /// As [`union_by_name`](Self::union_by_name), with nulls for the columns that one side lacks.
    #[track_caller]
    pub fn union_by_name_with_nulls<U>(&self, other: &Dataset<U>) -> DataFrame {
        DataFrame::new(self.session(), union_by_name([self.relation(), other.relation()], true))
    }

    /// Turns each row into one for each of `columns`, whose name goes into the column `name` and
    /// whose value into `value`. The other columns are repeated.
    #[track_caller]
    pub fn unpivot(&self, columns: impl IntoNames, name: &str, value: &str) -> DataFrame {
        let (names, headings) = (columns.into_names(), [name.to_owned(), value.to_owned()]);
        self.then_with(move |input, schema, origin| {
            let turned = positions_of(schema, &names)?;
            let rows = turned.iter().map(|&at| vec![(&*schema[at].name).into(), Column::at(at)]);
            let kept = (0..schema.len()).filter(|at| !turned.contains(at)).map(Column::at);
            let columns: Vec<_> = kept.chain([stack(rows, &headings, origin)]).collect();
            Ok(RelationKind::Project(input, expressions(columns)))
        })
    }

    /// The count, mean, standard deviation, least and greatest value of each numeric or string
    /// column, as text.
    #[track_caller]
    pub fn describe(&self) -> DataFrame {
        self.then_with(|input, schema, origin| {
            let is_described = |(_, field): &(usize, &Field)| {
                field.data_type.is_numeric() || field.data_type == DataType::String
            };
            let described: Vec<_> = schema.iter().enumerate().filter(is_described).collect();
            let mut aggregates = vec![];
            for name in SUMMARIES {
                aggregates.push(Column::from(name));
                aggregates.extend(described.iter().map(|&(at, field)| summarize(name, at, field)));
            }
            let cells: Vec<_> = (0..aggregates.len()).map(Column::at).collect();
            let all =
                RelationKind::Aggregate(input, Grouping::Keys(vec![]), expressions(aggregates));

            let names = described.iter().map(|(_, field)| field.name.to_string());
            let headings: Vec<_> = ["summary".to_owned()].into_iter().chain(names).collect();
            let rows = stack(cells.chunks(headings.len()).map(<[_]>::to_vec), &headings, origin);
            Ok(RelationKind::Project(Relation::new(all, origin.clone()), expressions(rows)))
        })
    }
}

fn summarize(summary: &str, at: usize, field: &Field) -> Column {
    let needs_number = matches!(summary, "mean" | "stddev") && !field.data_type.is_numeric();
    let values = Column::at(at);
    let values = if needs_number { values.try_cast(DataType::Float64) } else { values };
    let function = if summary == "mean" { "avg" } else { summary };
    Column::call(function, vec![values]).cast(DataType::String)
}

/// A generator of these rows, in columns with these headings.
fn stack(rows: impl Iterator<Item = Vec<Column>>, headings: &[String], origin: &Origin) -> Column {
    let member = |(at, cell): (usize, Column)| [format!("_{at}").into(), cell];
    let row = |cells: Vec<Column>| {
        Column::call("named_struct", cells.into_iter().enumerate().flat_map(member).collect())
    };
    let rows = Column::call("array", rows.map(row).collect()).written_at(origin);
    Column::call("inline", vec![rows]).written_at(origin).aliases(headings)
}

#[track_caller]
fn union_by_name(inputs: [Relation; 2], fills: bool) -> Relation {
    let origin = Origin::caller();
    deferred(inputs.into(), origin.clone(), move |inputs, schemas| {
        let added = schemas[1].iter().filter(|field| schemas[0].position(&field.name).is_none());
        let names: Vec<_> = schemas[0].iter().chain(added).map(|field| &*field.name).collect();
        let arrange = |(input, schema): (Relation, &Schema)| {
            let columns = names.iter().map(|name| column_or_null(schema, name, fills));
            let columns = expressions(columns.collect::<Result<Vec<_>>>()?);
            Ok(Relation::new(RelationKind::Project(input, columns), origin.clone()))
        };
        let inputs = inputs.into_iter().zip(schemas).map(arrange).collect::<Result<_>>()?;
        Ok(Relation::new(RelationKind::SetOperation(SetOperator::UnionAll, inputs), origin.clone()))
    })
}

fn column_or_null(schema: &Schema, name: &str, fills: bool) -> Result<Column> {
    match positions_of(schema, &[name.to_owned()]).as_deref() {
        Ok(&[at]) => Ok(Column::at(at)),
        Ok(_) => Err(Error::analysis(format_args!("several columns are called `{name}`"))),
        Err(_) if fills => Ok(Column::literal(Value::Null, DataType::Null).alias(name)),
        Err(_) => Err(unknown_column(schema, name).within("on one side of `union_by_name`")),
    }
}

//! The values that a clause gives to the columns of the target.

use firesteel_core::{DataType, Error, Field, Result, Schema, same_name};
use firesteel_plan::unresolved::{Expression, ExpressionKind, Name, unknown_column};
use firesteel_sql::{Merge, MergeAction, MergeCase, TableDefinition};

use crate::commands::{BUILD, at, named};

/// A value, and the path to the column or the member that gets it.
type Assignment<'a> = (&'a [Name], Expression);

pub(super) struct Assignments<'a> {
    pub merge: &'a Merge,
    pub table: &'a TableDefinition,
    pub source: &'a Schema,
    /// It says which columns the values can see: the target's, the source's, or both in that order.
    pub case: MergeCase,
}

impl Assignments<'_> {
    /// The new values, under the names of their columns. One that is left out is generated, or gets
    /// its default.
    pub(super) fn values(&self, action: &MergeAction) -> Result<Vec<Expression>> {
        let (schema, is_update) = (self.table.schema(), self.case != MergeCase::NotMatched);
        let mut assigned = vec![Vec::new(); schema.len()];
        for (path, value) in self.listed(action)? {
            let path = self.unqualified(path, &schema);
            let column =
                schema.position(&path[0]).ok_or_else(|| unknown_column(&schema, &path[0]))?;
            assigned[column].push((&path[1..], value));
        }
        let mut values = Vec::new();
        for (position, (column, assigned)) in self.table.columns.iter().zip(assigned).enumerate() {
            let Field { name, data_type } = &column.field;
            let old =
                if is_update { at(position) } else { BUILD.cast(&BUILD.null(), data_type.clone()) };
            let value = match &assigned[..] {
                [] if !is_update || column.generated.is_some() => continue,
                [([], value)] if is_default(value) => continue,
                _ => assign(old, data_type, &assigned, name)?,
            };
            values.push(named(value, name));
        }
        Ok(values)
    }

    fn listed<'a>(&'a self, action: &'a MergeAction) -> Result<Vec<Assignment<'a>>> {
        let columns = &self.table.columns;
        let paths = columns.iter().map(|column| std::slice::from_ref(&column.field.name));
        match action {
            MergeAction::Delete => Ok(Vec::new()),
            MergeAction::Assign(pairs) => {
                Ok(pairs.iter().map(|(path, value)| (&path[..], value.clone())).collect())
            }
            MergeAction::AssignInOrder(values) if values.len() == columns.len() => {
                Ok(paths.zip(values.clone()).collect())
            }
            MergeAction::AssignInOrder(values) => Err(Error::analysis(format_args!(
                "INSERT fills {} columns, but has {} values",
                columns.len(),
                values.len()
            ))),
            MergeAction::AssignAll => {
                let first = if self.case == MergeCase::Matched { columns.len() } else { 0 };
                let from_source = paths.zip(columns).filter_map(|(path, column)| {
                    match self.source.position(&path[0]) {
                        Some(position) => Some(Ok((path, at(first + position)))),
                        None if self.merge.evolves_schema || column.generated.is_some() => None,
                        None => {
                            Some(Err(unknown_column(self.source, &path[0]).within("the source")))
                        }
                    }
                });
                from_source.collect()
            }
        }
    }

    /// `path` without the name of the target before it.
    fn unqualified<'p>(&self, path: &'p [Name], schema: &Schema) -> &'p [Name] {
        let names = self.merge.alias.as_ref().map_or(&self.merge.table[..], std::slice::from_ref);
        let is_qualifier = |length: &usize| {
            let mut pairs = path[..*length].iter().rev().zip(names.iter().rev());
            (*length <= names.len() || schema.position(&path[0]).is_none())
                && pairs.all(|(a, b)| same_name(a, b))
                && schema.position(&path[*length]).is_some()
        };
        &path[(1..path.len()).rev().find(is_qualifier).unwrap_or(0)..]
    }
}

fn is_default(value: &Expression) -> bool {
    matches!(&*value.kind, ExpressionKind::Column(path) if same_name(&path.join("."), "default"))
}

/// `old` after the assignments to it or to its members.
fn assign(
    old: Expression,
    data_type: &DataType,
    assigned: &[Assignment<'_>],
    name: &str,
) -> Result<Expression> {
    let members = match (assigned, data_type) {
        ([], _) => return Ok(old),
        ([([], value)], _) => return Ok(value.clone()),
        _ if assigned.iter().any(|(path, _)| path.is_empty()) => {
            return Err(Error::analysis(format_args!("`{name}` is given twice")));
        }
        (_, DataType::Struct(members)) => members,
        _ => {
            return Err(Error::analysis(format_args!(
                "`{name}` is {data_type}, which has no members"
            )));
        }
    };
    if let Some((path, _)) = assigned.iter().find(|(path, _)| members.position(&path[0]).is_none())
    {
        return Err(unknown_column(members, &path[0]).in_column(name));
    }
    let mut arguments = Vec::new();
    for (ordinal, Field { name: member, data_type }) in members.iter().enumerate() {
        let own = assigned.iter().filter(|(path, _)| same_name(&path[0], member));
        let own = Vec::from_iter(own.map(|(path, value)| (&path[1..], value.clone())));
        let old = BUILD.call("get_field", [&old, &BUILD.literal(ordinal as i32, DataType::Int32)]);
        arguments.extend([
            BUILD.text(member),
            assign(old, data_type, &own, &format!("{name}.{member}"))?,
        ]);
    }
    Ok(Expression::call("named_struct", arguments, BUILD.0.clone()))
}

/// The columns of the `source` that some clause assigns by their own name.
pub(super) fn new_columns(merge: &Merge, source: &Schema) -> Vec<Field> {
    let is_assigned = |field: &&Field| {
        merge.clauses.iter().any(|clause| match &clause.action {
            MergeAction::AssignAll => true,
            MergeAction::Assign(pairs) => pairs.iter().any(|(path, _)| {
                let target = merge.alias.as_ref().or(merge.table.last());
                let is_qualified =
                    path.len() == 2 && target.is_some_and(|it| same_name(it, &path[0]));
                (path.len() == 1 || is_qualified) && same_name(&path[path.len() - 1], &field.name)
            }),
            _ => false,
        })
    };
    source.iter().filter(is_assigned).cloned().collect()
}

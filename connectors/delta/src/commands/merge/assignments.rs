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
    /// The columns that the target had. Those of `table` may go on after them.
    pub target: &'a Schema,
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
            let old = match self.target.get(position) {
                Some(field) if is_update => Typed(at(position), &field.data_type),
                _ => Typed::null(data_type),
            };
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
                let is_update = self.case == MergeCase::Matched;
                let first = if is_update { self.target.len() } else { 0 };
                let value = |position: usize, name: &str| {
                    let new = Typed(at(first + position), &self.source[position].data_type);
                    match self.target.position(name) {
                        Some(own) if is_update && self.merge.evolves_schema => {
                            overlaid(new, Typed(at(own), &self.target[own].data_type))
                        }
                        _ => new.0,
                    }
                };
                let from_source = paths.zip(columns).filter_map(|(path, column)| {
                    match self.source.position(&path[0]) {
                        Some(position) => Some(Ok((path, value(position, &path[0])))),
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

/// A value and its type.
struct Typed<'a>(Expression, &'a DataType);

impl<'a> Typed<'a> {
    fn null(data_type: &'a DataType) -> Self {
        Self(BUILD.cast(&BUILD.null(), data_type.clone()), data_type)
    }

    fn member(&self, name: &str) -> Option<Self> {
        let DataType::Struct(members) = self.1 else { return None };
        let at = members.position(name)?;
        let value = BUILD.call("get_field", [&self.0, &BUILD.literal(at as i32, DataType::Int32)]);
        Some(Self(value, &members[at].data_type))
    }
}

/// `new`, with the members at any depth that only `old` has. It is null if all of that is.
fn overlaid(new: Typed<'_>, old: Typed<'_>) -> Expression {
    let (DataType::Struct(given), DataType::Struct(members)) = (new.1, old.1) else { return new.0 };
    if !lacks_members(new.1, old.1) {
        return new.0;
    }
    let added = given.iter().filter(|member| members.position(&member.name).is_none());
    let (mut arguments, mut is_null) = (Vec::new(), BUILD.call("isnull", [&new.0]));
    for Field { name, .. } in members.iter().chain(added) {
        let (new, old) = (new.member(name), old.member(name));
        let kept =
            old.as_ref().filter(|old| new.as_ref().is_none_or(|new| lacks_members(new.1, old.1)));
        if let Some(kept) = kept {
            is_null = BUILD.call("and", [&is_null, &BUILD.call("isnull", [&kept.0])]);
        }
        let value = match (new, old) {
            (Some(new), Some(old)) => overlaid(new, old),
            (new, old) => new.or(old).map_or(BUILD.null(), |only| only.0),
        };
        arguments.extend([BUILD.text(name), value]);
    }
    let value = Expression::call("named_struct", arguments, BUILD.0.clone());
    BUILD.call("if", [&is_null, &BUILD.null(), &value])
}

fn lacks_members(new: &DataType, old: &DataType) -> bool {
    let (DataType::Struct(new), DataType::Struct(old)) = (new, old) else { return false };
    old.iter().any(|member| {
        new.position(&member.name)
            .is_none_or(|at| lacks_members(&new[at].data_type, &member.data_type))
    })
}

/// `old` after the assignments to it or to its members.
fn assign(
    old: Typed<'_>,
    data_type: &DataType,
    assigned: &[Assignment<'_>],
    name: &str,
) -> Result<Expression> {
    let members = match (assigned, data_type) {
        ([], _) => return Ok(old.0),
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
    for Field { name: member, data_type } in members.iter() {
        let own = assigned.iter().filter(|(path, _)| same_name(&path[0], member));
        let own = Vec::from_iter(own.map(|(path, value)| (&path[1..], value.clone())));
        let old = old.member(member).unwrap_or_else(|| Typed::null(data_type));
        arguments.extend([
            BUILD.text(member),
            assign(old, data_type, &own, &format!("{name}.{member}"))?,
        ]);
    }
    Ok(Expression::call("named_struct", arguments, BUILD.0.clone()))
}

/// The columns and members of the `source` that some clause assigns by their own name.
pub(super) fn new_columns(merge: &Merge, source: &Schema) -> Vec<Field> {
    let (target, mut columns) = (merge.alias.as_ref().or(merge.table.last()), Vec::new());
    let assigned = |path: &[Name]| {
        let is_qualified = target.is_some_and(|it| same_name(it, &path[0]));
        narrowed(source, &path[usize::from(is_qualified && path.len() > 1)..])
    };
    for clause in &merge.clauses {
        match &clause.action {
            MergeAction::AssignAll => return source.to_vec(),
            MergeAction::Assign(pairs) => {
                columns.extend(pairs.iter().filter_map(|it| assigned(&it.0)))
            }
            _ => {}
        }
    }
    columns.sort_by_key(|column| source.position(&column.name));
    columns
}

/// The one of `fields` that `path` starts at, with no members but those on the path.
fn narrowed(fields: &Schema, path: &[Name]) -> Option<Field> {
    let field = &fields[fields.position(&path[0])?];
    match (&path[1..], &field.data_type) {
        ([], _) => Some(field.clone()),
        (rest, DataType::Struct(members)) => {
            let members = Schema::from_iter([narrowed(members, rest)?]);
            Some(Field::new(field.name.clone(), DataType::Struct(members)))
        }
        _ => None,
    }
}

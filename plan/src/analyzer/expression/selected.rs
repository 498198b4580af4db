//! Expressions as the columns of a result: with names, and with stars expanded.

use std::cell::RefCell;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use firesteel_core::{DataType, Error, Field, Origin, Result, same_name};

use super::column::ordinal;
use super::naming::{default_name, own_name};
use super::{Clause, Resolver};
use crate::analyzer::scope::{Entry, prefer_exact, unknown_name};
use crate::analyzer::try_map;
use crate::unresolved::{Expression, ExpressionKind, Name};
use crate::{Attribute, ColumnId, Expr, Named};

/// One column that an expression stands for.
pub(in crate::analyzer) struct Selected {
    pub value: Expr,
    pub name: Name,
    /// The table that it stays in, if it is just a column of the input.
    table: Option<Arc<[Name]>>,
    is_input: bool,
}

/// The columns of a select list.
#[derive(Default)]
pub(in crate::analyzer) struct Selection {
    pub items: Vec<Named<Expr>>,
    pub tables: Vec<Option<Arc<[Name]>>>,
    /// Whether even a column that is passed on gets a new id, because grouping sets change it.
    pub renews_columns: bool,
    /// How many items are indexed, and their positions by name. Most lists are never searched.
    by_name: RefCell<(usize, AHashMap<String, Vec<usize>>)>,
    passed_on: AHashSet<ColumnId>,
}

impl Selection {
    pub fn push(&mut self, Selected { value, name, table, is_input }: Selected) {
        let kept = value.as_column().filter(|column| {
            is_input
                && !self.renews_columns
                && column.name == name
                && self.passed_on.insert(column.id)
        });
        self.items.push(match kept {
            Some(column) => column.into(),
            None => Named::new(name, value),
        });
        self.tables.push(table);
    }

    /// The item called `name`. Several that compute the same count as one.
    pub(super) fn find(&self, name: &str) -> Result<Option<&Named<Expr>>> {
        let (indexed, by_name) = &mut *self.by_name.borrow_mut();
        for (position, item) in self.items.iter().enumerate().skip(*indexed) {
            by_name.entry(item.output.name.to_lowercase()).or_default().push(position);
        }
        *indexed = self.items.len();
        let positions = by_name.get(&name.to_lowercase()).into_iter().flatten();
        let mut items: Vec<_> = positions.map(|&position| &self.items[position]).collect();
        prefer_exact(&mut items, |item| *item.output.name == *name);
        let Some(&first) = items.first() else { return Ok(None) };
        if items.iter().any(|other| other.value != first.value) {
            let message =
                format_args!("`{name}` is ambiguous: several selected columns have that name");
            return Err(Error::analysis(message));
        }
        Ok(Some(first))
    }
}

impl Resolver<'_> {
    /// The columns of an item of a select list.
    pub fn select(self, item: &Expression) -> Result<Vec<Selected>> {
        let (inner, names) = match &*item.kind {
            ExpressionKind::Alias(inner, names) => (inner, &names[..]),
            _ => (item, &[][..]),
        };
        if let (Clause::Select, Some(hoisted)) = (self.clause, self.hoisted)
            && self.is_generator(inner)
        {
            let generator = self.generator(inner, names)?;
            let names: Vec<_> =
                generator.columns.iter().map(|column| column.name.clone()).collect();
            let columns = hoisted.add_generator(generator).into_iter().zip(names);
            return Ok(columns.map(|(value, name)| Selected::new(value, name)).collect());
        }
        if let Some(columns) = self.star(item)? {
            return Ok(columns);
        }
        if names.len() > 1 {
            return Err(Error::analysis("only a generator takes several names").at(&item.origin));
        }
        let value = self.resolve(item)?;
        let entry = match &*item.kind {
            ExpressionKind::Position(index) => return Ok(vec![self.position(*index)?.into()]),
            ExpressionKind::Column(path) => self.input.find(path).ok().flatten(),
            ExpressionKind::Of(dataset, name) => {
                self.entries_of(dataset, name).ok().map(|(entries, _)| (entries[0], &[][..]))
            }
            _ => None,
        };
        let selected = Selected::new(value, default_name(item, self.input, self.settings()));
        Ok(vec![match entry
            .filter(|(entry, _)| selected.value.as_column() == Some(&entry.attribute))
        {
            Some((entry, _)) => Selected { name: selected.name, ..entry.into() },
            None => selected,
        }])
    }

    pub fn select_all(self, items: &[Expression]) -> Result<Vec<Selected>> {
        let mut columns = vec![];
        for item in items {
            columns.extend(self.select(item)?);
        }
        Ok(columns)
    }

    /// Resolves the arguments of a call, and gives the name of each that has one.
    pub(super) fn arguments(
        self,
        arguments: &[Expression],
    ) -> Result<(Vec<Expr>, Vec<Option<Name>>)> {
        let mut resolved = (vec![], vec![]);
        for argument in arguments {
            match self.star(argument)? {
                Some(all) => resolved.extend(all.into_iter().map(|c| (c.value, Some(c.name)))),
                None => {
                    resolved.extend([(self.resolve(argument)?, own_name(argument, self.input))])
                }
            }
        }
        Ok(resolved)
    }

    /// The columns that `expression` stands for, if it is a star.
    fn star(self, expression: &Expression) -> Result<Option<Vec<Selected>>> {
        let origin = &expression.origin;
        let columns = match &*expression.kind {
            ExpressionKind::Star(owner) => self.columns_of(owner, origin),
            ExpressionKind::Of(dataset, name) if matches!(*name.kind, ExpressionKind::Star(_)) => {
                self.entries_of(dataset, name)
                    .map(|(entries, _)| self.select_entries(entries, origin))
            }
            ExpressionKind::StarExcept(owner, excepted) => {
                self.columns_of(owner, origin).and_then(|all| {
                    let excepted = excepted.iter().map(|path| self.locate(path, owner, &all));
                    let excepted = excepted.collect::<Result<_>>()?;
                    self.except(all, excepted, origin)
                })
            }
            _ => return Ok(None),
        };
        columns.map(Some).map_err(|error| error.at(origin))
    }

    /// The columns of the table or struct called `owner`, or with no name all of the input's.
    fn columns_of(self, owner: &[Name], origin: &Origin) -> Result<Vec<Selected>> {
        if let (Some(items), []) = (self.sorted_items(), owner) {
            return try_map(items, |item| {
                Ok(Selected::new(self.use_item(item)?, item.output.name.clone()))
            });
        }
        let entries = self.input.table_columns(owner);
        if owner.is_empty() || !entries.is_empty() {
            return Ok(self.select_entries(entries, origin));
        }
        match self.analyzer.outer.map(|outer| outer.table_columns(owner, origin)) {
            Some(columns) if !columns.is_empty() => {
                Ok(columns.iter().map(Selected::column).collect())
            }
            _ => self.members(&self.column(owner, origin)?, origin),
        }
    }

    fn select_entries(self, entries: Vec<&Entry>, origin: &Origin) -> Vec<Selected> {
        entries.iter().for_each(|entry| _ = self.use_column(&entry.attribute, origin));
        entries.into_iter().map(Selected::from).collect()
    }

    fn members(self, value: &Expr, origin: &Origin) -> Result<Vec<Selected>> {
        let DataType::Struct(members) = value.data_type() else {
            let message = format_args!(
                "only a table or a struct has columns, but this is {}",
                value.data_type()
            );
            return Err(Error::analysis(message));
        };
        let member = |(index, member): (usize, &Field)| {
            let value = Expr::call(
                "get_field",
                vec![value.clone(), ordinal(index)],
                self.settings(),
                origin,
            )?;
            Ok(Selected::new(value, member.name.clone()))
        };
        members.iter().enumerate().map(member).collect()
    }

    /// Which of the `columns` of `owner` a path of an `EXCEPT` leads to, and what is left of it.
    fn locate<'p>(
        self,
        path: &'p [Name],
        owner: &[Name],
        columns: &[Selected],
    ) -> Result<Place<'p>> {
        if owner.is_empty() || path.len() > 1 && !self.input.table_columns(owner).is_empty() {
            let found = self.input.find(path)?.and_then(|(entry, members)| {
                let value = Expr::from(&entry.attribute);
                Some((columns.iter().position(|column| column.value == value)?, members))
            });
            return found.map_or_else(|| locate_by_name(path, columns), Ok);
        }
        locate_by_name(path, columns)
    }

    #[recursive::recursive]
    fn except(
        self,
        columns: Vec<Selected>,
        places: Vec<Place<'_>>,
        origin: &Origin,
    ) -> Result<Vec<Selected>> {
        let mut kept = vec![];
        for (index, column) in columns.into_iter().enumerate() {
            let paths: Vec<_> =
                places.iter().filter(|place| place.0 == index).map(|place| place.1).collect();
            match paths[..] {
                [] => kept.push(column),
                [[]] => {}
                _ if paths.iter().any(|path| path.is_empty()) => {
                    let name = column.name;
                    return Err(Error::analysis(format_args!(
                        "EXCEPT names `{name}` more than once"
                    )));
                }
                _ => {
                    let members = self.members(&column.value, origin)?;
                    let places = paths.iter().map(|path| locate_by_name(path, &members));
                    let places = places.collect::<Result<_>>()?;
                    let name_and_value = |member: Selected| {
                        [Expr::literal(&*member.name, DataType::String), member.value]
                    };
                    let arguments =
                        self.except(members, places, origin)?.into_iter().flat_map(name_and_value);
                    kept.push(Selected::new(
                        self.analyzer.call("named_struct", arguments.collect())?,
                        column.name,
                    ));
                }
            }
        }
        Ok(kept)
    }
}

/// The position of a column, and a path of members inside it.
type Place<'p> = (usize, &'p [Name]);

fn locate_by_name<'p>(path: &'p [Name], columns: &[Selected]) -> Result<Place<'p>> {
    let known: Vec<_> = columns.iter().map(|column| &*column.name).collect();
    let index = known.iter().position(|name| same_name(name, &path[0]));
    Ok((index.ok_or_else(|| unknown_name("column", &path[0], &known))?, &path[1..]))
}

impl Selected {
    fn new(value: Expr, name: Name) -> Self {
        Self { value, name, table: None, is_input: false }
    }

    fn column(column: &Attribute) -> Self {
        Self::new(column.into(), column.name.clone())
    }
}

impl From<&Entry> for Selected {
    fn from(Entry { attribute, table, .. }: &Entry) -> Self {
        Self { table: table.clone(), is_input: true, ..Self::column(attribute) }
    }
}

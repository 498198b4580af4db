//! The untyped form of a typed column.

use firesteel_core::{DataType, Error};
use firesteel_encoders::{Layout, Member};
use firesteel_plan::unresolved::Name;

use crate::Column;

/// One Rust value in each row, as expressions.
#[derive(Clone)]
pub struct Node {
    pub(super) layout: Layout,
    /// What its column is called if it is selected.
    pub(super) name: Option<Name>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Whole(Column),
    /// A struct that is not put together unless it is used whole. It is null unless the condition
    /// is true, if there is one.
    Members(Vec<Column>, Option<Column>),
}

impl Node {
    pub(super) fn new(column: Column, layout: Layout) -> Self {
        Self { layout, name: None, form: Form::Whole(column) }
    }

    #[track_caller]
    pub(super) fn failed(error: Error) -> Self {
        Self::new(Column::failed(error), Layout::of(DataType::Null))
    }

    /// The rows of a dataset whose columns start at position `first` of the input.
    pub(super) fn row(layout: Layout, first: usize) -> Self {
        if !layout.is_spread() {
            return Self::new(Column::at(first), layout);
        }
        let members = (first..).take(layout.schema().len()).map(Column::at).collect();
        Self::of_members(members, layout)
    }

    pub(super) fn named(self, name: impl Into<Name>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// One of the parts of a struct.
    pub(super) fn part(&self, index: usize) -> Self {
        let width = |part: &Member| if part.is_flattened { part.layout.schema().len() } else { 1 };
        let parts = self.layout.parts();
        // Only a failed node lacks a part that its type has.
        let Some(part) = parts.get(index) else { return self.clone() };
        let first: usize = parts[..index].iter().map(width).sum();
        if !part.is_flattened {
            return Self::new(self.member(first), part.layout.clone()).named(part.name.clone());
        }
        let members = (first..first + width(part)).map(|at| self.member(at)).collect();
        let present = match &self.form {
            Form::Whole(whole) => Some(whole.is_not_null()),
            Form::Members(_, present) => present.clone(),
        };
        Self { layout: part.layout.clone(), name: None, form: Form::Members(members, present) }
    }

    /// What an `Option` holds.
    pub(super) fn content(self) -> Self {
        if self.layout.is_wrapped() { self.part(0) } else { self }
    }

    /// The value of an `Option`, for the rows that have one.
    pub(super) fn required(self) -> Self {
        match self.layout.is_wrapped() {
            true => self.part(0),
            false => Self { layout: self.layout.required(), ..self },
        }
    }

    /// A struct of `layout` whose stored members are `members`.
    pub(super) fn of_members(members: Vec<Column>, layout: Layout) -> Self {
        Self { layout, name: None, form: Form::Members(members, None) }
    }

    /// An `Option` of a value that may be null itself. It is `None` where `holder` is null.
    pub(super) fn wrapped(self, holder: &Self) -> Self {
        let form = Form::Members(vec![self.whole()], Some(holder.whole().is_not_null()));
        Self { layout: self.layout.optional(), form, ..self }
    }

    /// The stored member of a struct at position `at`.
    pub(super) fn member(&self, at: usize) -> Column {
        match &self.form {
            Form::Whole(whole) => {
                Column::implied("get_field", vec![whole.clone(), (at as i32).into()])
            }
            Form::Members(members, _) => members[at].clone(),
        }
    }

    /// Whether it is one expression, and not one for each member.
    pub(super) fn is_whole(&self) -> bool {
        matches!(self.form, Form::Whole(_))
    }

    /// The value as one column.
    pub(super) fn whole(&self) -> Column {
        match &self.form {
            Form::Whole(whole) => whole.clone(),
            Form::Members(members, present) => {
                let fields = self.layout.members();
                let whole =
                    Column::structure(fields.iter().map(|field| &*field.name).zip(members.clone()));
                present.iter().fold(whole, |whole, present| {
                    Column::implied("if", vec![present.clone(), whole, Column::null()])
                })
            }
        }
    }
}

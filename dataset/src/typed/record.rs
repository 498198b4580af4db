//! Builds the user's own struct from typed columns.

use std::marker::PhantomData;

use firesteel_core::{DataType, Error, Origin, Result, Value};
use firesteel_encoders::{Kit, Layout, Member, Typed, encode_column};

use super::node::Node;
use super::operand::Holds;
use super::selection::{Picked, Whole};
use super::{Col, Count, Selection};
use crate::Column;

/// Makes rows of a struct from typed columns, in `select` and `agg`.
///
/// It is written as the struct itself, which must have named fields, and the compiler checks each field's name and type. A field
/// takes a column of its type, a count, a constant or another `record!`, and an `Option` field also
/// what it holds. A struct with a skipped field needs `..` at the end.
///
/// ```
/// # use firesteel::prelude::*;
/// #[derive(Encoder, Debug, PartialEq)]
/// struct Total { item: String, sold: i64, sales: i64 }
///
/// let sales = Session::new().dataset([("tea", 3i32), ("tea", 4)]);
/// let totals = sales
///     .group_by(|(item, _)| item)
///     .agg(|(item, n)| record!(Total { item, sold: sum(n), sales: count() }));
/// assert_eq!(totals.collect()?, [Total { item: "tea".into(), sold: 7, sales: 2 }]);
/// # Ok::<(), firesteel::Error>(())
/// ```
#[macro_export]
macro_rules! record {
    // A struct expression names a missing field, which a pattern in a macro does not.
    ($($type:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::record!(
            @build |row| {
                let _ = [row, $($type)::+ { $($field: $crate::typed::Record::never_made()),* }];
            },
            $($field $(: $value)?),*
        )
    };
    ($type:path { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::record!(@build |$type { $($field: _),* }| (), $($field $(: $value)?),*)
    };
    ($type:path { $($field:ident $(: $value:expr)?,)* .. }) => {
        $crate::record!(@build |$type { $($field: _,)* .. }| (), $($field $(: $value)?),*)
    };
    (@build $pattern:expr, $($field:ident $(: $value:expr)?),*) => {{
        let (record, slots) = $crate::typed::Record::start($pattern);
        $(let record = record.with(slots.$field, $crate::record!(@value $field $(: $value)?));)*
        record
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident: $value:expr) => { $value };
}

/// A `T` for each row, as [`record!`](crate::record) makes it.
#[must_use]
pub struct Record<T> {
    /// The value of each part of the layout.
    parts: Vec<(usize, Node)>,
    row: PhantomData<fn() -> T>,
}

impl<T> Record<T> {
    /// Stands for a value in the closure of [`start`](Self::start), which is never called.
    #[doc(hidden)]
    pub fn never_made() -> T {
        unreachable!()
    }
}

impl<T: Typed> Record<T> {
    /// The closure only says what `T` is, and has the compiler check that no field is missing.
    #[doc(hidden)]
    pub fn start(_: impl FnOnce(T)) -> (Self, T::Fields<Slots>) {
        (Self { parts: Vec::new(), row: PhantomData }, T::fields(Slots(0)))
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn with<F: Typed>(mut self, slot: Slot<F>, value: impl FieldValue<F>) -> Self {
        let layout = T::layout().ok().and_then(|row| Some(row.parts().get(slot.0)?.layout.clone()));
        self.parts.push((slot.0, value.into_node(layout)));
        self
    }

    /// The struct as one typed column.
    pub fn typed(self) -> Col<T> {
        Col::of(self.node())
    }

    fn node(self) -> Node {
        let build = |layout: Layout| {
            let members =
                layout.parts().iter().enumerate().map(|(at, part)| self.members(at, part));
            Ok(Node::of_members(members.collect::<Result<Vec<_>>>()?.concat(), layout))
        };
        T::layout().and_then(build).unwrap_or_else(Node::failed)
    }

    /// The stored columns of one field.
    fn members(&self, at: usize, part: &Member) -> Result<Vec<Column>> {
        let missing = || Error::analysis(format_args!("`record!` lacks the field `{}`", part.name));
        let (_, node) = self.parts.iter().find(|(own, _)| *own == at).ok_or_else(missing)?;
        if part.is_flattened {
            return Ok((0..part.layout.schema().len()).map(|at| node.member(at)).collect());
        }
        let (value, wanted) = (node.whole(), part.layout.data_type());
        if part.layout.is_wrapped() && node.layout.data_type() != wanted {
            return Ok(vec![Column::structure([(Layout::VALUE, value)]).cast(wanted.clone())]);
        }
        let stored = value.cast(wanted.clone()).written_at(&Origin::Unknown);
        if !is_in_micros(wanted) {
            return Ok(vec![stored]);
        }
        let problem = format!("field `{}` is in microseconds, but a value is finer", part.name);
        let failure = Column::implied("raise_error", vec![problem.into()]);
        Ok(vec![Column::implied("if", vec![stored.ne(value), failure, stored])])
    }
}

fn is_in_micros(data_type: &DataType) -> bool {
    match data_type {
        DataType::Array(element) => is_in_micros(element),
        other => matches!(*other, DataType::TIMESTAMP | DataType::TIMESTAMP_NTZ),
    }
}

#[diagnostic::do_not_recommend]
impl<T: Typed> Selection for Record<T> {
    type Row = T;
    type Tuple = Whole<T>;
    type Total = Option<T>;

    fn pick(self) -> Picked {
        Picked::Record(self.node())
    }
}

/// Finds the position and the stored type of each field.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Slots(usize);

/// The position of a field that stores an `F`.
#[doc(hidden)]
pub struct Slot<F>(usize, PhantomData<fn() -> F>);

impl<F> Clone for Slot<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Slot<F> {}

impl Kit for Slots {
    type Column<T: Typed> = Slot<T>;
    type Optional = Self;

    fn column<T: Typed>(self) -> Slot<T> {
        Slot(self.0, PhantomData)
    }

    fn part(self, index: usize) -> Self {
        Self(index)
    }

    fn optional(self) -> Self {
        self
    }
}

/// What [`record!`](crate::record) takes for a field of type `F`.
#[diagnostic::on_unimplemented(
    message = "a field of type `{F}` cannot hold `{Self}`",
    label = "expected a column of `{F}`",
    note = "convert a column with `.cast::<{F}>()`, or an `Option` with `.unwrap_or(..)`"
)]
pub trait FieldValue<F> {
    /// The value, for a field that has this layout.
    #[doc(hidden)]
    #[track_caller]
    fn into_node(self, field: Option<Layout>) -> Node;
}

#[diagnostic::do_not_recommend]
impl<T: Typed, F: Holds<T>> FieldValue<F> for Col<T> {
    fn into_node(self, _: Option<Layout>) -> Node {
        self.node()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Typed, F: Holds<T>> FieldValue<F> for Record<T> {
    fn into_node(self, _: Option<Layout>) -> Node {
        self.node()
    }
}

#[diagnostic::do_not_recommend]
impl<F: Holds<i64>> FieldValue<F> for Count {
    fn into_node(self, _: Option<Layout>) -> Node {
        self.node()
    }
}

#[diagnostic::do_not_recommend]
impl<F: Typed> FieldValue<F> for F {
    fn into_node(self, field: Option<Layout>) -> Node {
        // A value that the field cannot hold exactly is cast, which may round it.
        let Some((Ok(array), layout)) = field.map(|it| (encode_column(&[&self], &it), it)) else {
            return Col::<F>::constant(self).node();
        };
        let value = Value::read(&array, layout.data_type(), 0);
        Node::new(Column::literal(value, layout.data_type().clone()), layout)
    }
}

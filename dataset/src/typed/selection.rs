//! What the closures of typed steps may return, and the row types that follow from it.

use firesteel_core::{Field, same_name};
use firesteel_encoders::{Layout, Typed, for_each_tuple};
use firesteel_plan::unresolved::{ExpressionKind, Name};

use super::node::Node;
use super::{Col, Count};
use crate::{Column, SortOrder};

/// A typed column, a count, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a typed column or a tuple of them",
    label = "return columns, as in `|o| (o.city, o.price)`",
    note = "a tuple has at most twelve members; for more, or for named ones, use `record!`",
    note = "to name or compare a count, write `count().typed()`",
    note = "the result of another function needs its type, as in `median(o.price).typed::<f64>()`",
    note = "a constant is `Col::constant(value)`; to run Rust code on each row, use `map`"
)]
pub trait Selection {
    /// The type of the rows that it makes.
    type Row: Typed;
    /// That type if it is a tuple, and otherwise a tuple of it.
    type Tuple;
    /// The type of the one row that it makes as aggregates of perhaps no rows.
    type Total: Typed;

    #[doc(hidden)]
    fn pick(self) -> Picked;
}

#[diagnostic::do_not_recommend]
impl<T: Typed> Selection for Col<T> {
    type Row = T;
    type Tuple = (T,);
    type Total = Option<T::Bare>;

    fn pick(self) -> Picked {
        Picked::One(self.node())
    }
}

#[diagnostic::do_not_recommend]
impl Selection for Count {
    type Row = i64;
    type Tuple = (i64,);
    type Total = i64;

    fn pick(self) -> Picked {
        Picked::One(self.node())
    }
}

/// A [`Selection`] without its types.
#[derive(Clone)]
pub enum Picked {
    One(Node),
    /// A struct that is made of other columns.
    Record(Node),
    Tuple(Vec<Picked>),
}

impl Picked {
    pub(super) fn into_items(self) -> Vec<Self> {
        match self {
            Self::Tuple(items) => items,
            one => vec![one],
        }
    }

    /// The columns of rows of `layout`. An item keeps its own name, unless that is taken.
    pub(super) fn into_columns(self, layout: &Layout) -> Vec<Column> {
        let schema = layout.schema();
        let fields = schema.iter().enumerate();
        if let (Self::One(node) | Self::Record(node), true) = (&self, layout.is_spread()) {
            return fields.map(|(at, field)| node.member(at).alias(&field.name)).collect();
        }
        let items = self.into_items();
        let column = |(at, field): (usize, &Field)| {
            let is_free = |name: &&str| {
                let earlier = items[..at].iter().filter_map(Self::name);
                !earlier
                    .chain(schema.iter().map(|field| &*field.name))
                    .any(|taken| same_name(taken, name))
            };
            items[at].whole().alias(items[at].name().filter(is_free).unwrap_or(&field.name))
        };
        fields.map(column).collect()
    }

    /// The same aggregates of all rows, where each struct is `None` if there are no rows.
    pub(super) fn into_totals(self) -> Self {
        match self {
            Self::One(_) => self,
            Self::Record(node) => {
                let has_rows = Column::implied("count", vec![]).gt(0);
                let total = Column::implied("if", vec![has_rows, node.whole(), Column::null()]);
                Self::One(Node::new(total, node.layout.optional()))
            }
            Self::Tuple(items) => Self::Tuple(items.into_iter().map(Self::into_totals).collect()),
        }
    }

    /// A column for each item.
    pub(super) fn into_keys(self) -> Vec<Column> {
        self.into_items().iter().map(Self::whole).collect()
    }

    /// What errors call each item.
    pub(super) fn names(&self) -> Vec<Name> {
        let items = self.clone().into_items();
        items.iter().map(|item| item.name().unwrap_or(Layout::VALUE).into()).collect()
    }

    /// Its name, if it is one of the input's own columns.
    pub(super) fn field_name(&self) -> Option<&str> {
        self.name().filter(|_| matches!(*self.whole().expression.kind, ExpressionKind::Position(_)))
    }

    fn name(&self) -> Option<&str> {
        if let Self::One(node) = self { node.name.as_deref() } else { None }
    }

    fn whole(&self) -> Column {
        match self {
            Self::One(node) | Self::Record(node) => node.whole(),
            Self::Tuple(items) => Column::tuple(items.iter().map(Self::whole)),
        }
    }
}

/// A typed column of `bool` or `Option<bool>`, where `None` counts as false.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "expected a column of `bool`, as in `o.price.gt(10.0)` or `o.customer.eq(c.id)`",
    note = "to test each row with Rust code, use `filter`"
)]
pub trait Condition {
    #[doc(hidden)]
    fn into_condition(self) -> Column;
}

#[diagnostic::do_not_recommend]
impl Condition for Col<bool> {
    fn into_condition(self) -> Column {
        self.into()
    }
}

#[diagnostic::do_not_recommend]
impl Condition for Col<Option<bool>> {
    fn into_condition(self) -> Column {
        self.into()
    }
}

/// A typed column, which ascends, its `desc()`, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "rows cannot be ordered by `{Self}`",
    label = "return columns, as in `|o| (o.price.desc(), o.city)`"
)]
pub trait SortKeys {
    #[doc(hidden)]
    fn into_keys(self) -> Vec<SortOrder>;
}

#[diagnostic::do_not_recommend]
impl<T: Typed> SortKeys for Col<T> {
    fn into_keys(self) -> Vec<SortOrder> {
        vec![self.asc()]
    }
}

#[diagnostic::do_not_recommend]
impl SortKeys for SortOrder {
    fn into_keys(self) -> Vec<SortOrder> {
        vec![self]
    }
}

macro_rules! tuple {
    ($($T:ident $at:tt),*) => {
        #[diagnostic::do_not_recommend]
        impl<$($T: Selection),*> Selection for ($($T,)*) {
            type Row = ($($T::Row,)*);
            type Tuple = Self::Row;
            type Total = ($($T::Total,)*);

            fn pick(self) -> Picked {
                Picked::Tuple(vec![$(self.$at.pick()),*])
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($T: SortKeys),*> SortKeys for ($($T,)*) {
            fn into_keys(self) -> Vec<SortOrder> {
                [$(self.$at.into_keys()),*].concat()
            }
        }
    };
}

for_each_tuple!(tuple);

/// A tuple that can be followed by the members of the tuple `Rest`.
#[diagnostic::on_unimplemented(
    message = "a row cannot hold more than twelve keys and aggregates",
    note = "put some of them in an inner tuple, or build a struct with `record!`"
)]
pub trait Concat<Rest> {
    /// All the members in one tuple.
    type Row: Typed;
}

/// Stands for a struct that is a group's whole row, with any keys that it wants among its fields.
#[doc(hidden)]
pub struct Whole<T>(T);

#[diagnostic::do_not_recommend]
impl<Keys, T: Typed> Concat<Whole<T>> for Keys {
    type Row = T;
}

/// Implements [`Concat`] for each way to cut a tuple in two.
macro_rules! cuts {
    ($first:ident $position:tt $(, $T:ident $at:tt)*) => { cuts!([$first] $($T)*); };
    ([$($L:ident)*]) => {};
    ([$($L:ident)*] $next:ident $($R:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($L: Typed,)* $next: Typed, $($R: Typed),*> Concat<($next, $($R,)*)> for ($($L,)*) {
            type Row = ($($L,)* $next, $($R,)*);
        }
        cuts!([$($L)* $next] $($R)*);
    };
}

for_each_tuple!(cuts);

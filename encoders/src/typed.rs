//! How a type shows its fields as typed columns, without knowing what a column is.

use crate::Encoder;

/// An [`Encoder`] whose columns are known to the compiler. Deriving `Encoder` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in columns",
    label = "this type has no `Encoder`",
    note = "put `#[derive(Encoder)]` on your own type, or wrap a serde type in `Serde<_>`",
    note = "for a field of another crate's type, use `#[encoder(with = ...)]`"
)]
pub trait Typed: Encoder {
    /// What holds this type or a null: an `Option` of it, unless it is one already.
    type Nullable: Typed;
    /// A struct or tuple with a column for each field.
    type Fields<K: Kit>: Copy;

    /// Makes the column of each field.
    fn fields<K: Kit>(kit: K) -> Self::Fields<K>;
}

/// Makes the columns of the fields of one value.
pub trait Kit: Copy {
    /// The column of a field of type `T`.
    type Column<T: Typed>: Copy;
    /// The kit for a value that may be missing, whose fields may therefore be too.
    type Optional: Kit;

    /// The column of one of the [`parts`](crate::Layout::parts) of a struct.
    fn part<T: Typed>(self, index: usize) -> Self::Column<T>;

    /// The column of the only field of a newtype.
    fn inner<T: Typed>(self) -> Self::Column<T>;

    /// The kit for what an `Option` holds.
    fn optional(self) -> Self::Optional;
}

/// Implements [`Typed`] for types that have no fields to show.
macro_rules! without_fields {
    ([$($generics:tt)*] $rust:ty) => {
        impl<$($generics)*> $crate::Typed for $rust {
            type Nullable = Option<Self>;
            type Fields<Z: $crate::Kit> = ();

            fn fields<Z: $crate::Kit>(_: Z) {}
        }
    };
    ($($rust:ty),*) => {$($crate::typed::without_fields!([] $rust);)*};
}
pub(crate) use without_fields;

//! Sequences, sets, maps and pointers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use firesteel_core::{DataType, Result, Schema};
use smallvec::SmallVec;

use super::entries::{EntriesBuilder, EntriesReader};
use super::{CheckedReader, ListView};
use crate::typed::without_fields;
use crate::{BuilderOf, Encode, Encoder, Kit, Layout, Typed};

/// The layout methods of a list or a map, whose items take the precision of their column.
macro_rules! layout_of_items {
    ($layout:ident: $($at:tt $T:ident),+) => {
        fn layout() -> Result<Layout> {
            Ok(Layout::$layout($($T::layout()?),+))
        }

        fn layout_for(schema: &Schema) -> Result<Layout> {
            match &schema[..] {
                [only] => Self::layout_in(&only.data_type),
                _ => Self::layout(),
            }
        }

        fn layout_in(data_type: &DataType) -> Result<Layout> {
            Ok(Layout::$layout($(item_layout::<$T>(data_type, $at)?),+))
        }
    };
}

/// How the items of a list, or a map's keys (at 0) or values (at 1), are stored in `collection`.
fn item_layout<T: Encoder>(collection: &DataType, at: usize) -> Result<Layout> {
    let usual = T::layout()?;
    match (collection, at) {
        (DataType::Array(item) | DataType::Map(item, _), 0) | (DataType::Map(_, item), 1) => {
            T::layout_in(item)
        }
        _ => Ok(usual),
    }
}

impl<T: Encode> Encode for [T] {
    type Owned = Vec<T::Owned>;

    #[inline]
    fn push_to(&self, builder: &mut BuilderOf<Self>) {
        T::push_all_to(self, &mut builder.row(self.len()).0);
    }
}

impl<T: Encode> Encode for Vec<T> {
    type Owned = Vec<T::Owned>;

    #[inline]
    fn push_to(&self, builder: &mut BuilderOf<Self>) {
        self.as_slice().push_to(builder);
    }
}

impl<T: Encoder> Encoder for Vec<T> {
    type Ref = Self;
    type Builder = EntriesBuilder<(T::Builder,)>;
    type Reader = EntriesReader<(T::Reader,)>;
    type View<'a> = ListView<'a, T>;

    layout_of_items!(list: 0 T);

    #[inline]
    fn view(reader: &Self::Reader, row: usize) -> Result<Self::View<'_>> {
        ListView::new(&reader.members.0, reader.entries(row))
    }

    #[inline]
    fn push_view(view: &Self::View<'_>, builder: &mut Self::Builder) {
        let elements = &mut builder.row(view.len()).0;
        view.iter().for_each(|element| T::push_view(&element, elements));
    }

    #[inline]
    fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
        let entries = reader.entries(row);
        let mut values = Self::with_capacity(entries.len());
        T::read_rows(&reader.members.0, entries, &mut values)?;
        Ok(values)
    }

    #[inline]
    fn read_row_into(reader: &Self::Reader, row: usize, values: &mut Self) -> Result<()> {
        let mut entries = reader.entries(row);
        // Elements that own memory are overwritten, and the others are quicker to copy afresh.
        values.truncate(if std::mem::needs_drop::<T>() { entries.len() } else { 0 });
        for (value, entry) in values.iter_mut().zip(&mut entries) {
            T::read_row_into(&reader.members.0, entry, value)?;
        }
        T::read_rows(&reader.members.0, entries, values)
    }
}

without_fields!([T: Encoder] Vec<T>);

impl<T: Encoder, const N: usize> Encode for [T; N] {
    type Owned = Self;

    #[inline]
    fn push_to(&self, builder: &mut BuilderOf<Self>) {
        self.as_slice().push_to(builder);
    }
}

impl<T: Encoder, const N: usize> Encoder for [T; N] {
    type Ref = Self;
    type Builder = BuilderOf<Vec<T>>;
    type Reader = CheckedReader<EntriesReader<(T::Reader,)>>;
    crate::owned_view!();

    layout_of_items!(list: 0 T);

    #[inline]
    fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
        let entries = reader.values.entries(row);
        let mut values = SmallVec::<[T; N]>::new();
        for entry in entries.clone() {
            values.push(T::read_row(&reader.values.members.0, entry)?);
        }
        let found = entries.len();
        values
            .into_inner()
            .map_err(|_| reader.refuse(format_args!("found {found} elements, not {N}")))
    }
}

without_fields!([T: Encoder, const N: usize] [T; N]);

/// Implements [`Encoder`] for a collection that is filled by `extend`, given a pattern for its
/// entries: a type and a position for the element, or for the key and the value.
macro_rules! collection {
    (
        [$($generics:tt)*] $rust:ty, sort: $sort:literal, $layout:ident,
        $entry:tt = $($T:ident $name:ident $at:tt),+
    ) => {
        impl<$($generics)*> Encode for $rust {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut BuilderOf<Self>) {
                let members = builder.row(self.len());
                for $entry in self {
                    $($name.push_to(&mut members.$at);)+
                }
            }
        }

        impl<$($generics)*> Encoder for $rust {
            type Ref = Self;
            type Builder = EntriesBuilder<($($T::Builder,)+), $sort>;
            type Reader = CheckedReader<EntriesReader<($($T::Reader,)+)>>;
            crate::owned_view!();

            layout_of_items!($layout: $($at $T),+);

            fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
                let mut values = Self::default();
                Self::read_row_into(reader, row, &mut values)?;
                Ok(values)
            }

            fn read_row_into(reader: &Self::Reader, row: usize, values: &mut Self) -> Result<()> {
                let entries = reader.values.entries(row);
                values.clear();
                for entry in entries.clone() {
                    $(let $name = $T::read_row(&reader.values.members.$at, entry)?;)+
                    values.extend([$entry]);
                }
                if values.len() < entries.len() {
                    return Err(reader.refuse("a set or map cannot hold the same key twice"));
                }
                Ok(())
            }
        }

        without_fields!([$($generics)*] $rust);
    };
}

collection!([T: Encoder] VecDeque<T>, sort: false, list, element = T element 0);
collection!([T: Encoder, const N: usize] SmallVec<[T; N]>, sort: false, list, element = T element 0);
collection!([T: Encoder + Ord] BTreeSet<T>, sort: false, list, element = T element 0);
collection!(
    [T: Encoder + Eq + Hash, S: BuildHasher + Default + Send + Sync + 'static] HashSet<T, S>,
    sort: true, list, element = T element 0
);
collection!(
    [K: Encoder + Ord, V: Encoder] BTreeMap<K, V>,
    sort: false, map, (key, value) = K key 0, V value 1
);
collection!(
    [K: Encoder + Eq + Hash, V: Encoder, S: BuildHasher + Default + Send + Sync + 'static]
    HashMap<K, V, S>,
    sort: true, map, (key, value) = K key 0, V value 1
);

/// Implements [`Encoder`] for a pointer, given how to reach a target that it does not share.
macro_rules! pointer {
    ($pointer:ident, $unshared:expr) => {
        impl<T: Encoder> Encode for $pointer<T> {
            type Owned = Self;

            #[inline]
            fn push_to(&self, builder: &mut T::Builder) {
                T::push_to(self, builder);
            }
        }

        impl<T: Encoder> Encoder for $pointer<T> {
            type Ref = Self;
            type Builder = T::Builder;
            type Reader = T::Reader;
            type View<'a> = T::View<'a>;

            fn layout() -> Result<Layout> {
                T::layout()
            }

            #[inline]
            fn view(reader: &T::Reader, row: usize) -> Result<Self::View<'_>> {
                T::view(reader, row)
            }

            #[inline]
            fn push_view(view: &Self::View<'_>, builder: &mut T::Builder) {
                T::push_view(view, builder);
            }

            #[inline]
            fn read_row(reader: &T::Reader, row: usize) -> Result<Self> {
                T::read_row(reader, row).map(Self::new)
            }

            #[inline]
            fn read_row_into(reader: &T::Reader, row: usize, value: &mut Self) -> Result<()> {
                let unshared: fn(&mut Self) -> Option<&mut T> = $unshared;
                match unshared(value) {
                    Some(target) => T::read_row_into(reader, row, target),
                    None => Self::read_row(reader, row).map(|fresh| *value = fresh),
                }
            }
        }

        impl<T: Typed> Typed for $pointer<T> {
            crate::usual_typed_items!();
            type Fields<K: Kit> = T::Fields<K>;

            fn fields<K: Kit>(kit: K) -> T::Fields<K> {
                T::fields(kit)
            }
        }
    };
}

pointer!(Box, |boxed| Some(boxed));
pointer!(Arc, Arc::get_mut);

//! Tuples of up to twelve members, and `()`.

use firesteel_core::{Result, Schema};

use super::{MemberBuilders, MemberReaders, RecordBuilder};
use crate::{Builder, BuilderOf, Encode, Encoder, Kit, Layout, Member, Reader, Source, Typed};

/// Calls a macro for each size of tuple, with a type's name and a position for each member.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($callback:ident) => {
        $callback!(A 0);
        $callback!(A 0, B 1);
        $callback!(A 0, B 1, C 2);
        $callback!(A 0, B 1, C 2, D 3);
        $callback!(A 0, B 1, C 2, D 3, E 4);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
        $callback!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
    };
}

macro_rules! tuple {
    ($($T:ident $at:tt),*) => {
        #[allow(unused, clippy::unused_unit, reason = "`()` has no members")]
        const _: () = {
            impl<$($T: Encode),*> Encode for ($($T,)*) {
                type Owned = ($($T::Owned,)*);

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn push_to(&self, builder: &mut BuilderOf<Self>) {
                    let members = builder.row();
                    $(self.$at.push_to(&mut members.$at);)*
                }
            }

            impl<$($T: Encoder),*> Encoder for ($($T,)*) {
                type Ref = Self;
                type Builder = RecordBuilder<($($T::Builder,)*)>;
                type Reader = ($($T::Reader,)*);
                type View<'a> = ($($T::View<'a>,)*);

                fn layout() -> Result<Layout> {
                    Layout::tuple(vec![$($T::layout()?),*])
                }

                fn layout_for(schema: &Schema) -> Result<Layout> {
                    Layout::tuple(vec![$(match schema.get($at) {
                        Some(field) => $T::layout_in(&field.data_type)?,
                        None => $T::layout()?,
                    }),*])
                }

                #[inline]
                fn read_row(reader: &Self::Reader, row: usize) -> Result<Self> {
                    Ok(($($T::read_row(&reader.$at, row)?,)*))
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn view(reader: &Self::Reader, row: usize) -> Result<Self::View<'_>> {
                    Ok(($($T::view(&reader.$at, row)?,)*))
                }

                #[inline]
                fn push_view(view: &Self::View<'_>, builder: &mut Self::Builder) {
                    let members = builder.row();
                    $($T::push_view(&view.$at, &mut members.$at);)*
                }

                #[inline]
                fn read_row_into(reader: &Self::Reader, row: usize, value: &mut Self) -> Result<()> {
                    $($T::read_row_into(&reader.$at, row, &mut value.$at)?;)*
                    Ok(())
                }
            }

            impl<$($T: Builder),*> MemberBuilders for ($($T,)*) {
                fn new(parts: &[Member]) -> Self {
                    ($($T::new(&parts[$at].layout),)*)
                }

                #[inline]
                fn each(&mut self, visit: &mut impl FnMut(&mut dyn Builder)) {
                    $(visit(&mut self.$at);)*
                }
            }

            impl<$($T: Reader),*> MemberReaders for ($($T,)*) {
                fn open(parts: &[Source<'_>]) -> Result<Self> {
                    Ok(($($T::new(parts[$at].clone())?,)*))
                }
            }

            impl<$($T: Typed),*> Typed for ($($T,)*) {
                type Bare = Self;
                type Lift<U: Typed> = U;
                type Fields<Z: Kit> = ($($T::Columns<Z>,)*);
                type Columns<Z: Kit> = Self::Fields<Z>;

                fn fields<Z: Kit>(kit: Z) -> Self::Fields<Z> {
                    ($($T::columns(kit.part($at)),)*)
                }

                fn columns<Z: Kit>(kit: Z) -> Self::Fields<Z> {
                    Self::fields(kit)
                }
            }
        };
    };
}

tuple!();
for_each_tuple!(tuple);

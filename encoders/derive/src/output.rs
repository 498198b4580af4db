//! Writes the impls of `Encode` and `Encoder`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, parse_quote};

use crate::field::Field;
use crate::input::{Input, Shape};
use crate::{columns, variants, view};

const MOST_INLINED_FIELDS: usize = 32;

/// The pieces of code that store one shape.
pub struct Codec {
    /// The type of the builder.
    pub builder: TokenStream,
    /// The type of the reader.
    pub reader: TokenStream,
    /// An expression for the layout.
    pub layout: TokenStream,
    /// Statements that add `self` to `builder`.
    pub push: TokenStream,
    /// An expression for the value at `row` of `reader`.
    pub read: TokenStream,
    /// Statements that write that over `value`.
    pub read_into: TokenStream,
}

pub fn expand(input: &Input<'_>) -> TokenStream {
    let generics = bounded(input);
    let codec = match &input.shape {
        Shape::Enum(variants, tag) => variants::codec(variants, tag.as_ref()),
        Shape::Struct(record) => {
            let (codec, pattern) = (record.codec(&quote!(Self)), record.pattern(&quote!(Self)));
            let Codec { push, read_into, .. } = &codec;
            Codec {
                push: quote!(let #pattern = self; #push),
                read_into: quote!(let #pattern = value; #read_into),
                ..codec
            }
        }
    };
    let helpers = helpers(input, &generics, &codec);
    let encoder = encoder(input, &generics, &codec);
    let columns = columns::expand(input, &generics);
    quote! {
        #[allow(unused, non_shorthand_field_patterns, private_bounds, private_interfaces, unreachable_patterns)]
        #[allow(missing_docs, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::firesteel::__encoders;
            #helpers
            #encoder
            #columns
        };
    }
}

/// The type's generics, with what its fields need of them.
fn bounded(input: &Input<'_>) -> Generics {
    let mut generics = input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for syn::TypeParam { ident, .. } in input.generics.type_params() {
        predicates
            .push(parse_quote!(#ident: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    predicates.extend(input.fields().into_iter().flat_map(Field::bounds));
    generics
}

fn encoder(input: &Input<'_>, generics: &Generics, codec: &Codec) -> TokenStream {
    let (ident, Codec { layout, push, read, read_into, .. }) = (input.ident, codec);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let lossy = input.fields().iter().any(|field| field.options.skip).then(|| quote!(.lossy()));
    // Once reading is inlined into a closure's loop, the fields that it ignores cost next to nothing.
    let inline = match input.fields().len() <= MOST_INLINED_FIELDS {
        true => quote!(#[cfg_attr(not(debug_assertions), inline(always))]),
        false => quote!(#[inline]),
    };
    let (view, view_items) = view::expand(input, generics, &inline);
    quote! {
        #view

        #[automatically_derived]
        impl #parameters __encoders::Encode for #ident #arguments #bounds {
            type Owned = Self;

            #[inline]
            fn push_to(&self, __Builder(builder, _): &mut __Builder #arguments) {
                #push
            }
        }

        #[automatically_derived]
        impl #parameters __encoders::Encoder for #ident #arguments #bounds {
            type Ref = Self;
            type Builder = __Builder #arguments;
            type Reader = __Reader #arguments;
            #view_items

            fn layout() -> __encoders::Result<__encoders::Layout> {
                ::core::result::Result::Ok(#layout #lossy)
            }

            #inline
            fn read_row(__Reader(reader, _): &Self::Reader, row: usize) -> __encoders::Result<Self> {
                ::core::result::Result::Ok(#read)
            }

            #inline
            fn read_row_into(
                __Reader(reader, _): &Self::Reader,
                row: usize,
                value: &mut Self,
            ) -> __encoders::Result<()> {
                #read_into
                ::core::result::Result::Ok(())
            }
        }
    }
}

/// Newtypes around the builder and the reader, since a public impl may not name private types.
fn helpers(input: &Input<'_>, generics: &Generics, codec: &Codec) -> TokenStream {
    let (ident, Codec { builder, reader, .. }) = (input.ident, codec);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let marker = quote!(::core::marker::PhantomData<fn() -> #ident #arguments>);
    quote! {
        pub struct __Builder #parameters (#builder, #marker) #bounds;
        pub struct __Reader #parameters (#reader, #marker) #bounds;

        impl #parameters __encoders::Builder for __Builder #arguments #bounds {
            fn new(layout: &__encoders::Layout) -> Self {
                Self(__encoders::Builder::new(layout), ::core::marker::PhantomData)
            }

            fn reserve(&mut self, rows: usize) {
                __encoders::Builder::reserve(&mut self.0, rows);
            }

            #[inline]
            fn push_blank(&mut self) {
                __encoders::Builder::push_blank(&mut self.0);
            }

            fn finish(
                &mut self,
                nulls: ::core::option::Option<__encoders::types::NullBuffer>,
            ) -> __encoders::Result<__encoders::types::ArrayRef> {
                __encoders::Builder::finish(&mut self.0, nulls)
            }
        }

        impl #parameters __encoders::Reader for __Reader #arguments #bounds {
            fn new(source: __encoders::Source<'_>) -> __encoders::Result<Self> {
                let reader = __encoders::Reader::new(source)?;
                ::core::result::Result::Ok(Self(reader, ::core::marker::PhantomData))
            }
        }
    }
}

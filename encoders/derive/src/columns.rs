//! Writes the impl of `Typed`, and the struct that has a column for each field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, parse_quote};

use crate::input::{Input, Shape};
use crate::record::Record;
use crate::twin::twin;

pub fn expand(input: &Input<'_>, generics: &Generics) -> TokenStream {
    let ident = input.ident;
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (definition, fields, value) = match &input.shape {
        Shape::Struct(record) => columns(record, &quote!(#ident #arguments), generics),
        Shape::Enum(..) => {
            let marker = quote!(impl #parameters __encoders::Enum for #ident #arguments #bounds {});
            (marker, quote!(()), quote!())
        }
    };
    quote! {
        #definition

        #[automatically_derived]
        impl #parameters __encoders::Typed for #ident #arguments #bounds {
            __encoders::usual_typed_items!();
            type Fields<__Kit: __encoders::Kit> = #fields;

            fn fields<__Kit: __encoders::Kit>(kit: __Kit) -> Self::Fields<__Kit> {
                #value
            }
        }
    }
}

/// The definition of the struct of columns, its type, and an expression that makes one.
fn columns(
    record: &Record<'_>,
    owner: &TokenStream,
    generics: &Generics,
) -> (TokenStream, TokenStream, TokenStream) {
    let mut generics = generics.clone();
    generics.params.insert(0, parse_quote!(__Kit: __encoders::Kit));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let fields = record.stored().enumerate().map(|(part, field)| {
        let stored = field.stored_type();
        let part = record.newtype_field().is_none().then(|| quote!(.part(#part)));
        (quote!(__Kit::Column<#stored>), quote!(kit #part.column::<#stored>()))
    });
    let (body, value) = twin(record, fields, &quote!(fn(__Kit) -> #owner), bounds);
    let definition = quote! {
        pub struct __Columns #parameters #body

        impl #parameters ::core::marker::Copy for __Columns #arguments #bounds {}

        impl #parameters ::core::clone::Clone for __Columns #arguments #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }
    };
    (definition, quote!(__Columns #arguments), quote!(__Columns #value))
}

//! Writes a struct's view, which has a view of each stored field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, parse_quote};

use crate::input::{Input, Shape};
use crate::twin::twin;

/// The definition of the view, and its items in the impl of `Encoder`. An enum or a newtype is its
/// own view, so that it can be matched and compared.
pub fn expand(
    input: &Input<'_>,
    generics: &Generics,
    inline: &TokenStream,
) -> (TokenStream, TokenStream) {
    let record = match &input.shape {
        Shape::Struct(record) if record.newtype_field().is_none() => record,
        _ => return (quote!(), quote!(__encoders::owned_view!();)),
    };
    let (ident, visibility, (_, arguments, _)) =
        (input.ident, input.visibility, generics.split_for_impl());
    let owner = quote!(#ident #arguments);
    let mut generics = generics.clone();
    generics.params.insert(0, parse_quote!('__a));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    let places = record.places(&quote!(reader)).into_iter().zip(record.places(&quote!(members)));
    let (mut fields, mut pushes) = (Vec::new(), Vec::new());
    for (field, (reader, builder)) in record.fields.iter().zip(places) {
        let (member, stored) = (&field.member, field.stored_type());
        let encoder = quote!(<#stored as __encoders::Encoder>);
        let (reader, builder) = match field.options.with {
            _ if field.options.skip => continue,
            Some(_) => (quote!(#reader.stored()), quote!(#builder.stored())),
            None => (quote!(&#reader), quote!(&mut #builder)),
        };
        fields.push((quote!(#encoder::View<'__a>), quote!(#encoder::view(#reader, row)?)));
        pushes.push(quote!(#encoder::push_view(&view.#member, #builder);));
    }
    let (body, value) =
        twin(record, fields.into_iter(), &quote!((&'__a (), fn() -> #owner)), bounds);

    let definition = quote! {
        #visibility struct __View #parameters #body

        impl #parameters __encoders::Encode for __View #arguments #bounds {
            type Owned = #owner;

            #[inline]
            fn push_to(&self, builder: &mut __encoders::BuilderOf<Self>) {
                <#owner as __encoders::Encoder>::push_view(self, builder);
            }
        }
    };
    let items = quote! {
        type View<'__a> = __View #arguments;

        #inline
        fn view(__Reader(reader, _): &Self::Reader, row: usize) -> __encoders::Result<Self::View<'_>> {
            ::core::result::Result::Ok(__View #value)
        }

        #[inline]
        fn push_view(view: &Self::View<'_>, __Builder(builder, _): &mut Self::Builder) {
            let members = builder.row();
            #(#pushes)*
        }
    };
    (definition, items)
}

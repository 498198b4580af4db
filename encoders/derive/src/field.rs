//! How one field is stored: by its own encoder, or through an adapter.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Member, Type, Visibility, WherePredicate, parse_quote_spanned};

use crate::attributes::Attributes;

pub struct Field<'a> {
    pub member: Member,
    /// The variable that a pattern binds it to.
    pub binding: Ident,
    /// The name of its column.
    pub name: String,
    pub ty: &'a Type,
    pub visibility: &'a Visibility,
    pub options: Attributes,
}

impl Field<'_> {
    /// What its type must be able to do. Said once for each field, a failure points at the field.
    pub fn bounds(&self) -> Vec<WherePredicate> {
        let (ty, options) = (self.ty, &self.options);
        let mut bounds = match &options.with {
            _ if options.skip => vec![],
            Some(with) => {
                vec![parse_quote_spanned!(with.span()=> #with: __encoders::types::Adapter<#ty>)]
            }
            None => vec![parse_quote_spanned!(ty.span()=> #ty: __encoders::Typed)],
        };
        if options.default.as_ref().map_or(options.skip, Option::is_none) {
            bounds.push(parse_quote_spanned!(ty.span()=> #ty: ::core::default::Default));
        }
        bounds
    }

    /// The type that is stored for it.
    pub fn stored_type(&self) -> TokenStream {
        let ty = self.ty;
        match &self.options.with {
            Some(with) => quote!(<#with as __encoders::types::Adapter<#ty>>::Stored),
            None => quote!(#ty),
        }
    }

    pub fn builder_type(&self) -> TokenStream {
        self.helper_type(quote!(Builder), quote!(CheckedBuilder))
    }

    pub fn reader_type(&self) -> TokenStream {
        self.helper_type(quote!(Reader), quote!(CheckedReader))
    }

    fn helper_type(&self, helper: TokenStream, checked: TokenStream) -> TokenStream {
        let stored = self.stored_type();
        let plain = quote!(<#stored as __encoders::Encoder>::#helper);
        if self.options.with.is_some() {
            quote!(__encoders::types::#checked<#plain>)
        } else {
            plain
        }
    }

    pub fn layout(&self) -> TokenStream {
        let ty = self.ty;
        match &self.options.with {
            Some(with) => quote!(<#with as __encoders::types::Adapter<#ty>>::layout()?),
            None => quote!(<#ty as __encoders::Encoder>::layout()?),
        }
    }

    /// Its description as a member of a struct.
    pub fn member_layout(&self) -> TokenStream {
        let (name, layout, ty) = (&self.name, self.layout(), self.ty);
        let member = quote!(__encoders::Member::new(#name, #layout));
        if self.options.flatten {
            return quote!(#member.flattened());
        }
        if self.options.default.is_none() {
            return member;
        }
        let (binding, default) = (&self.binding, self.default());
        let (builder, push) = (self.builder_type(), self.push(&quote!(*builder)));
        quote! {
            #member.with_default(|builder: &mut #builder| {
                let #binding: &#ty = &#default;
                #push
            })?
        }
    }

    /// Adds the borrowed value in its binding to the builder at the place `builder`.
    pub fn push(&self, builder: &TokenStream) -> TokenStream {
        let (ty, binding) = (self.ty, &self.binding);
        match &self.options.with {
            Some(with) => quote!((#builder).store::<#ty, #with>(#binding);),
            None => quote!(<#ty as __encoders::Encode>::push_to(#binding, &mut #builder);),
        }
    }

    /// Its value at `row` of the reader at the place `reader`.
    pub fn read(&self, reader: &TokenStream) -> TokenStream {
        let ty = self.ty;
        match &self.options.with {
            _ if self.options.skip => self.default(),
            Some(with) => quote!((#reader).load::<#ty, #with>(row)?),
            None => quote!(<#ty as __encoders::Encoder>::read_row(&#reader, row)?),
        }
    }

    /// As `read`, into the value that its binding borrows.
    pub fn read_into(&self, reader: &TokenStream) -> TokenStream {
        let (ty, binding) = (self.ty, &self.binding);
        if self.options.skip || self.options.with.is_some() {
            let value = self.read(reader);
            return quote!(*#binding = #value;);
        }
        quote!(<#ty as __encoders::Encoder>::read_row_into(&#reader, row, #binding)?;)
    }

    fn default(&self) -> TokenStream {
        match &self.options.default {
            Some(Some(function)) => quote_spanned!(function.span()=> #function()),
            _ => quote!(::core::default::Default::default()),
        }
    }
}

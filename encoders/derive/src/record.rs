//! How the fields of a struct or of one variant are stored together.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Index, Member};

use crate::field::Field;
use crate::output::Codec;

/// The most members that a tuple of builders or readers has.
pub const FULL_TUPLE: usize = 12;

pub struct Record<'a> {
    pub fields: Vec<Field<'a>>,
}

impl<'a> Record<'a> {
    /// The fields that are not skipped.
    pub fn stored(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| !field.options.skip)
    }

    /// The only stored field of a tuple struct, which is then stored as that field is.
    pub fn newtype_field(&self) -> Option<&Field<'a>> {
        let mut stored = self.stored();
        stored
            .next()
            .filter(|only| matches!(only.member, Member::Unnamed(_)) && stored.next().is_none())
    }

    /// The pattern that binds each field of the struct or variant at `path`.
    pub fn pattern(&self, path: &TokenStream) -> TokenStream {
        let bindings =
            self.fields.iter().map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!(#path { #(#bindings),* })
    }

    /// The code for the struct or variant at `path`. That of `push` and `read_into` expects
    /// [`pattern`](Self::pattern) to have been matched.
    pub fn codec(&self, path: &TokenStream) -> Codec {
        let readers = self.places(&quote!(reader));
        let fields = || self.fields.iter().zip(&readers);
        let members = self.fields.iter().map(|field| &field.member);
        let values = fields().map(|(field, reader)| field.read(reader));
        let read = quote!(#path { #(#members: #values),* });
        let read_into = fields().map(|(field, reader)| field.read_into(reader)).collect();

        if let Some(field) = self.newtype_field() {
            let (builder, reader) = (field.builder_type(), field.reader_type());
            let (layout, push) = (field.layout(), field.push(&quote!(*builder)));
            return Codec { builder, reader, layout, push, read, read_into };
        }
        let builders = chain(&self.stored().map(Field::builder_type).collect::<Vec<_>>());
        let layouts = self.stored().map(Field::member_layout);
        let pushes = (self.fields.iter().zip(self.places(&quote!(members))))
            .filter(|(field, _)| !field.options.skip)
            .map(|(field, builder)| field.push(&builder));
        Codec {
            builder: quote!(__encoders::types::RecordBuilder<#builders>),
            reader: chain(&self.stored().map(Field::reader_type).collect::<Vec<_>>()),
            layout: quote!(__encoders::Layout::record(::std::vec![#(#layouts),*])?),
            push: quote!(let members = builder.row(); #(#pushes)*),
            read,
            read_into,
        }
    }

    /// Where the builder or reader of each field is in `all`. That of a skipped one means nothing.
    pub fn places(&self, all: &TokenStream) -> Vec<TokenStream> {
        if self.newtype_field().is_some() {
            return vec![quote!(*#all); self.fields.len()];
        }
        let (count, mut next) = (self.stored().count(), 0);
        let mut advance = |field: &Field<'_>| {
            let at = next;
            next += usize::from(!field.options.skip);
            place(all, at, count)
        };
        self.fields.iter().map(&mut advance).collect()
    }
}

/// The type that holds one of each of `types`: a tuple, or a chain of them.
pub fn chain(types: &[TokenStream]) -> TokenStream {
    if types.len() <= FULL_TUPLE {
        return quote!((#(#types,)*));
    }
    let (first, rest) = (chain(&types[..FULL_TUPLE]), chain(&types[FULL_TUPLE..]));
    quote!(__encoders::types::Chain<#first, #rest>)
}

/// Member `at` of `all`, which is a [`chain`] of `count`.
pub fn place(all: &TokenStream, at: usize, count: usize) -> TokenStream {
    let index = Index::from(at);
    match at.checked_sub(FULL_TUPLE) {
        _ if count <= FULL_TUPLE => quote!(#all.#index),
        None => quote!(#all.0.#index),
        Some(at) => place(&quote!(#all.1), at, count - FULL_TUPLE),
    }
}

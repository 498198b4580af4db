//! The macros `Encoder` and `view!`. Use them through the `firesteel` crate.
//!
//! The derive only composes the encoders of the fields: `input` reads and checks the type, `field`,
//! `record` and `variants` say how each shape is stored, and `output` writes the impls. `closure`
//! is the macro `view!`.

mod attributes;
mod closure;
mod columns;
mod field;
mod input;
mod output;
mod record;
mod twin;
mod variants;
mod view;

use proc_macro::TokenStream;
use syn::{DeriveInput, ExprClosure, parse_macro_input};

/// Lets a struct or an enum be a row of a dataset, or part of one, and gives it typed columns.
///
/// | `#[encoder(..)]` | on | effect |
/// | --- | --- | --- |
/// | `rename = "name"` | field, variant | Stores it under that name. |
/// | `rename_all = "camelCase"` | struct, enum, variant | Renames all that it holds. The styles are serde's. |
/// | `tag = "type"` | enum | Stores the variant's name under that name, beside the fields of all variants. |
/// | `skip` | field | Does not store it, and reads it as its default. |
/// | `default`, `default = function` | field | Fills in a missing column, and nulls that the type cannot hold. |
/// | `flatten` | field | Stores the columns of this struct or enum in its place. |
/// | `with = Adapter` | field | Stores it as the `Adapter` says. |
#[proc_macro_derive(Encoder, attributes(encoder))]
pub fn derive_encoder(tokens: TokenStream) -> TokenStream {
    let tokens = parse_macro_input!(tokens as DeriveInput);
    let expanded = input::Input::parse(&tokens).map(|input| output::expand(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The macro finds the fields by reading the closure's text.
#[proc_macro]
pub fn view(tokens: TokenStream) -> TokenStream {
    let closure = parse_macro_input!(tokens as ExprClosure);
    closure::expand(&closure).unwrap_or_else(syn::Error::into_compile_error).into()
}

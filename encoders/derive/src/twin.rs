//! Writes a struct with the fields of the user's, but of other types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Member, WhereClause};

use crate::record::Record;

/// What follows the name and parameters in such a struct's definition, and what follows its name in
/// an expression. `fields` has the type and the value of each stored field. `marker` is a type that
/// uses all the parameters.
pub fn twin(
    record: &Record<'_>,
    mut fields: impl Iterator<Item = (TokenStream, TokenStream)>,
    marker: &TokenStream,
    bounds: Option<&WhereClause>,
) -> (TokenStream, TokenStream) {
    let (mut declarations, mut values) = (Vec::new(), Vec::new());
    for field in &record.fields {
        let (member, visibility) = (&field.member, field.visibility);
        let label = matches!(member, Member::Named(_)).then(|| quote!(#member:));
        if field.options.skip {
            // Later fields of a tuple struct keep their numbers.
            declarations.extend(label.is_none().then(|| quote!(())));
            values.extend(label.is_none().then(|| quote!(())));
        } else if let Some((ty, value)) = fields.next() {
            declarations.push(quote!(#visibility #label #ty));
            values.push(quote!(#label #value));
        }
    }
    let phantom = quote!(::core::marker::PhantomData);
    if record.fields.iter().any(|field| matches!(field.member, Member::Unnamed(_))) {
        (quote!((#(#declarations,)* #phantom<#marker>) #bounds;), quote!((#(#values,)* #phantom)))
    } else {
        (
            quote!(#bounds { #(#declarations,)* __row: #phantom<#marker> }),
            quote!({ #(#values,)* __row: #phantom }),
        )
    }
}

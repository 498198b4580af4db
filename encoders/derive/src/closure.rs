//! `view!`: splits a closure into the typed columns that it uses and a function of their views.
//!
//! `|l| l.price > least` becomes about this, where `step` comes from the method that takes it:
//!
//! ```text
//! |l, step| step.closure((l.price,), |(view,), out| { let l = Fields { price: view }; out.put(l.price > least) })
//! ```
//!
//! The body sees nothing but the fields that were found, so a use that is missed does not compile.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Expr, ExprClosure, Ident, Index, Member, Pat, Result, ReturnType, Stmt};

use crate::record::FULL_TUPLE;

const PARAMETER: &str = "`view!` takes one row, by a name with no type or as a tuple of names";

pub fn expand(closure: &ExprClosure) -> Result<TokenStream> {
    let [pattern] = Vec::from_iter(&closure.inputs)[..] else {
        return Err(Error::new_spanned(closure, PARAMETER));
    };
    let mut names = Vec::new();
    bound_names(pattern, &mut names)?;
    let (step, computed) = (private("step"), private("computed"));
    let function = |body: TokenStream| function(closure, &names, &body);

    let columns = match (without_braces(&closure.body), &closure.output) {
        // A field that is only passed on stays the column that it is, dictionary and all.
        (Expr::Tuple(tuple), ReturnType::Default)
            if tuple.elems.iter().any(|item| is_column(item, &names)) =>
        {
            let mut others = Vec::new();
            let items = Vec::from_iter(tuple.elems.iter().map(|item| {
                if is_column(item, &names) {
                    return quote!(#item);
                }
                others.push(item);
                let position = Index::from(others.len() - 1);
                quote!(#computed.#position)
            }));
            let others = (!others.is_empty()).then(|| function(quote!((#(#others,)*))));
            let others = others.into_iter();
            quote!({ #(let #computed = #others;)* (#(#items,)*) })
        }
        (field, ReturnType::Default) if is_column(field, &names) => {
            let function = function(field.to_token_stream());
            quote!(#step.field(#field, |#step| #function))
        }
        _ => function(closure.body.to_token_stream()),
    };
    Ok(quote!(|#pattern, #step| #columns))
}

/// A name that the user's code cannot see.
fn private(name: &str) -> Ident {
    Ident::new(&format!("_{name}"), Span::mixed_site())
}

fn bound_names<'a>(pattern: &'a Pat, names: &mut Vec<&'a Ident>) -> Result<()> {
    match pattern {
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
            names.push(&name.ident)
        }
        Pat::Tuple(tuple) => tuple.elems.iter().try_for_each(|it| bound_names(it, names))?,
        Pat::Wild(_) | Pat::Rest(_) => {}
        other => return Err(Error::new_spanned(other, PARAMETER)),
    }
    Ok(())
}

fn without_braces(body: &Expr) -> &Expr {
    match body {
        Expr::Block(block) if block.label.is_none() => match &block.block.stmts[..] {
            [Stmt::Expr(only, None)] => only,
            _ => body,
        },
        _ => body,
    }
}

/// Whether `item` is one of `names`, or a field of one.
fn is_column(item: &Expr, names: &[&Ident]) -> bool {
    let base = if let Expr::Field(field) = item { &*field.base } else { item };
    matches!(base, Expr::Path(path) if names.iter().any(|name| path.path.is_ident(*name)))
}

/// The call that gives the step the columns that `body` uses, and `body` as a function of their views.
fn function(closure: &ExprClosure, names: &[&Ident], body: &TokenStream) -> TokenStream {
    let (mut columns, mut views, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
    let mut view_of = |column: TokenStream| {
        let view = private(&format!("view{}", views.len())).into_token_stream();
        columns.push(column);
        views.push(view.clone());
        view
    };
    for name in names {
        let mut fields = Vec::new();
        let value = if !uses_only_fields(body.clone(), name, &mut fields) {
            view_of(quote!(#name))
        } else if fields.is_empty() {
            continue;
        } else {
            let views = Vec::from_iter(fields.iter().map(|field| view_of(quote!(#name.#field))));
            with_fields(&fields, &views)
        };
        bindings.push(quote!(#[allow(unused_variables)] let #name = #value;));
    }
    // The step knows by the constant that it must call this function for each row.
    if columns.is_empty() {
        columns.push(quote!(::firesteel::typed::Col::constant(true)));
        views.push(quote!(_));
    }
    let (columns, views, step, out) =
        (tuple(&columns), tuple(&views), private("step"), private("out"));
    let ExprClosure { capture, output, .. } = closure;
    // The inner closure is what `return` and `?` leave.
    quote!(#step.closure(#columns, #capture |#views, #out| { #(#bindings)* #out.put((|| #output #body)()) }))
}

/// A tuple, or tuples within one if they are too many.
fn tuple(items: &[TokenStream]) -> TokenStream {
    if items.len() <= FULL_TUPLE {
        return quote!((#(#items,)*));
    }
    tuple(&Vec::from_iter(items.chunks(FULL_TUPLE).map(tuple)))
}

/// A value that has just these fields.
fn with_fields(fields: &[Member], values: &[TokenStream]) -> TokenStream {
    let number =
        |field: &Member| if let Member::Unnamed(at) = field { Some(at.index) } else { None };
    if let Some(last) = fields.iter().filter_map(number).max() {
        let value = |at| fields.iter().position(|it| number(it) == Some(at)).map(|it| &values[it]);
        let items = (0..=last).map(|at| value(at).cloned().unwrap_or_else(|| quote!(())));
        return quote!((#(#items,)*));
    }
    let types = Vec::from_iter((0..fields.len()).map(|at| format_ident!("T{at}")));
    quote!({
        #[allow(non_snake_case, dead_code)]
        struct Fields<#(#types),*> { #(#fields: #types),* }
        Fields { #(#fields: #values),* }
    })
}

/// Whether each use of `name` is that of a field, which is then among `fields`. It goes by tokens,
/// so as to see into macros.
fn uses_only_fields(tokens: TokenStream, name: &Ident, fields: &mut Vec<Member>) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().all(|(at, token)| match token {
        TokenTree::Group(group) => uses_only_fields(group.stream(), name, fields),
        // A format string may name it.
        TokenTree::Literal(text) => {
            let (text, name) = (text.to_string(), name.unraw());
            !text.contains(&format!("{{{name}}}")) && !text.contains(&format!("{{{name}:"))
        }
        TokenTree::Ident(ident) if ident == name && !ends_in_dot(&tokens[..at]) => {
            let Some(field) = leading_field(&tokens[at + 1..]) else { return false };
            fields.extend((!fields.contains(&field)).then_some(field));
            true
        }
        _ => true,
    })
}

/// Whether `tokens` end in the dot of a field or a method, and not in those of a range.
fn ends_in_dot(tokens: &[TokenTree]) -> bool {
    tokens.iter().rev().take_while(|token| is_punctuation(token, '.')).count() == 1
}

/// The field, if `tokens` start with a dot and one, and not with the call of a method.
fn leading_field(tokens: &[TokenTree]) -> Option<Member> {
    let [dot, field, rest @ ..] = tokens else { return None };
    let is_call = match rest {
        [TokenTree::Group(group), ..] => group.delimiter() == proc_macro2::Delimiter::Parenthesis,
        [first, second, ..] => is_punctuation(first, ':') && is_punctuation(second, ':'),
        _ => false,
    };
    match field {
        _ if is_call || !is_punctuation(dot, '.') => None,
        TokenTree::Ident(field) => Some(Member::Named(field.clone())),
        // In `row.0.1`, the numbers are one token.
        TokenTree::Literal(numbers) => {
            let index = numbers.to_string().split('.').next()?.parse().ok()?;
            Some(Member::Unnamed(Index { index, span: numbers.span() }))
        }
        _ => None,
    }
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}

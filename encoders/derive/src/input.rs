//! The type that an encoder is derived for, checked.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::spanned::Spanned;
use syn::{
    Data, DataEnum, DeriveInput, Error, Fields, Generics, Ident, LitStr, Member, Result, Visibility,
};

use crate::attributes::{Attributes, Style};
use crate::field::Field;
use crate::record::Record;
use crate::variants::Variant;

/// A struct or an enum.
pub struct Input<'a> {
    pub ident: &'a Ident,
    pub visibility: &'a Visibility,
    pub generics: &'a Generics,
    pub shape: Shape<'a>,
}

pub enum Shape<'a> {
    Struct(Record<'a>),
    /// The variants, and the name of the tag if that stands beside their fields.
    Enum(Vec<Variant<'a>>, Option<LitStr>),
}

impl<'a> Input<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            let problem =
                "a row must own its data: use `String` for `&str`, and `Vec<T>` for `&[T]`";
            return Err(Error::new_spanned(lifetime, problem));
        }
        let is_enum = matches!(input.data, Data::Enum(_));
        let allowed: &[_] = if is_enum { &["rename_all", "tag"] } else { &["rename_all"] };
        let Attributes { rename_all: style, tag, .. } = Attributes::parse(&input.attrs, allowed)?;
        let ident = &input.ident;
        let shape = match &input.data {
            Data::Struct(data) => Shape::Struct(record(&data.fields, style, ident)?),
            Data::Enum(data) => Shape::Enum(variants(data, style, ident)?, tag),
            Data::Union(_) => {
                return Err(Error::new(ident.span(), "a union cannot be stored; use an enum"));
            }
        };
        Ok(Self { ident, visibility: &input.vis, generics: &input.generics, shape })
    }

    /// The fields of the struct, or of all the variants.
    pub fn fields(&self) -> Vec<&Field<'a>> {
        match &self.shape {
            Shape::Struct(record) => record.fields.iter().collect(),
            Shape::Enum(variants, _) => variants.iter().flat_map(|v| &v.record.fields).collect(),
        }
    }
}

fn variants<'a>(
    data: &'a DataEnum,
    style: Option<Style>,
    owner: &Ident,
) -> Result<Vec<Variant<'a>>> {
    if data.variants.is_empty() {
        return Err(Error::new(owner.span(), "an enum without variants has no values to store"));
    }
    let mut variants = Vec::new();
    for variant in &data.variants {
        let options = Attributes::parse(&variant.attrs, &["rename", "rename_all"])?;
        let record = record(&variant.fields, options.rename_all, owner)?;
        variants.push(Variant {
            ident: &variant.ident,
            name: options.name(&variant.ident, style),
            record,
        });
    }
    // Only the name of a variant with data is that of a column, where letter case does not count.
    let key = |v: &Variant<'_>| (v.name.clone(), v.ident.span());
    distinct(variants.iter().map(key))?;
    distinct(
        variants
            .iter()
            .filter(|v| v.has_payload())
            .map(key)
            .map(|(name, at)| (name.to_lowercase(), at)),
    )?;
    Ok(variants)
}

fn record<'a>(fields: &'a Fields, style: Option<Style>, owner: &Ident) -> Result<Record<'a>> {
    let fields = fields.iter().zip(fields.members()).enumerate();
    let fields = fields.map(|(at, (syntax, member))| field(syntax, member, at, style, owner));
    let record = Record { fields: fields.collect::<Result<_>>()? };
    let named = record.stored().filter(|field| !field.options.flatten);
    distinct(named.map(|field| (field.name.to_lowercase(), field.member.span())))?;
    if let Some(Field { options, ty, .. }) = record.newtype_field()
        && (options.rename.is_some() || options.default.is_some() || options.flatten)
    {
        let problem = "a newtype is stored as its field, so only `with` applies here";
        return Err(Error::new_spanned(ty, problem));
    }
    Ok(record)
}

fn field<'a>(
    syntax: &'a syn::Field,
    member: Member,
    at: usize,
    style: Option<Style>,
    owner: &Ident,
) -> Result<Field<'a>> {
    let options =
        Attributes::parse(&syntax.attrs, &["rename", "skip", "default", "flatten", "with"])?;
    let refuse = |problem| Err(Error::new_spanned(&syntax.ty, problem));
    if options.skip && (options.rename.is_some() || options.flatten || options.with.is_some()) {
        return refuse("a skipped field is not stored, so only `default` goes with `skip`");
    }
    if options.flatten && (options.rename.is_some() || options.default.is_some()) {
        return refuse("a flattened field has no column of its own to rename or fill in");
    }
    if !options.skip && options.with.is_none() && mentions(syntax.ty.to_token_stream(), owner) {
        return refuse("a type that holds itself has no fixed columns; store ids, or use `with`");
    }
    let name = match &syntax.ident {
        Some(ident) => options.name(ident, style),
        None => options.name(&format_ident!("_{}", at + 1), None),
    };
    let binding = format_ident!("field_{at}");
    Ok(Field { member, binding, name, ty: &syntax.ty, visibility: &syntax.vis, options })
}

/// Whether a type names `owner` itself, and not something of that name in another module.
fn mentions(tokens: TokenStream, owner: &Ident) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_colon = |token: Option<&TokenTree>| matches!(token, Some(TokenTree::Punct(p)) if p.as_char() == ':');
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => mentions(group.stream(), owner),
        TokenTree::Ident(ident) if ident == owner || ident == "Self" => {
            !is_colon(tokens[..at].last()) && !is_colon(tokens.get(at + 1))
        }
        _ => false,
    })
}

fn distinct(names: impl Iterator<Item = (String, Span)>) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, span) in names {
        if !seen.insert(name.clone()) {
            return Err(Error::new(span, format!("the name `{name}` is taken; use `rename`")));
        }
    }
    Ok(())
}

//! The scalar functions, a module for each family.

mod arithmetic;
mod branch;
mod collection;
mod conditional;
mod conversion;
mod datetime;
mod json;
mod lambda;
mod predicate;
mod string;

pub(crate) use self::json::json_tuple;
use crate::Family;

pub(crate) const FAMILIES: &[Family] = &[
    arithmetic::FAMILY,
    predicate::FAMILY,
    conditional::FAMILY,
    conversion::FAMILY,
    string::STRINGS,
    string::PATTERNS,
    string::FORMATS,
    datetime::FAMILY,
    collection::ARRAYS,
    collection::MAPS,
    collection::STRUCTS,
    lambda::FAMILY,
    json::FAMILY,
];

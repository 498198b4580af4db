//! The scalar functions, a module for each family.

pub(crate) mod arithmetic;
mod bitwise;
mod checks;
mod collection;
mod conditional;
mod conversion;
mod datetime;
pub(crate) mod hash;
mod json;
mod lambda;
mod math;
mod md5_lanes;
mod predicate;
mod random;
mod string;
mod switch;
mod url;

pub(crate) use self::json::json_tuple;
use crate::Family;

pub(crate) const FAMILIES: &[Family] = &[
    arithmetic::FAMILY,
    predicate::FAMILY,
    conditional::FAMILY,
    conversion::FAMILY,
    math::FAMILY,
    bitwise::FAMILY,
    random::FAMILY,
    string::STRINGS,
    string::PATTERNS,
    string::FORMATS,
    hash::FAMILY,
    url::FAMILY,
    datetime::FAMILY,
    collection::ARRAYS,
    collection::MAPS,
    collection::STRUCTS,
    lambda::FAMILY,
    json::FAMILY,
    checks::FAMILY,
];

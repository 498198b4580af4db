//! The functions on arrays, maps and structs.

mod access;
mod build;
mod maps;
mod reshape;
mod search;
mod sequence;
mod sets;
mod structs;
mod text_map;

pub(crate) use build::zipped;
pub(crate) use reshape::{concat, reverse, sort};

use crate::Family;

pub(super) const ARRAYS: Family = Family {
    title: "Array",
    define: || {
        let parts = [
            build::define,
            sequence::define,
            access::define,
            search::define,
            reshape::define,
            sets::define,
        ];
        parts.into_iter().flat_map(|define| define()).collect()
    },
};
pub(super) const MAPS: Family = Family { title: "Map", define: maps::define };
pub(super) const STRUCTS: Family = Family { title: "Struct", define: structs::define };

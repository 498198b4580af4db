use std::sync::{Arc, LazyLock};

use ahash::AHashMap;

use crate::{Family, Function, aggregate, generator, scalar, window};

/// The title of a family, and its functions.
type Section = (&'static str, Vec<Arc<Function>>);

/// The built-in function with this lower-case name or alias.
pub fn builtin(name: &str) -> Option<&'static Arc<Function>> {
    static BY_NAME: LazyLock<AHashMap<&str, &Arc<Function>>> = LazyLock::new(|| {
        let functions = builtins().iter().flat_map(|(_, functions)| functions);
        let named = functions.flat_map(|function| {
            let names = function.aliases.iter().copied().chain([&*function.name]);
            names.map(move |name| (name, function))
        });
        named.collect()
    });
    BY_NAME.get(name).copied()
}

/// Every built-in function, under the title of its family.
pub fn builtins() -> &'static [Section] {
    static FAMILIES: LazyLock<Vec<Section>> = LazyLock::new(|| {
        let others = [aggregate::FAMILY, window::FAMILY, generator::FAMILY];
        let define =
            |Family { title, define }| (title, define().into_iter().map(Arc::new).collect());
        scalar::FAMILIES.iter().copied().chain(others).map(define).collect()
    });
    &FAMILIES
}

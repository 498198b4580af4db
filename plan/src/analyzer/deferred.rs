//! Steps that are expanded once the schemas of their inputs are known.

use ahash::AHashMap;
use firesteel_core::Result;

use super::occurrences::Occurrences;
use super::{Analyzer, Rows, try_map};
use crate::unresolved::{Deferred, Relation};

/// Each deferred step is expanded once a query. All its uses then have the same tables, functions
/// and closures, which is how the optimizer knows them for copies.
#[derive(Default)]
pub(super) struct Expansions {
    by_step: AHashMap<usize, Expansion>,
    /// The rows that an input of an expansion stands for in its current use.
    inputs: AHashMap<usize, Rows>,
}

#[derive(Clone)]
struct Expansion {
    /// Keeps its address from being used again.
    _step: Relation,
    inputs: Vec<Relation>,
    relation: Relation,
}

impl Analyzer<'_> {
    pub(super) fn deferred(
        self,
        whole: &Relation,
        inputs: &[Relation],
        step: &dyn Deferred,
    ) -> Result<Rows> {
        let rows = try_map(inputs, |input| self.relation(input))?;
        // Only the inputs that the expansion uses are below it.
        let below = self.work.occurrences.borrow_mut().inputs.split_off(self.first_input);
        let note = |inputs: &[Relation]| {
            let inputs = inputs.iter().map(Relation::address).zip(below);
            self.work.occurrences.borrow_mut().expanded.extend(inputs);
        };
        let known = self.work.expansions.borrow().by_step.get(&whole.address()).cloned();
        if let Some(Expansion { inputs, relation, .. }) = known {
            note(&inputs);
            let inputs = inputs.iter().map(Relation::address).zip(rows);
            self.work.expansions.borrow_mut().inputs.extend(inputs);
            return self.relation(&relation);
        }
        let schemas: Vec<_> = rows.iter().map(|rows| rows.scope.schema()).collect();
        let inputs: Vec<_> = rows.into_iter().map(Rows::into_relation).collect();
        note(&inputs);
        let relation = step.expand(inputs.clone(), &schemas)?;
        let expansion = Expansion { _step: whole.clone(), inputs, relation: relation.clone() };
        self.work.expansions.borrow_mut().by_step.insert(whole.address(), expansion);
        self.relation(&relation)
    }

    /// The rows of an expansion's `input`, which were `first` in the step's first use.
    pub(super) fn deferred_input(self, input: &Relation, first: &Rows) -> Rows {
        let Occurrences { inputs, expanded, .. } = &mut *self.work.occurrences.borrow_mut();
        inputs.extend(expanded.get(&input.address()));
        self.work.expansions.borrow().inputs.get(&input.address()).unwrap_or(first).clone()
    }
}

impl Relation {
    /// Tells it from all other relations that are alive, but not from its clones.
    pub(super) fn address(&self) -> usize {
        std::sync::Arc::as_ptr(&self.kind).addr()
    }
}

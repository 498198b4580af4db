//! Where each relation occurs in a query, which tells `df.col` whose column it means.

use std::sync::{Arc, Weak};

use ahash::{AHashMap, AHashSet};

use super::scope::Scope;
use super::{Analyzer, Rows};
use crate::unresolved::{Lineage, Relation, RelationKind};

/// The tree of the relations that have been analyzed. An occurrence goes by its index in `all`.
#[derive(Default)]
pub(super) struct Occurrences {
    all: Vec<Occurrence>,
    /// The inputs of the steps that are being analyzed, those of the innermost last.
    pub inputs: Vec<usize>,
    /// The occurrence that each input of a deferred step's expansion stands for, by its address.
    pub expanded: AHashMap<usize, usize>,
    /// How often each relation occurs, by its address.
    counts: AHashMap<usize, usize>,
}

/// A relation at one of its places in a query.
struct Occurrence {
    relation: Weak<RelationKind>,
    /// What it was computed from, if its rows are stored.
    lineage: Lineage,
    scope: Scope,
    inputs: Vec<usize>,
    is_side_of_join: bool,
}

impl Occurrences {
    /// The columns of each occurrence that `dataset` may mean to the step whose inputs start at
    /// `first_input`. One that is below stored rows has none.
    ///
    /// A side of a join hides the other side, and the occurrences below that join.
    pub fn find(&self, dataset: &Relation, first_input: usize) -> Vec<Option<&Scope>> {
        let own = &self.inputs[first_input..];
        let (mut pending, mut seen, mut found) = (vec![own], AHashSet::new(), Vec::new());
        let is_same = |relation: &Weak<_>| relation.as_ptr() == Arc::as_ptr(&dataset.kind);
        let is_dataset = |at: usize| is_same(&self.all[at].relation);
        let is_side = |&at: &usize| is_dataset(at) && self.all[at].is_side_of_join;
        while let Some(inputs) = pending.pop() {
            let has_side = inputs.iter().any(is_side);
            for &at in inputs.iter().filter(|&at| (!has_side || is_side(at)) && seen.insert(*at)) {
                if is_dataset(at) || self.all[at].lineage.0.iter().any(is_same) {
                    found.push(at);
                } else {
                    pending.push(&self.all[at].inputs);
                }
            }
        }
        found.iter().map(|&at| is_dataset(at).then_some(&self.all[at].scope)).collect()
    }

    /// All the relations that are still alive, also those below stored rows.
    pub fn lineage(&self) -> Lineage {
        let all = self.all.iter().flat_map(|it| it.lineage.0.iter().chain([&it.relation]));
        let mut seen = AHashSet::new();
        Lineage(
            all.filter(|it| it.strong_count() > 0 && seen.insert(it.as_ptr())).cloned().collect(),
        )
    }
}

impl Analyzer<'_> {
    /// Notes that the step at hand has made `rows`, which take the place of its inputs.
    pub(super) fn note_occurrence(self, relation: &Relation, rows: &Rows) {
        let Occurrences { all, inputs, counts, .. } = &mut *self.work.occurrences.borrow_mut();
        let (address, scope) = (relation.address(), rows.scope.clone());
        let below = inputs.splice(self.first_input.., [all.len()]).collect();
        let lineage = match &*relation.kind {
            RelationKind::Stored(_, lineage) => lineage.clone(),
            _ => Lineage::default(),
        };
        let relation = Arc::downgrade(&relation.kind);
        all.push(Occurrence { relation, lineage, scope, inputs: below, is_side_of_join: false });
        let count = counts.entry(address).or_default();
        *count += 1;
        if *count == 2 {
            self.work.repeated.borrow_mut().push(rows.plan.clone());
        }
    }

    /// Notes that the relation that was just analyzed is a side of a join.
    pub(super) fn note_side_of_join(self) {
        if let Some(latest) = self.work.occurrences.borrow_mut().all.last_mut() {
            latest.is_side_of_join = true;
        }
    }
}

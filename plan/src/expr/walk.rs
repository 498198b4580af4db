//! Looking through expressions, and rewriting them.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use firesteel_core::Result;
use recursive::recursive;
use smallvec::{SmallVec, smallvec};

use crate::{Attribute, CallExpr, ColumnId, Expr, Lambda, PAD_CHARS, Subquery, SubqueryKind};

/// What to put in the place of some columns.
pub type Substitution = AHashMap<ColumnId, Expr>;

/// What a user's function or a call on text or nested values costs, where one on numbers costs 1.
pub(crate) const COSTLY_CALL: usize = 16;

/// How large the definition of a column may be, to be repeated in that of another column beside it.
pub(crate) const MAX_LINK_NODES: usize = 32;

impl CallExpr {
    /// Roughly how much work a row is, apart from the arguments.
    pub(crate) fn cost(&self) -> usize {
        let has_dear = self.returns.is_variable_width()
            || self.arguments.iter().any(|argument| argument.data_type().is_variable_width());
        // Padding mostly gives its argument back, and must not keep a filter from its scan.
        let is_cheap = self.is("get_field")
            || self.is(PAD_CHARS)
            || (self.is(&self.function.name) && !has_dear);
        if is_cheap { 1 } else { COSTLY_CALL }
    }
}

impl Expr {
    /// This expression and all those inside it, parents first. It does not enter subqueries' plans.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending: SmallVec<[&Expr; 16]> = smallvec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().iter().rev());
            Some(next)
        })
    }

    /// The parts that `and` joins, in order, however they nest.
    pub fn conjuncts(&self) -> Vec<Expr> {
        self.operands("and")
    }

    /// The parts that the function `connective` joins, in order, however they nest.
    pub fn operands(&self, connective: &str) -> Vec<Expr> {
        let mut pending: SmallVec<[&Expr; 16]> = smallvec![self];
        let mut operands = Vec::new();
        while let Some(next) = pending.pop() {
            match next.as_call(connective) {
                Some(parts) => pending.extend(parts.iter().rev()),
                None => operands.push(next.clone()),
            }
        }
        operands
    }

    /// The columns that it needs from outside, each once, in the order of first use. That takes in
    /// what its subqueries need, and leaves out its lambdas' parameters.
    pub fn columns(&self) -> Vec<Attribute> {
        if let Self::Column(column) = self {
            return vec![column.clone()];
        }
        let mut seen = AHashSet::new();
        let mut columns = Vec::new();
        for expr in self.walk() {
            match expr {
                Self::Column(column) if seen.insert(column.id) => columns.push(column.clone()),
                Self::Lambda(lambda) => seen.extend(lambda.parameters.iter().map(|p| p.id)),
                Self::Subquery(subquery) => {
                    let outer = subquery.plan.outer_columns();
                    columns.extend(outer.into_iter().filter(|column| seen.insert(column.id)));
                }
                _ => {}
            }
        }
        columns
    }

    /// Whether it may give another value each time.
    pub fn is_volatile(&self) -> bool {
        self.walk().any(|expr| matches!(expr, Self::Call(call) if call.traits.volatile))
    }

    /// Whether it has more than so many `nodes`. It counts no further.
    pub(crate) fn is_larger_than(&self, nodes: usize) -> bool {
        self.walk().nth(nodes).is_some()
    }

    /// Whether it is repeatable and cannot fail, so that it may run on any rows at all.
    pub fn is_harmless(&self) -> bool {
        self.walk().all(|expr| match expr {
            Self::Call(call) => call.traits.infallible && !call.traits.volatile,
            Self::Subquery(_) => false,
            Self::Column(_) | Self::Literal(_) | Self::Lambda(_) => true,
        })
    }

    /// Roughly how much work a row is.
    pub(crate) fn cost(&self) -> usize {
        self.walk().map(|expr| if let Self::Call(call) = expr { call.cost() } else { 0 }).sum()
    }

    /// Whether it is a few calls on numbers, with no strings, collections or user code.
    pub fn is_cheap(&self) -> bool {
        self.cost() < COSTLY_CALL
    }

    /// Whether the two are one and the same, which is quicker to tell than whether they are equal.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Call(a), Self::Call(b)) => Arc::ptr_eq(a, b),
            (Self::Lambda(a), Self::Lambda(b)) => Arc::ptr_eq(a, b),
            _ => self == other,
        }
    }

    /// Replaces each of the [`children`](Self::children) by an expression of the same type. If none
    /// changes, the result [`is_same`](Self::is_same) as this one.
    pub(crate) fn map_children(&self, replace: impl FnMut(&Expr) -> Result<Expr>) -> Result<Expr> {
        let children: SmallVec<[Expr; 4]> =
            self.children().iter().map(replace).collect::<Result<_>>()?;
        let is_unchanged = children.iter().zip(self.children()).all(|(new, old)| new.is_same(old));
        Ok(if is_unchanged { self.clone() } else { self.with_children(children.into_vec()) })
    }

    fn with_children(&self, mut children: Vec<Expr>) -> Expr {
        match self {
            Self::Column(_) | Self::Literal(_) => self.clone(),
            Self::Call(call) => CallExpr { arguments: children, ..CallExpr::clone(call) }.into(),
            Self::Lambda(lambda) => {
                let parameters = lambda.parameters.clone();
                Self::Lambda(Arc::new(Lambda { parameters, body: children.remove(0) }))
            }
            Self::Subquery(subquery) => {
                let kind = SubqueryKind::In(children);
                Self::Subquery(Arc::new(Subquery { kind, ..Subquery::clone(subquery) }))
            }
        }
    }

    /// Replaces the outermost expressions for which `replace` has a replacement.
    #[recursive]
    pub fn replace(&self, replace: &mut dyn FnMut(&Expr) -> Result<Option<Expr>>) -> Result<Expr> {
        match replace(self)? {
            Some(replacement) => Ok(replacement),
            None => self.map_children(|child| child.replace(replace)),
        }
    }

    /// Replaces columns, inside subqueries too.
    pub fn substitute(&self, substitution: &Substitution) -> Result<Expr> {
        self.replace(&mut |expr| match expr {
            Self::Column(column) => Ok(substitution.get(&column.id).cloned()),
            Self::Subquery(subquery) => {
                let plan = subquery.plan.substitute(substitution)?;
                let inside =
                    Self::Subquery(Arc::new(Subquery { plan, ..Subquery::clone(subquery) }));
                inside.map_children(|value| value.substitute(substitution)).map(Some)
            }
            _ => Ok(None),
        })
    }
}

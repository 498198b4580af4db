//! A join in the physical plan: its condition, split by how the operator can use each part.

mod disjunction;
mod display;
mod inequality;
mod operands;

use firesteel_plan::{Attribute, Expr, Join, JoinKind, MAY_HOLD};
use serde::{Deserialize, Serialize};

pub(crate) use self::inequality::{Inequality, Prefix};
pub(super) use self::operands::hoist_operands;

/// A join that indexes its right input, which is the build side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedJoin {
    /// Which rows come out.
    pub kind: JoinKind,
    /// What must be equal in a pair. There may be nothing.
    pub keys: Vec<JoinKey>,
    /// What else must hold of a pair.
    pub residual: Vec<Expr>,
    /// How to find those pairs without testing all that have equal keys.
    pub(crate) access: Option<Access>,
    /// The part of the residual that is left to test in the pairs that `access` finds.
    pub(crate) untested: Vec<Expr>,
    /// The seed of the exchange that it needs if the right input does not fit in memory.
    pub seed: u64,
}

/// Two values that must be equal for rows to match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinKey {
    /// That of the left row.
    pub left: Expr,
    /// That of the right row.
    pub right: Expr,
    /// Whether null equals null.
    pub nulls_match: bool,
}

/// Something that holds of every matching pair, and that an index can answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Access {
    /// One or two inequalities. In an as-of join, the first is the match condition.
    Range(Vec<Inequality>),
    /// One of these lists of keys is equal. Each starts with the keys of the join.
    Disjunction(Vec<Vec<JoinKey>>),
}

/// The columns of a join's left and right input.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a>(pub [&'a [Attribute]; 2]);

impl PlannedJoin {
    pub(super) fn new(join: &Join, sides: Sides<'_>, seed: u64) -> Self {
        let (mut keys, mut residual) = (vec![], vec![]);
        for part in join.condition.iter().flat_map(Expr::conjuncts) {
            match sides.key(&part) {
                Some(key) => keys.push(key),
                None => residual.push(part),
            }
        }
        // A random value must be drawn for each pair.
        let usable = if residual.iter().any(Expr::is_volatile) { &[] } else { &residual[..] };
        let usable = usable.iter().map(|part| part.as_call(MAY_HOLD).map_or(part, |it| &it[0]));
        let usable: Vec<_> = usable.collect();
        let found = match &join.kind {
            JoinKind::AsOf(as_of) => inequality::choose(Some(as_of), &usable, sides),
            _ => disjunction::choose(&keys, &usable, sides)
                .or_else(|| inequality::choose(None, &usable, sides)),
        };
        let (access, answered) = found.unzip();
        let untested = residual.iter().enumerate();
        let untested = untested.filter(|(at, _)| !answered.iter().flatten().any(|it| it == at));
        let untested = untested.map(|(_, part)| part.clone()).collect();
        Self { kind: join.kind.clone(), keys, residual, access, untested, seed }
    }

    /// Whether it tests every pair of rows.
    pub(crate) fn is_nested_loop(&self) -> bool {
        self.keys.is_empty() && self.access.is_none()
    }
}

impl Sides<'_> {
    /// The input that `expr` is computed from, if it uses just one.
    pub fn of(self, expr: &Expr) -> Option<usize> {
        expr.side_among(self.0)
    }

    /// The operand of the left input, that of the right, and whether that is the other way round.
    fn orient(self, a: &Expr, b: &Expr) -> Option<(Expr, Expr, bool)> {
        match (self.of(a)?, self.of(b)?) {
            _ if a.data_type().to_arrow() != b.data_type().to_arrow() => None,
            (0, 1) => Some((a.clone(), b.clone(), false)),
            (1, 0) => Some((b.clone(), a.clone(), true)),
            _ => None,
        }
    }

    /// The key that `part` makes, if it equates something of the left with something of the right.
    fn key(self, part: &Expr) -> Option<JoinKey> {
        let null_safe = part.as_call("<=>");
        let [a, b] = null_safe.or(part.as_call("="))? else { return None };
        let (left, right, _) = self.orient(a, b)?;
        Some(JoinKey { left, right, nulls_match: null_safe.is_some() })
    }
}

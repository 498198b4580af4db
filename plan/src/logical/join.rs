use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Attribute, Expr, Plan};

/// Pairs the rows of two inputs.
///
/// The right input is the build side, so the optimizer puts the smaller one there. Parts of the
/// condition that compare the two sides with `=` or `<=>` become the keys of a hash join.
#[derive(Clone, Debug)]
pub struct Join {
    /// The probe side.
    pub left: Arc<Plan>,
    /// The build side.
    pub right: Arc<Plan>,
    /// Which rows come out.
    pub kind: JoinKind,
    /// When two rows match. Without one, all do.
    pub condition: Option<Expr>,
    /// Whether the right input may use the left's columns. The optimizer removes that.
    pub lateral: bool,
}

/// The function that tests a condition ahead of its turn: it is true where the condition fails.
pub const MAY_HOLD: &str = "may_hold";

impl Expr {
    /// Which of a join's two inputs, with these columns, it is computed from, if it uses just one.
    pub fn side_among(&self, sides: [&[Attribute]; 2]) -> Option<usize> {
        let columns = self.columns();
        let covers = |side: &&[Attribute]| columns.iter().all(|column| side.contains(column));
        sides.iter().position(covers).filter(|_| !columns.is_empty() && !self.is_volatile())
    }
}

/// Which rows a join gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinKind {
    /// The matching pairs.
    Inner,
    /// Those, and the unmatched left rows beside nulls.
    Left,
    /// Those, and the unmatched right rows beside nulls.
    Right,
    /// Those, and the unmatched rows of both sides beside nulls.
    Full,
    /// As `Left`, but a left row with two matches is an error. It serves scalar subqueries.
    Single,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// The right rows that have a match.
    RightSemi,
    /// The right rows that have none.
    RightAnti,
    /// Every left row, and this added column, which is true if it has a match and else false.
    Mark(Attribute),
    /// Each left row with the nearest of its matches.
    AsOf(Box<AsOf>),
}

/// Which match of a left row is the nearest: the right row whose operand is closest to the left
/// row's, among those for which the comparison holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsOf {
    /// A value of the left row, and one of the same type of the right row.
    pub operands: [Expr; 2],
    /// How the first must stand to the second.
    pub comparison: Comparison,
    /// Whether the unmatched left rows come out, beside nulls.
    pub is_outer: bool,
}

/// An operator that tests the order of two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Less,
    LessOrEqual,
    GreaterOrEqual,
    Greater,
}

impl Comparison {
    /// Each of them. The mirror of one is as far from the other end.
    pub const ALL: [Self; 4] = [Self::Less, Self::LessOrEqual, Self::GreaterOrEqual, Self::Greater];

    /// The parts of `condition`, if it is such a comparison.
    pub fn of(condition: &Expr) -> Option<(&Expr, Self, &Expr)> {
        Self::ALL.into_iter().find_map(|comparison| {
            let [a, b] = condition.as_call(comparison.operator())? else { return None };
            Some((a, comparison, b))
        })
    }

    /// The name of its function.
    pub fn operator(self) -> &'static str {
        ["<", "<=", ">=", ">"][self as usize]
    }

    /// The one that says the same of exchanged operands.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self::ALL[Self::ALL.len() - 1 - self as usize]
    }

    /// Whether it holds if the first operand is the lesser.
    pub fn is_less(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual)
    }

    /// Whether it fails to hold for equal operands.
    pub fn is_strict(self) -> bool {
        matches!(self, Self::Less | Self::Greater)
    }
}

impl Join {
    /// The columns of the result: the left's, then the right's.
    pub fn output(&self) -> Vec<Attribute> {
        let mut columns = Vec::new();
        self.list_columns(&mut columns);
        columns.into_iter().cloned().collect()
    }

    pub(super) fn list_columns<'a>(&'a self, list: &mut Vec<&'a Attribute>) {
        if !matches!(self.kind, JoinKind::RightSemi | JoinKind::RightAnti) {
            self.left.list_columns(list);
        }
        match &self.kind {
            JoinKind::Semi | JoinKind::Anti => {}
            JoinKind::Mark(mark) => list.push(mark),
            _ => self.right.list_columns(list),
        }
    }
}

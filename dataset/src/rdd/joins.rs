//! What two RDDs of keys and values can do together.

use firesteel_encoders::Encoder;
use firesteel_plan::JoinKind;
use firesteel_plan::unresolved::{JoinCondition, RelationKind};

use super::Rdd;
use crate::{Column, DataFrame};

/// A key that is `None` matches another, as it does in Rust.
impl<K: Encoder, V: Encoder> Rdd<(K, V)> {
    /// Each key with each pair of its values on the two sides.
    #[track_caller]
    pub fn join<W: Encoder>(&self, other: &Rdd<(K, W)>) -> Rdd<(K, (V, W))> {
        self.join_as(JoinKind::Inner, other)
    }

    /// As [`join`](Self::join), and the pairs whose key `other` lacks.
    #[track_caller]
    pub fn left_outer_join<W: Encoder>(&self, other: &Rdd<(K, W)>) -> Rdd<(K, (V, Option<W>))> {
        self.join_as(JoinKind::Left, &other.map_values(Some))
    }

    /// As [`join`](Self::join), and the pairs whose key only `other` has.
    #[track_caller]
    pub fn right_outer_join<W: Encoder>(&self, other: &Rdd<(K, W)>) -> Rdd<(K, (Option<V>, W))> {
        self.map_values(Some).join_as(JoinKind::Right, other)
    }

    /// As [`join`](Self::join), and the pairs whose key only one side has.
    #[track_caller]
    #[expect(clippy::type_complexity, reason = "it is the type that Spark's users know")]
    pub fn full_outer_join<W: Encoder>(
        &self,
        other: &Rdd<(K, W)>,
    ) -> Rdd<(K, (Option<V>, Option<W>))> {
        self.map_values(Some).join_as(JoinKind::Full, &other.map_values(Some))
    }

    /// The pairs whose key `other` lacks.
    #[track_caller]
    pub fn subtract_by_key<W: Encoder>(&self, other: &Rdd<(K, W)>) -> Self {
        Self(match_keys(JoinKind::Anti, &self.to_df(), &other.to_df()).retype())
    }

    /// Each key of either side, with its values on both.
    #[track_caller]
    #[expect(clippy::type_complexity, reason = "it is the type that Spark's users know")]
    pub fn cogroup<W: Encoder>(&self, other: &Rdd<(K, W)>) -> Rdd<(K, (Vec<V>, Vec<W>))> {
        Rdd(self.groups().cogroup(&other.groups(), |key, left, right| [(key, (left, right))]))
    }

    /// A side that may have no match must have values that are `Option`s.
    #[track_caller]
    fn join_as<W: Encoder>(&self, kind: JoinKind, other: &Rdd<(K, W)>) -> Rdd<(K, (V, W))> {
        Rdd(pair_values(kind, &self.to_df(), &other.to_df()).retype())
    }
}

#[track_caller]
fn pair_values(kind: JoinKind, left: &DataFrame, right: &DataFrame) -> DataFrame {
    let [left_key, left_value, right_key, right_value] = [0, 1, 2, 3].map(Column::at);
    let key = match kind {
        JoinKind::Right => right_key,
        JoinKind::Full => Column::call("coalesce", vec![left_key, right_key]),
        _ => left_key,
    };
    let values = Column::tuple([left_value, right_value]);
    match_keys(kind, left, right).select([key.alias("_1"), values.alias("_2")])
}

#[track_caller]
fn match_keys(kind: JoinKind, left: &DataFrame, right: &DataFrame) -> DataFrame {
    let condition = JoinCondition::On(Column::at(0).eq_null_safe(Column::at(2)).expression);
    left.then(RelationKind::Join(left.relation(), right.relation(), kind, condition))
}

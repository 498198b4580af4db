use std::sync::Arc;

use arrow::array::{BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use firesteel_encoders::{Batch, Column, Error, Flow, Output, Result};
use firesteel_plan::{Evaluator, JoinKind, Predicate};

use super::held::Held;
use super::index::Pairs;
use super::layout::{Layout, Rows};
use crate::keys::KeyColumn;
use crate::operators::with_lonely_rows;

/// One worker's means to join batches of left rows with held rows.
pub(super) struct Prober {
    layout: Arc<Layout>,
    keys: Evaluator,
    residual: Predicate,
}

impl Prober {
    pub fn new(layout: Arc<Layout>) -> Result<Self> {
        Ok(Self {
            keys: Evaluator::new(&layout.left_keys(), &layout.left)?,
            residual: Predicate::new(&layout.join.residual, &layout.residual_input)?,
            layout,
        })
    }

    /// Emits what `left` and `held` make, and notes in `matched` which left rows have had a match.
    /// Unless these are the last held rows that `left` will meet, nothing is concluded from that.
    pub fn probe(
        &mut self,
        left: &Batch,
        matched: &mut [bool],
        held: &Held,
        is_last: bool,
        output: &mut dyn Output,
    ) -> Result<Flow> {
        use JoinKind::{Anti, Mark, RightAnti, RightSemi, Semi};
        let layout = self.layout.clone();
        let keys = KeyColumn::of_all(&self.keys.evaluate(left)?)?;
        let mut chains = held.index.chains(&keys, left.rows());
        loop {
            let mut pairs = Pairs::default();
            if chains.len() > 0 {
                pairs = held.index.advance(&mut chains, layout.batch_rows);
                self.keep_matches(&mut pairs, left, &keys, held)?;
            }
            let joined = match layout.join.kind {
                Semi | Anti | Mark(_) => {
                    pairs.left.iter().for_each(|&row| matched[row as usize] = true);
                    chains.retain(|_, row, _| !matched[row as usize]);
                    self.left_rows(left, matched, is_last && chains.len() == 0)?
                }
                RightSemi | RightAnti => self.mark_right(&pairs, &mut chains, matched, held),
                _ => self.pair_up(pairs, left, matched, held, is_last && chains.len() == 0)?,
            };
            // Even an empty batch lets the pipeline notice that it has been cancelled.
            let flow = output.push(joined)?;
            if flow == Flow::Enough || chains.len() == 0 {
                return Ok(flow);
            }
        }
    }

    fn keep_matches(
        &mut self,
        pairs: &mut Pairs,
        left: &Batch,
        keys: &[KeyColumn],
        held: &Held,
    ) -> Result<()> {
        if !held.index.is_exact() {
            let mut equal = vec![true; pairs.len()];
            for (key, held_key) in keys.iter().zip(&held.keys) {
                key.compare(&pairs.left, held_key, &pairs.right, &mut equal);
            }
            pairs.retain(|at, _, _| equal[at]);
        }
        if !self.layout.join.residual.is_empty() && pairs.len() > 0 {
            let [lefts, rights] =
                [&pairs.left, &pairs.right].map(|rows| UInt32Array::from(rows.clone()));
            let (left, right) = (Rows::At(left, &lefts), Rows::At(&held.rows, &rights));
            let passed = self.residual.select(&self.layout.residual.gather(
                left,
                right,
                None,
                pairs.len(),
            )?)?;
            pairs.retain(|at, _, _| passed.value(at));
        }
        Ok(())
    }

    /// The result of a semi, anti or mark join, once it `is_known`.
    fn left_rows(&self, left: &Batch, matched: &[bool], is_known: bool) -> Result<Batch> {
        if !is_known {
            return Ok(no_rows());
        }
        let Layout { join, output, right, .. } = &*self.layout;
        let wanted = join.kind != JoinKind::Anti;
        let flags = BooleanBuffer::collect_bool(matched.len(), |row| matched[row] == wanted);
        let flags = BooleanArray::from(flags);
        let marks = Column::flat(flags.clone());
        let all = output.gather(Rows::All(left), Rows::Nulls(right), Some(&marks), left.rows())?;
        if matches!(join.kind, JoinKind::Mark(_)) { Ok(all) } else { all.filter(&flags) }
    }

    fn mark_right(
        &self,
        pairs: &Pairs,
        chains: &mut Pairs,
        is_behind: &mut [bool],
        held: &Held,
    ) -> Batch {
        for (&left, &right) in pairs.left.iter().zip(&pairs.right) {
            is_behind[left as usize] = held.mark(right);
        }
        // Whoever marked a row first has the same key, and goes on to mark the rest of the chain.
        if self.layout.join.residual.is_empty() {
            chains.retain(|_, row, _| !is_behind[row as usize]);
        }
        is_behind.fill(false);
        no_rows()
    }

    /// The joined rows of `pairs` and, with the last pairs of an outer join, the left rows without any.
    fn pair_up(
        &self,
        pairs: Pairs,
        left: &Batch,
        matched: &mut [bool],
        held: &Held,
        is_last: bool,
    ) -> Result<Batch> {
        let layout = &*self.layout;
        if layout.marks_right() {
            pairs.right.iter().for_each(|&row| _ = held.mark(row));
        }
        if layout.keeps_lonely_left() {
            let mut is_repeated = false;
            for &row in &pairs.left {
                is_repeated |= std::mem::replace(&mut matched[row as usize], true);
            }
            if is_repeated && layout.join.kind == JoinKind::Single {
                return Err(Error::data(
                    "a subquery that is used as a value gave more than one row; aggregate it, or \
                     give it a LIMIT of 1",
                ));
            }
        }
        let (lefts, rights) = if is_last && layout.keeps_lonely_left() && matched.contains(&false) {
            let lonely = (0..).zip(matched).filter(|(_, matched)| !**matched).map(|(row, _)| row);
            with_lonely_rows(pairs.left.into_iter().zip(pairs.right), lonely)
        } else {
            (pairs.left, pairs.right.into())
        };

        let rows = lefts.len();
        let is_each_once = rows == left.rows() && lefts.is_sorted_by(|a, b| a < b);
        let lefts = UInt32Array::from(lefts);
        let left = if is_each_once { Rows::All(left) } else { Rows::At(left, &lefts) };
        let right = match held.rows.rows() {
            0 => Rows::Nulls(&layout.right),
            _ => Rows::Held(&held.rows, &rights),
        };
        layout.output.gather(left, right, None, rows)
    }
}

/// Pipelines drop a batch without rows, whatever its columns.
fn no_rows() -> Batch {
    Batch::new(vec![], 0)
}

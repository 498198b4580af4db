use arrow::array::{Array, AsArray, BooleanBufferBuilder, UInt32Array};
use arrow::buffer::BooleanBuffer;
use firesteel_encoders::{Batch, Column, Result};

use super::{DictionaryMemo, Frame, NodeId, Program, States};
use crate::expr::DEAR_CALL;
use crate::{Attribute, Expr};

/// Finds the rows that meet some conditions, for batch after batch. Each worker has its own.
pub struct Predicate {
    program: Program,
    conditions: Vec<Condition>,
    memo: DictionaryMemo,
    states: States,
}

struct Condition {
    node: NodeId,
    /// When a smaller share of the rows is left, the condition runs on those alone.
    sparse_below: f64,
}

impl Predicate {
    /// Prepares to test batches that have the columns `input`. Each of the boolean `conditions`
    /// guards those after it: they do not fail on a row that it drops.
    pub fn new(conditions: &[Expr], input: &[Attribute]) -> Result<Self> {
        let conjuncts: Vec<_> = conditions.iter().flat_map(Expr::conjuncts).collect();
        let (program, nodes) = Program::compile(&conjuncts, input)?;
        let conditions = nodes.into_iter().zip(&conjuncts).map(|(node, conjunct)| {
            // Picking out a row costs about as much as ten vectorized comparisons.
            let sparse_below = match conjunct.cost() {
                _ if !program[node].is_harmless => 1.0,
                DEAR_CALL.. => 0.5,
                _ => 0.1,
            };
            Condition { node, sparse_below }
        });
        Ok(Self {
            conditions: conditions.collect(),
            program,
            memo: DictionaryMemo::default(),
            states: States::default(),
        })
    }

    /// Starts a partition. With that, `rand` and its kin give the same values in every run.
    pub fn begin(&mut self, partition: usize) {
        self.states = States::of_partition(partition);
    }

    /// A bit for each row, which is set where every condition is true.
    pub fn select(&mut self, batch: &Batch) -> Result<BooleanBuffer> {
        let frame = Frame::of_batch(&self.program, &self.memo, &self.states, batch);
        let mut kept: Option<BooleanBuffer> = None;
        for &Condition { node, sparse_below } in &self.conditions {
            kept = Some(match kept {
                None => true_rows(&frame.column(node)?)?,
                Some(kept) => match kept.count_set_bits() {
                    0 => return Ok(kept),
                    left if (left as f64) < sparse_below * batch.rows() as f64 => {
                        select_among(&frame, node, &kept, left)?
                    }
                    _ => &kept & &true_rows(&frame.column(node)?)?,
                },
            });
        }
        Ok(kept.unwrap_or_else(|| BooleanBuffer::new_set(batch.rows())))
    }
}

/// Tests just the `count` rows that are still `kept`.
fn select_among(
    frame: &Frame<'_>,
    node: NodeId,
    kept: &BooleanBuffer,
    count: usize,
) -> Result<BooleanBuffer> {
    let mut rows = Vec::with_capacity(count);
    rows.extend(kept.set_indices_u32());
    let rows = UInt32Array::from(rows);
    let mut selected = BooleanBufferBuilder::new(kept.len());
    selected.append_n(kept.len(), false);
    for at in true_rows(&frame.at(&rows).column(node)?)?.set_indices() {
        selected.set_bit(rows.value(at) as usize, true);
    }
    Ok(selected.finish())
}

fn true_rows(column: &Column) -> Result<BooleanBuffer> {
    let values = column.values().as_boolean();
    let (bits, nulls) = match column {
        Column::Constant { rows, .. } if values.true_count() == 1 => {
            (BooleanBuffer::new_set(*rows), None)
        }
        Column::Constant { rows, .. } => (BooleanBuffer::new_unset(*rows), None),
        Column::Flat(_) => (values.values().clone(), values.nulls()),
        Column::Dictionary { codes, .. } if values.null_count() == 0 && !values.is_empty() => {
            // A null code may hold any number.
            let (table, last, numbers) = (values.values(), values.len() - 1, codes.values());
            let look_up = |row: usize| table.value((numbers[row] as usize).min(last));
            (BooleanBuffer::collect_bool(codes.len(), look_up), codes.nulls())
        }
        Column::Dictionary { .. } => return true_rows(&Column::Flat(column.flatten()?)),
    };
    Ok(nulls.map_or_else(|| bits.clone(), |nulls| &bits & nulls.inner()))
}

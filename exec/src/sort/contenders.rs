use arrow::array::BooleanArray;
use arrow::buffer::BooleanBuffer;
use firesteel_encoders::{Batch, DataType, Flow, Output, Result};
use firesteel_plan::{Attribute, Evaluator, Expr, Mapper, SortKey};

use super::SortKeys;
use super::words::Level;
use crate::Runtime;
use crate::keys::Grouper;

/// Drops the rows that `count` others of their group have been seen to come before.
///
/// It compares only the first word of the first key, and lets ties through. So it never drops a row
/// whose rank is `count` or less, and a window after it has few rows left to sort.
pub(crate) struct Contenders {
    group_by: Evaluator,
    key_types: Vec<DataType>,
    order_by: SortKeys,
    count: usize,
    grouper: Grouper,
    /// For each group, its `count` least words so far, in order.
    leaders: Vec<u128>,
    most_bytes: usize,
    rows: Vec<u32>,
    words: Vec<u128>,
}

impl Contenders {
    pub fn new(
        group_by: &[Expr],
        order_by: &SortKey,
        count: usize,
        input: &[Attribute],
        runtime: &Runtime,
    ) -> Result<Self> {
        let key_types: Vec<_> = group_by.iter().map(|key| key.data_type().clone()).collect();
        Ok(Self {
            group_by: Evaluator::new(group_by, input)?,
            order_by: SortKeys::new(std::slice::from_ref(order_by), input)?,
            count,
            grouper: Grouper::new(&key_types),
            key_types,
            leaders: vec![],
            most_bytes: (runtime.budget().worker_share() / 4).min(64 << 20),
            rows: vec![],
            words: vec![],
        })
    }
}

impl Mapper for Contenders {
    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        // Forgetting only lets more rows through.
        if self.grouper.bytes() + size_of_val(&self.leaders[..]) > self.most_bytes {
            (self.grouper, self.leaders) = (Grouper::new(&self.key_types), vec![]);
        }
        self.rows.clear();
        self.rows.extend(0..batch.rows() as u32);
        self.order_by.of(&batch)?[0].words(Level::default(), &self.rows, &mut self.words);
        let (groups, words, count) = (&mut self.rows[..], &self.words[..], self.count);
        self.grouper.number(&self.group_by.evaluate(&batch)?, groups)?;
        self.leaders.resize(self.grouper.groups() * count, u128::MAX);

        let leaders = &mut self.leaders[..];
        let is_close = |row: usize| words[row] <= leaders[(groups[row] as usize + 1) * count - 1];
        let contends = BooleanBuffer::collect_bool(batch.rows(), is_close);
        for row in contends.set_indices() {
            let mut word = words[row];
            for leader in &mut leaders[groups[row] as usize * count..][..count] {
                (*leader, word) = (word.min(*leader), word.max(*leader));
            }
        }
        output.push(batch.filter(&BooleanArray::from(contends))?)
    }
}

//! The rows of a block that have passed a scan's filters so far.

use firesteel_core::Result;
use firesteel_plan::table::{Candidates, Stage, StagedFilter};

use super::block::Packed;
use super::condition::{Condition, Test, branches_of};
use super::scan::Opened;
use super::window::BlockLayout;
use crate::join::KeySet;
use crate::masks;

pub(super) struct Selection<'a> {
    layout: &'a BlockLayout,
    columns: &'a [&'a Packed],
    scan: &'a Opened,
    pub mask: Vec<u64>,
    count: usize,
}

impl<'a> Selection<'a> {
    pub fn all(layout: &'a BlockLayout, columns: &'a [&'a Packed], scan: &'a Opened) -> Self {
        Self { layout, columns, scan, mask: layout.filled.clone(), count: layout.rows() }
    }

    /// Whether so many rows are left that a cheap test of all beats picking them out.
    fn is_dense(&self) -> bool {
        self.count * 6 > self.layout.rows()
    }

    /// Tests an `OR` branch by branch, so that its comparisons see encoded values too.
    fn unite(&mut self, stage: &Stage, filters: &mut Vec<StagedFilter<Condition>>) -> Result<()> {
        for branch in branches_of(stage).unwrap_or_default().chunks(1).skip(filters.len()) {
            filters.push(StagedFilter::new(branch, &self.scan.spec.input, |it| {
                Condition::new(it, None)
            })?);
        }
        let mut passed = vec![0; self.mask.len()];
        for filter in filters {
            let mut rows = Self { mask: self.mask.clone(), ..*self };
            filter.run(&mut rows)?;
            passed.iter_mut().zip(rows.mask).for_each(|(word, more)| *word |= more);
        }
        self.mask = passed;
        Ok(())
    }

    /// Tests a stage by reading its columns and evaluating it.
    fn evaluate(&mut self, stage: &mut Stage, is_cheap: bool) -> Result<()> {
        let runs_on_all = stage.is_harmless && is_cheap && self.is_dense();
        let tested = if runs_on_all { self.layout.filled.clone() } else { self.mask.clone() };
        for window in self.layout.windows(&tested, self.scan.batch_rows) {
            let batch = window.read(stage.places.iter().map(|&place| self.columns[place]))?;
            let passed = stage.predicate.select(&batch)?;
            let mask = &mut self.mask[window.words.clone()];
            match window.is_one_batch() {
                true => masks::intersect(mask, &passed),
                false => masks::retain(mask, window.positions(), |row, _| passed.value(row)),
            }
        }
        Ok(())
    }
}

impl Candidates<Condition> for Selection<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn cost(&self, stage: &Stage, condition: &Condition) -> f32 {
        match condition.as_test(stage, self.columns) {
            Some((Test::Within(_), _)) => 1.0,
            Some((Test::Among(_), _)) => 32.0,
            None if condition.is_cheap => 64.0,
            None if condition.is_comparison => 128.0,
            None => 1024.0,
        }
    }

    fn test(&mut self, stage: &mut Stage, condition: &mut Condition) -> Result<()> {
        condition.meet(stage, self.columns, self.count, &self.scan.code_tests)?;
        match condition.as_test(stage, self.columns) {
            Some((Test::Within(ranges), column)) => column.keep_within(ranges, &mut self.mask),
            Some((Test::Among(set), column)) => {
                column.keep_members(&KeySet::borrowing(&**set), &mut self.mask, self.count);
            }
            None => match condition.branches.as_mut().filter(|_| self.is_dense()) {
                Some(filters) => self.unite(stage, filters)?,
                None => self.evaluate(stage, condition.is_cheap)?,
            },
        }
        self.count = masks::count(&self.mask);
        Ok(())
    }
}

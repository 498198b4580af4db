use firesteel_core::{Batch, Flow, Output, Result};
use firesteel_plan::{Attribute, Evaluator, Expr, Mapper};

/// Computes a batch for each of its projections. Only grouping sets have more than one.
pub(crate) struct Project(Vec<Evaluator>);

impl Project {
    pub fn new(projections: &[Vec<Expr>], input: &[Attribute]) -> Result<Self> {
        let evaluators = projections.iter().map(|exprs| Evaluator::new(exprs, input));
        evaluators.collect::<Result<_>>().map(Self)
    }
}

impl Mapper for Project {
    fn begin(&mut self, partition: usize) {
        self.0.iter_mut().for_each(|evaluator| evaluator.begin(partition));
    }

    fn push(&mut self, batch: Batch, output: &mut dyn Output) -> Result<Flow> {
        for evaluator in &mut self.0 {
            if project(evaluator, &batch, output)? == Flow::Enough {
                return Ok(Flow::Enough);
            }
        }
        Ok(Flow::More)
    }
}

fn project(evaluator: &mut Evaluator, batch: &Batch, output: &mut dyn Output) -> Result<Flow> {
    let mut slices = batch.slices();
    while let Some(rows) = slices.next(evaluator.rows_at_once()) {
        let flow = match evaluator.evaluate_if_small(&rows)? {
            Some(columns) => output.push(Batch::new(columns, rows.rows()))?,
            None => project(evaluator, &rows, output)?,
        };
        if flow == Flow::Enough {
            return Ok(Flow::Enough);
        }
    }
    Ok(Flow::More)
}

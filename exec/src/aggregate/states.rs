use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use firesteel_core::{Batch, Column, DataType, Origin, Result};
use firesteel_functions::{Accumulator, AggregateKernel, Combine, Groups, SharedTotals};
use firesteel_plan::{AggregateCall, Attribute, Evaluator, Expr, Predicate};

use super::{Aggregation, kernel_of};

/// One worker's partial states for all the calls of an aggregate.
pub(super) struct States {
    /// The keys, the arguments of `totals`, and then those of other calls that have no filter.
    evaluator: Evaluator,
    totalled: Range<usize>,
    totals: SharedTotals,
    calls: Vec<Call>,
}

/// The way in which the states of a call are made.
enum Call {
    /// Each is a total or a count of this argument of the shared totals.
    Totalled(usize, Vec<DataType>),
    Alone(Alone),
}

struct Alone {
    kernel: Arc<dyn AggregateKernel>,
    accumulator: Box<dyn Accumulator>,
    arguments: Arguments,
    origin: Origin,
}

enum Arguments {
    /// These columns of the shared evaluator's.
    Shared(Range<usize>),
    Filtered(Box<Filtered>),
}

struct Filtered {
    predicate: Predicate,
    /// The columns of the input that `evaluator` needs. Only those are filtered.
    positions: Vec<usize>,
    evaluator: Evaluator,
}

/// A batch, and what the shared evaluator has made of it.
pub(super) struct Evaluated<'a> {
    pub keys: Batch,
    batch: &'a Batch,
    columns: Vec<Column>,
}

impl States {
    pub fn new(Aggregation { keys, calls, input, .. }: Aggregation<'_>) -> Result<Self> {
        let mut terms = vec![];
        let mut position = |term: Expr| {
            terms.iter().position(|known| *known == term).unwrap_or_else(|| {
                terms.push(term);
                terms.len() - 1
            })
        };
        let positions: Vec<_> = calls.iter().map(|call| term_of(call).map(&mut position)).collect();
        let mut shared = [keys, &terms].concat();
        let totalled = keys.len()..shared.len();

        let calls =
            calls.iter().zip(positions).map(|(AggregateCall { call, filter, .. }, term)| {
                let kernel = kernel_of(call)?;
                let arguments = match (term, filter) {
                    (Some(term), _) => return Ok(Call::Totalled(term, kernel.state_types())),
                    (None, None) => {
                        shared.extend_from_slice(&call.arguments);
                        Arguments::Shared(shared.len() - call.arguments.len()..shared.len())
                    }
                    (None, Some(filter)) => {
                        Arguments::Filtered(Filtered::new(filter, &call.arguments, input)?.into())
                    }
                };
                let (accumulator, origin) = (kernel.accumulator(), call.origin.clone());
                Ok(Call::Alone(Alone { kernel, accumulator, arguments, origin }))
            });
        let calls: Vec<_> = calls.collect::<Result<_>>()?;
        let (evaluator, totals) = (Evaluator::new(&shared, input)?, empty_totals(&calls));
        Ok(Self { evaluator, totalled, totals, calls })
    }

    /// Whether some state is a list, which may keep something of every row.
    pub fn has_lists(&self) -> bool {
        self.alone().any(|call| call.kernel.state_types().iter().any(DataType::is_nested))
    }

    pub fn bytes(&self) -> usize {
        self.totals.bytes() + self.alone().map(|call| call.accumulator.bytes()).sum::<usize>()
    }

    fn alone(&self) -> impl Iterator<Item = &Alone> {
        self.calls.iter().filter_map(|call| match call {
            Call::Alone(call) => Some(call),
            Call::Totalled(..) => None,
        })
    }

    pub fn rows_at_once(&self) -> usize {
        self.evaluator.rows_at_once()
    }

    pub fn evaluate<'a>(&mut self, batch: &'a Batch) -> Result<Evaluated<'a>> {
        let columns = self.evaluator.evaluate(batch)?;
        Ok(self.evaluated(batch, columns))
    }

    /// As [`Evaluator::evaluate_if_small`].
    pub fn evaluate_if_small<'a>(&mut self, batch: &'a Batch) -> Result<Option<Evaluated<'a>>> {
        let columns = self.evaluator.evaluate_if_small(batch)?;
        Ok(columns.map(|columns| self.evaluated(batch, columns)))
    }

    fn evaluated<'a>(&self, batch: &'a Batch, columns: Vec<Column>) -> Evaluated<'a> {
        let keys = Batch::new(columns[..self.totalled.start].to_vec(), batch.rows());
        Evaluated { keys, batch, columns }
    }

    /// Folds each of `rows` into its group.
    pub fn update(&mut self, groups: Groups<'_>, rows: &Evaluated<'_>) -> Result<()> {
        self.totals.update(groups, &rows.columns[self.totalled.clone()])?;
        self.calls.iter_mut().try_for_each(|call| match call {
            Call::Alone(call) => call.update(groups, rows),
            Call::Totalled(..) => Ok(()),
        })
    }

    /// The columns of the states of all `groups` groups. It starts again with none.
    pub fn take(&mut self, groups: usize) -> Result<Vec<ArrayRef>> {
        let totals = std::mem::replace(&mut self.totals, empty_totals(&self.calls));
        let (totals, mut states) = (totals.into_states(groups)?, vec![]);
        for call in &mut self.calls {
            match call {
                Call::Alone(call) => states.extend(call.take(groups)?),
                Call::Totalled(term, types) => {
                    states.extend(types.iter().filter_map(|state| totals[*term].state(state)));
                }
            }
        }
        Ok(states)
    }

    /// Gives each group the number that `numbers` has for it.
    pub fn renumber(&mut self, numbers: &[u32]) -> Result<()> {
        let groups = Groups { ids: numbers, count: numbers.len() };
        let totals = std::mem::replace(&mut self.totals, empty_totals(&self.calls));
        self.totals.merge(groups, totals)?;
        for call in &mut self.calls {
            if let Call::Alone(call) = call {
                let states: Vec<_> =
                    call.take(groups.count)?.into_iter().map(Column::Flat).collect();
                call.accumulator.merge(groups, &states).map_err(|error| error.at(&call.origin))?;
            }
        }
        Ok(())
    }

    /// The columns of a state for each of `rows`. It must have no groups of its own.
    pub fn of_each_row(&mut self, rows: &Evaluated<'_>) -> Result<Vec<Column>> {
        let (count, mut states) = (rows.batch.rows(), vec![]);
        for call in &mut self.calls {
            match call {
                Call::Alone(call) => {
                    call.update(Groups { ids: &Vec::from_iter(0..count as u32), count }, rows)?;
                    states.extend(call.take(count)?.into_iter().map(Column::Flat));
                }
                Call::Totalled(term, types) => {
                    let argument = &rows.columns[self.totalled.start + *term];
                    for state in types {
                        states.push(SharedTotals::state_of_each_row(argument, state)?);
                    }
                }
            }
        }
        Ok(states)
    }
}

/// What `call` sums or counts, if that is all that it does.
fn term_of(call: &AggregateCall) -> Option<Expr> {
    match &call.call.arguments[..] {
        _ if call.call.traits.combine != Some(Combine::Add) || call.filter.is_some() => None,
        [] => Some(Expr::boolean(true)),
        [only] if !only.is_volatile() => Some(only.clone()),
        _ => None,
    }
}

fn empty_totals(calls: &[Call]) -> SharedTotals {
    let mut totals = SharedTotals::default();
    for call in calls {
        if let Call::Totalled(term, types) = call {
            types.iter().for_each(|state| totals.add_state(*term, state));
        }
    }
    totals
}

impl Alone {
    fn update(&mut self, groups: Groups<'_>, rows: &Evaluated<'_>) -> Result<()> {
        let updated = match &mut self.arguments {
            Arguments::Shared(own) => self.accumulator.update(groups, &rows.columns[own.clone()]),
            Arguments::Filtered(filtered) => {
                filtered.update(&mut *self.accumulator, groups, rows.batch)
            }
        };
        updated.map_err(|error| error.at(&self.origin))
    }

    fn take(&mut self, groups: usize) -> Result<Vec<ArrayRef>> {
        std::mem::replace(&mut self.accumulator, self.kernel.accumulator()).into_states(groups)
    }
}

impl Filtered {
    fn new(filter: &Expr, arguments: &[Expr], input: &[Attribute]) -> Result<Self> {
        let used: Vec<_> = arguments.iter().flat_map(Expr::columns).collect();
        let is_used = |at: &usize| used.iter().any(|column| column.id == input[*at].id);
        let positions: Vec<_> = (0..input.len()).filter(is_used).collect();
        let used: Vec<_> = positions.iter().map(|&at| input[at].clone()).collect();
        let predicate = Predicate::new(&filter.conjuncts(), input)?;
        Ok(Self { predicate, positions, evaluator: Evaluator::new(arguments, &used)? })
    }

    /// Folds the rows that pass.
    fn update(
        &mut self,
        accumulator: &mut dyn Accumulator,
        groups: Groups<'_>,
        batch: &Batch,
    ) -> Result<()> {
        let passes = self.predicate.select(batch)?;
        let mut passing_ids = Vec::with_capacity(passes.count_set_bits());
        passing_ids.extend(passes.set_indices().map(|row| groups.ids[row]));
        if passing_ids.is_empty() {
            return Ok(());
        }
        let rows = batch.project(&self.positions).filter(&BooleanArray::from(passes))?;
        let (mut slices, mut later) = (rows.slices(), &passing_ids[..]);
        while let Some(slice) = slices.next(self.evaluator.rows_at_once()) {
            let ids;
            (ids, later) = later.split_at(slice.rows());
            accumulator.update(Groups { ids, ..groups }, &self.evaluator.evaluate(&slice)?)?;
        }
        Ok(())
    }
}
